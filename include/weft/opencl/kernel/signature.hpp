#pragma once

// The parameters and the arithmetic of a generated kernel, and the arguments of one launch of it.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The structures that describe a kernel hold only these, so that they have no padding and their bytes can be a key.
using Field = std::int32_t;

inline constexpr Field none = -1;

/// The greatest position for which a kernel counts in 32 bits. Half the range leaves room for halos, for padded tiles,
/// and for twice an extent.
inline constexpr Index narrow_index_limit = std::numeric_limits<std::int32_t>::max() / 2 - (Index{1} << 20U);

/// A structure of Index fields, as a kernel that counts in 32 bits takes it.
template <class Structure>
using Narrowed = std::array<std::int32_t, sizeof(Structure) / sizeof(Index)>;

template <class Structure>
Narrowed<Structure> narrowed(const Structure& structure) {
    Narrowed<Structure> narrow{};
    std::ranges::transform(local::bit_cast<std::array<Index, sizeof(Structure) / sizeof(Index)>>(structure),
                           narrow.begin(), [](Index value) { return static_cast<std::int32_t>(value); });
    return narrow;
}

/// A stride or an offset: a constant of the source, or a kernel parameter.
struct Coefficient {
    Field constant = 0;
    Field parameter = none;
};

struct Parameter {
    enum Kind : Field { read_only_buffer, buffer, local_memory, scalar, index };

    Kind kind;
    Field type;
};

struct Signature {
    Field wide_indices = 0;
    bool is_all_traced = false; ///< the kernel has no arithmetic but that of its traces, so doubles can be emulated
    std::vector<Parameter> parameters;
    std::vector<const Trace*> traces; ///< null for a copy

    /// Whether the kernel has a value of a type for which `test` holds.
    template <class Test>
    [[nodiscard]] bool uses_type(const Test& test) const {
        const auto in_trace = [&](const Trace* trace) {
            return trace != nullptr &&
                   std::ranges::any_of(trace->code, [&](const Instruction& step) { return test(step.type); });
        };
        return std::ranges::any_of(traces, in_trace) ||
               std::ranges::any_of(
                   parameters, [&](const Parameter& parameter) { return test(static_cast<DType>(parameter.type)); });
    }

    [[nodiscard]] bool uses(Op op) const {
        return std::ranges::any_of(traces, [&](const Trace* trace) {
            return trace != nullptr && std::ranges::find(trace->code, op, &Instruction::op) != trace->code.end();
        });
    }

    [[nodiscard]] bool uses_double() const {
        return uses_type([](DType type) { return part_dtype(type) == DType::f64; });
    }

    /// Throws DeviceError if the user has asked for doubles, and the device has none.
    void check_required_double(const driver::Context& context) const {
        if (context.device().has_double)
            return;
        if (std::ranges::any_of(traces,
                                [](const Trace* trace) { return trace != nullptr && trace->requires_double; }) ||
            uses_type([](DType type) { return type == DType::c128; }))
            context.check_double();
    }

protected:
    /// The bytes of this, and of what else the source depends on.
    template <class Frame, class... Lists>
    [[nodiscard]] std::string key_with(char generator, const Frame& frame, const Lists&... others) const {
        std::string bytes{generator, static_cast<char>(wide_indices)};
        bytes.reserve(1024);
        const auto add = [&]<class T>(const T* items, std::size_t count) {
            static_assert(std::has_unique_object_representations_v<T>);
            bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
            if (count > 0)
                bytes.append(reinterpret_cast<const char*>(items), count * sizeof(T));
        };
        const auto add_all = [&](const auto&... lists) { (add(lists.data(), lists.size()), ...); };
        add(&frame, 1);
        add_all(parameters, others...);
        for (const Trace* trace : traces) {
            bytes += trace == nullptr ? 'c' : 't';
            if (trace != nullptr)
                add_all(trace->code, trace->results);
        }
        return bytes;
    }
};

/// Adds a parameter to a signature for each argument, and returns its number.
class Arguments {
public:
    explicit Arguments(Signature& signature) : signature_(&signature) {
        // Growing by steps would be a good part of the host's work for a launch.
        signature.parameters.reserve(24);
        values_.reserve(24);
        buffers_.reserve(8);
    }

    [[nodiscard]] std::span<const driver::KernelArgument> values() const { return values_; }

    Field add_index(Index value) { return add(Parameter::index, DType::i64, index(value)); }
    void set_index(Field parameter, Index value) { values_[static_cast<std::size_t>(parameter)] = index(value); }
    Coefficient add_offset(Index offset) { return offset == 0 ? Coefficient{} : Coefficient{0, add_index(offset)}; }
    Field add_scalar(DType type, const ElementBytes& value) {
        return add(Parameter::scalar, type, {value, size_of(type)});
    }
    Field add_local_memory(Index bytes) {
        return add(Parameter::local_memory, DType::u64, {{}, static_cast<std::size_t>(bytes), true});
    }

    /// Adds a trace, which may be null, and returns the parameter of its first scalar.
    Field add_trace(const Trace* trace) {
        signature_->traces.push_back(trace);
        const Field first = static_cast<Field>(values_.size());
        for (std::size_t n = 0; trace != nullptr && n < trace->scalars.size(); ++n) {
            const TracedScalar& scalar = trace->scalars[n];
            if (scalar.is_table)
                add(Parameter::read_only_buffer, scalar.type, argument(scalar.bits, sizeof(cl_mem)));
            else
                add_scalar(scalar.type, element_bytes(scalar.bits, size_of(scalar.type)));
        }
        return first;
    }

    /// Sources of one type in the same buffer share a parameter. It is none for an index source.
    Field add_buffer(const Source& source, bool is_written) {
        if (source.is_index())
            return none;
        if (source.storage().context != nullptr) // a plan that is never run has none
            check_device(source, driver::Context::current());
        // Two views of a user's buffer have different origins.
        auto known = std::ranges::find_if(buffers_, [&](const std::pair<const Storage*, Field>& buffer) {
            return (buffer.first == &source.storage() ||
                    (source.storage().context != nullptr && buffer.first->handle == source.storage().handle)) &&
                   signature_->parameters[static_cast<std::size_t>(buffer.second)].type ==
                       static_cast<Field>(source.type);
        });
        if (known == buffers_.end()) {
            const std::uintptr_t handle = reinterpret_cast<std::uintptr_t>(source.storage().handle);
            known = buffers_.emplace(known, &source.storage(),
                                     add(Parameter::read_only_buffer, source.type, argument(handle, sizeof(cl_mem))));
        }
        if (is_written)
            signature_->parameters[static_cast<std::size_t>(known->second)].kind = Parameter::buffer;
        return known->second;
    }

    /// The kernel that `key` stands for, built from `source()` if need be.
    template <class MakeSource>
    [[nodiscard]] driver::Context::Kernel kernel(const std::string& key, const MakeSource& source) const {
        driver::Context& context = driver::Context::current();
        signature_->check_required_double(context);
        return context.kernel(key, [&] {
            context.check_arguments(values_);
            if (signature_->uses_double() && !signature_->is_all_traced)
                context.check_double();
            return source();
        });
    }

private:
    /// The low `size` bytes of `bits`.
    static driver::KernelArgument argument(std::uint64_t bits, std::size_t size) {
        return {element_bytes(bits, size), size};
    }

    [[nodiscard]] driver::KernelArgument index(Index value) const {
        return argument(static_cast<std::uint64_t>(value), signature_->wide_indices != 0 ? 8 : 4);
    }

    Field add(Parameter::Kind kind, DType type, const driver::KernelArgument& value) {
        signature_->parameters.push_back({kind, static_cast<Field>(type)});
        values_.push_back(value);
        return static_cast<Field>(values_.size() - 1);
    }

    Signature* signature_;
    std::vector<driver::KernelArgument> values_;
    std::vector<std::pair<const Storage*, Field>> buffers_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
