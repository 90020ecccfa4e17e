#pragma once

// The arguments of a launch, and a launch that keeps them for a recording.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/list.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/runtime/builder.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/driver.hpp>
#include <weft/opencl/runtime/kernel_cache.hpp>

#include <cstddef>
#include <cstring>
#include <span>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

struct KernelArgument {
    ElementBytes value;
    std::size_t size;
    bool is_local = false;           ///< `size` bytes of local memory
    const void* structure = nullptr; ///< the bytes, if they are too many for `value`

    [[nodiscard]] const void* data() const {
        return is_local ? nullptr : structure != nullptr ? structure : value.data();
    }

    /// The buffer that it names, if it is one.
    [[nodiscard]] const void* as_handle() const {
        const void* handle = nullptr;
        if (size == sizeof(handle) && !is_local)
            std::memcpy(static_cast<void*>(&handle), data(), sizeof(handle));
        return handle;
    }
};

struct Grid {
    std::size_t items; ///< a whole number of groups
    std::size_t group_size;
};

inline void set_arguments(weft_clhpp::Kernel& kernel, std::span<const KernelArgument> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i)
        check(kernel.setArg(static_cast<cl_uint>(i), arguments[i].size, arguments[i].data()),
              "setting a kernel's argument");
}

/// A kernel object of its own, with its arguments set. Only the buffers that its recorder calls variable are set again.
template <class Context>
class PreparedLaunch final : public Action {
public:
    PreparedLaunch(Context& context, const BuiltKernel& built, std::span<const KernelArgument> arguments, Grid grid)
        : Action(Kind::launch, &Context::finish_all), context_(&context), grid_(grid) {
        cl_int status = CL_SUCCESS;
        const weft_clhpp::Program program = built.handle.getInfo<CL_KERNEL_PROGRAM>(&status);
        if (status == CL_SUCCESS)
            kernel_ = weft_clhpp::Kernel(program, kernel_name, &status);
        check(status, "preparing a kernel");
        set_arguments(kernel_, arguments);
        WorkKeeper* const recorder = current_recorder();
        for (std::size_t i = 0; recorder != nullptr && i < arguments.size(); ++i) {
            const void* const handle = arguments[i].as_handle();
            if (const Storage* const storage = handle != nullptr ? recorder->find_variable(handle) : nullptr)
                variables_.push_back({static_cast<cl_uint>(i), storage});
            else if (handle != nullptr)
                fixed_.push_back(handle);
        }
    }

    void run() const override {
        for (const void* const handle : fixed_)
            context_->check_unmapped(handle);
        for (const Variable& variable : variables_) {
            context_->check_unmapped(variable.storage->handle);
            check(
                kernel_.setArg(variable.position, sizeof(cl_mem), static_cast<const void*>(&variable.storage->handle)),
                "setting a kernel's argument");
        }
        context_->launch_prepared(kernel_, grid_);
    }

    void submit() const override { context_->flush("launching a kernel"); }

private:
    struct Variable {
        cl_uint position;
        const Storage* storage;
    };

    Context* context_;
    Grid grid_;
    mutable weft_clhpp::Kernel kernel_;
    List<Variable> variables_;
    List<const void*> fixed_;
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver
