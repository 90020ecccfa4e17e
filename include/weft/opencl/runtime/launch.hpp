#pragma once

// Launches a kernel from kernels_cl/.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Its source is `definitions`, which choose types and variants, and then the embedded files.
class Launch {
public:
    Launch(const std::string& definitions, std::initializer_list<const char*> files)
        : context_(&driver::Context::current()) {
        std::string key = definitions;
        for (const char* file : files)
            key += text(" ", reinterpret_cast<std::uintptr_t>(file));
        kernel_ = context_->kernel(key, [&] {
            std::string source = "#pragma OPENCL FP_CONTRACT OFF\n" + definitions;
            for (const char* file : files)
                source += file;
            return source;
        });
    }

    /// The most work-items in a group of this kernel: a power of two.
    [[nodiscard]] Index group_limit() const { return static_cast<Index>(kernel_->group_limit); }

    /// The start of a source's buffer. Its offset is not applied.
    Launch& buffer(const Source& source) {
        check_device(source, *context_);
        return number(source.is_memory() ? reinterpret_cast<std::uintptr_t>(source.storage().handle) : 0);
    }

    template <Element T>
    Launch& number(T value) {
        arguments_.push_back({element_bytes(local::bit_cast<unsigned_t<sizeof(T)>>(value), sizeof(T)), sizeof(T)});
        return *this;
    }

    /// The value must outlive the launch.
    template <class Structure>
    Launch& structure(const Structure& value) {
        arguments_.push_back({{}, sizeof(value), false, &value});
        return *this;
    }

    Launch& local_memory(Index bytes) {
        arguments_.push_back({{}, static_cast<std::size_t>(bytes), true});
        return *this;
    }

    /// Runs at least `items` work-items, in whole groups.
    void run(Index items, Index group_size) const {
        context_->launch(kernel_, arguments_, static_cast<std::size_t>(items), static_cast<std::size_t>(group_size));
    }

private:
    driver::Context* context_;
    driver::Context::Kernel kernel_;
    std::vector<driver::KernelArgument> arguments_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
