#pragma once

// Has the OpenCL driver describe its device as another one, and hold weft to that description. The program defines a
// few of the driver's functions itself, and exports them, so weft finds those first.

#include "support/backends.hpp"

#include <weft/interop/opencl.hpp>

#include <cstddef>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <dlfcn.h>

namespace test {

struct Disguise {
    std::map<cl_device_info, std::string> answers; ///< in place of the driver's
    std::size_t kernel_group = 0;                  ///< the largest work-group of every kernel, or 0 for the driver's
    weft_clhpp::CommandQueue queue;                ///< under which weft keeps the description and the kernels

    template <class Value>
    Disguise& answer(cl_device_info question, const Value& value) {
        answers[question].assign(reinterpret_cast<const char*>(&value), sizeof(value));
        return *this;
    }
};

inline const Disguise* worn_disguise = nullptr;

/// Whether the device in use is a GPU, whatever it is disguised as.
inline bool on_real_gpu() {
    return wf::opencl::devices()[wf::opencl::device().index].is_gpu;
}

/// Until the end of the scope, weft works on a queue of the disguised device. Tensors from before cannot be used.
class Disguised {
public:
    explicit Disguised(Disguise& disguise) {
        const wf::detail::driver::Context& context = wf::detail::driver::Context::current();
        if (disguise.queue() == nullptr)
            disguise.queue = weft_clhpp::CommandQueue(context.handle(), context.device().handle);
        worn_disguise = &disguise;
        try {
            wf::opencl::set_queue(disguise.queue());
        } catch (...) {
            worn_disguise = nullptr;
            throw;
        }
    }
    Disguised(const Disguised&) = delete;
    Disguised& operator=(const Disguised&) = delete;
    ~Disguised() {
        worn_disguise = nullptr;
        wf::opencl::set_queue(usual_);
    }

private:
    cl_command_queue usual_ = wf::opencl::queue();
};

/// A large GPU with memory of its own.
inline Disguise gpu_disguise() {
    return Disguise()
        .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
        .answer(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE})
        .answer(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type{CL_LOCAL})
        .answer(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{128});
}

/// Until the end of the scope, the device is a GPU, or is none.
template <bool IsGpu>
class AsDeviceType {
public:
    AsDeviceType() {
        // Never destroyed, since the driver may be gone by then.
        static Disguise* const disguise = new Disguise(
            IsGpu ? gpu_disguise() : Disguise().answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU}));
        if (wf::opencl::device().is_gpu != IsGpu)
            scope_.emplace(*disguise);
        if (wf::opencl::device().is_gpu != IsGpu)
            FAIL("the device's disguise has no effect: the program must export its symbols, as with -rdynamic");
    }

private:
    std::optional<Disguised> scope_;
};

using AsOnGpu = AsDeviceType<true>;
using AsOnNoGpu = AsDeviceType<false>;

/// The driver's own function, which may be a preloaded simulator's.
template <class Function>
Function* undisguised(const char* name) {
    void* const next = dlsym(RTLD_NEXT, name);
    return reinterpret_cast<Function*>(next != nullptr ? next : wf::detail::driver::usual_library().find(name));
}

} // namespace test

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): OpenCL's names
extern "C" {

[[gnu::used]] inline cl_int clGetDeviceInfo(cl_device_id device, cl_device_info question, std::size_t room, void* value,
                                            std::size_t* size) {
    static auto* const real = test::undisguised<decltype(clGetDeviceInfo)>("clGetDeviceInfo");
    if (test::worn_disguise == nullptr || !test::worn_disguise->answers.contains(question))
        return real(device, question, room, value, size);
    const std::string& answer = test::worn_disguise->answers.at(question);
    if (size != nullptr)
        *size = answer.size();
    if (value != nullptr)
        answer.copy(static_cast<char*>(value), room);
    return CL_SUCCESS;
}

[[gnu::used]] inline cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                                     cl_kernel_work_group_info question, std::size_t room, void* value,
                                                     std::size_t* size) {
    static auto* const real = test::undisguised<decltype(clGetKernelWorkGroupInfo)>("clGetKernelWorkGroupInfo");
    const cl_int status = real(kernel, device, question, room, value, size);
    if (test::worn_disguise != nullptr && test::worn_disguise->kernel_group != 0 &&
        question == CL_KERNEL_WORK_GROUP_SIZE)
        std::memcpy(value, &test::worn_disguise->kernel_group, sizeof(std::size_t));
    return status;
}

[[gnu::used]] inline cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                                   const std::size_t* offsets, const std::size_t* items,
                                                   const std::size_t* group, cl_uint waits, const cl_event* awaited,
                                                   cl_event* event) {
    static auto* const real = test::undisguised<decltype(clEnqueueNDRangeKernel)>("clEnqueueNDRangeKernel");
    if (test::worn_disguise != nullptr && test::worn_disguise->kernel_group != 0 &&
        *group > test::worn_disguise->kernel_group)
        return CL_INVALID_WORK_GROUP_SIZE;
    return real(queue, kernel, rank, offsets, items, group, waits, awaited, event);
}

/// A CPU's compiler takes several times longer over a GPU's kernel if it unrolls the loops, so it is told not to.
[[gnu::used]] inline cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** sources,
                                                          const std::size_t* lengths, cl_int* status) {
    static auto* const real = test::undisguised<decltype(clCreateProgramWithSource)>("clCreateProgramWithSource");
    if (test::worn_disguise == nullptr || test::on_real_gpu())
        return real(context, count, sources, lengths, status);
    std::string source = *sources;
    for (const std::string_view hint : {"#pragma unroll\n", "#define UNROLLS 1"}) {
        for (std::size_t at = source.find(hint); at != std::string::npos; at = source.find(hint, at))
            source.erase(at, hint.size());
    }
    const char* rolled = source.c_str();
    return real(context, 1, &rolled, nullptr, status);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
