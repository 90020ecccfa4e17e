// The library that exchange.py loads. A function that throws returns null, and leaves the message.

#include "interop/versioned.hpp"

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace wf = weft;

namespace {

std::string message;

template <class Action>
void* guarded(const Action& action) {
    try {
        return action();
    } catch (const std::exception& error) {
        message = error.what();
        return nullptr;
    }
}

template <class T>
void* transposed_as(void* managed, bool is_versioned) {
    if (is_versioned)
        return wf::to_dlpack<DLManagedTensorVersioned>(
            wf::transpose(wf::from_dlpack<const T>(static_cast<DLManagedTensorVersioned*>(managed))));
    return wf::to_dlpack(wf::transpose(wf::from_dlpack<T>(static_cast<DLManagedTensor*>(managed))));
}

} // namespace

extern "C" {

const char* last_message() {
    return message.c_str();
}

/// A view of the same elements, with the axes reversed. A versioned one is read-only.
void* transposed(void* managed, bool is_versioned, const char* type) {
    using Entry = std::pair<std::string_view, void* (*)(void*, bool)>;
    for (const Entry& entry :
         {Entry{"bool", transposed_as<bool>}, Entry{"int8", transposed_as<std::int8_t>},
          Entry{"uint8", transposed_as<std::uint8_t>}, Entry{"int16", transposed_as<std::int16_t>},
          Entry{"uint16", transposed_as<std::uint16_t>}, Entry{"int32", transposed_as<std::int32_t>},
          Entry{"uint32", transposed_as<std::uint32_t>}, Entry{"int64", transposed_as<std::int64_t>},
          Entry{"uint64", transposed_as<std::uint64_t>}, Entry{"float16", transposed_as<wf::half>},
          Entry{"float32", transposed_as<float>}, Entry{"float64", transposed_as<double>},
          Entry{"complex64", transposed_as<std::complex<float>>},
          Entry{"complex128", transposed_as<std::complex<double>>}}) {
        if (entry.first == type)
            return guarded([&] { return entry.second(managed, is_versioned); });
    }
    return nullptr;
}

/// Doubles the elements in place, and returns a copy of them that weft owns.
void* doubled(void* managed) {
    return guarded([&] {
        wf::View<float> x = wf::from_dlpack<float>(static_cast<DLManagedTensor*>(managed));
        x = x * 2;
        return wf::to_dlpack(wf::Tensor<float>(x));
    });
}
}
