#pragma once

// Lists the devices of every platform, and chooses one.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/library.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/signals.hpp>
#include <weft/opencl/device.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/driver.hpp>
#include <weft/opencl/runtime/process.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail::driver {
inline namespace WEFT_ABI {

struct DeviceInfo {
    opencl::Device description;
    weft_clhpp::Device handle;
    std::string driver_version;
    std::uint64_t memory_bytes;
    std::uint64_t largest_buffer;
    std::size_t parameter_bytes;
    std::size_t widest_group;
    std::uint64_t local_bytes;
    std::uint32_t compute_units;
    bool has_double;
    bool has_exact_division;
    bool has_fma;  ///< for `float`, in hardware
    bool has_half; ///< cl_khr_fp16, with denormals
    bool shares_host_memory;
    bool has_local_memory; ///< of its own; on Mali, for one, it is ordinary memory
    bool has_integer_dot;  ///< of four bytes
    bool has_shuffles;     ///< within a sub-group
    bool has_opencl_3;
    bool has_tensor_cores; ///< those that kernels_cl/product_tensor.cl needs
    bool has_warpgroups;   ///< as kernels_cl/product_warpgroups.cl needs
    bool failures_persist; ///< once a kernel has failed, so does every later call
    bool cuts_loops_short; ///< llvmpipe silently ends a work-item's loops after 65,535 turns in all
    std::string lack;      ///< what weft's kernels need and it does not have; empty if it can run them
};

/// The largest power of two, up to 256 and `limit`, for a group whose work-items need `local_bytes` each. A quarter of
/// that memory is left to the driver.
inline std::int64_t fitting_group(const DeviceInfo& device, std::int64_t limit, std::int64_t local_bytes) {
    const std::uint64_t fitting = device.local_bytes * 3 / 4 / static_cast<std::uint64_t>(local_bytes);
    const std::uint64_t most = std::min({fitting, static_cast<std::uint64_t>(limit), std::uint64_t{256}});
    return static_cast<std::int64_t>(local::bit_floor(local::max<std::uint64_t>(most, 1)));
}

/// Drivers pad their strings with spaces and nulls.
inline std::string trimmed(std::string text) {
    constexpr std::string_view padding(" \n\0", 3);
    text.erase(text.find_last_not_of(padding) + 1);
    return text.erase(0, text.find_first_not_of(padding));
}

/// What keeps a device from running the kernels, from what it says of itself. Its `language` reads "OpenCL C 1.2".
inline std::string lack_of(const std::string& language, const std::string& profile, const std::string& extensions) {
    if (language.empty() || language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1"))
        return text("OpenCL C 1.2 (it has ", language.empty() ? "OpenCL C 1.0" : language, ")");
    if (profile == "EMBEDDED_PROFILE" && extensions.find("cles_khr_int64") == std::string::npos)
        return "64-bit integers (cles_khr_int64)";
    return "";
}

/// Nothing if the device is not available, has no compiler, or its driver fails to answer.
inline std::optional<DeviceInfo> describe(const weft_clhpp::Platform& platform, const weft_clhpp::Device& device,
                                          std::size_t index) {
    bool has_answered = true;
    const auto ask = [&]<class Value>(const auto& object, cl_uint question, Value value) {
        has_answered = object.getInfo(question, &value) == CL_SUCCESS && has_answered;
        return value;
    };
    // Some drivers refuse to be asked about what they lack.
    const auto ask_if_known = [&]<class Value>(cl_uint question, Value value) {
        const cl_int status = device.getInfo(question, &value);
        has_answered = (status == CL_SUCCESS || status == CL_INVALID_VALUE) && has_answered;
        return value;
    };
    const auto words = [&](const auto& object, cl_uint question) {
        return trimmed(ask(object, question, std::string()));
    };

    if (ask(device, CL_DEVICE_AVAILABLE, cl_bool{}) == 0 || ask(device, CL_DEVICE_COMPILER_AVAILABLE, cl_bool{}) == 0)
        return std::nullopt;
    const bool is_gpu = (ask(device, CL_DEVICE_TYPE, cl_device_type{}) & CL_DEVICE_TYPE_GPU) != 0;
    const std::vector<std::size_t> widths = ask(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, std::vector<std::size_t>());
    const std::string name = words(device, CL_DEVICE_NAME);
    const std::string platform_name = words(platform, CL_PLATFORM_NAME);
    constexpr cl_uint compute_capability_major = 0x4000; // of cl_nv_device_attribute_query
    constexpr cl_uint half_fp_config = 0x1033;           // of cl_khr_fp16
    const bool is_nvidia = platform_name == "NVIDIA CUDA";
    // Only NVIDIA's own compiler is known to take inline PTX.
    const cl_uint capability = is_nvidia ? ask_if_known(compute_capability_major, cl_uint{}) : 0;
    const cl_device_fp_config floats = ask(device, CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{});
    const std::string extensions = words(device, CL_DEVICE_EXTENSIONS);
    const DeviceInfo info{
        {name, platform_name, is_gpu, index},
        device,
        words(platform, CL_PLATFORM_VERSION) + " " + words(device, CL_DRIVER_VERSION),
        ask(device, CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{}),
        ask(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{}),
        ask(device, CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{}),
        local::min(widths.empty() ? 1 : widths[0], ask(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{})),
        ask(device, CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{}),
        ask(device, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{}),
        ask_if_known(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config{}) != 0,
        (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        (floats & CL_FP_FMA) != 0,
        extensions.find("cl_khr_fp16") != std::string::npos &&
            (ask_if_known(half_fp_config, cl_device_fp_config{}) & CL_FP_DENORM) != 0,
        ask_if_known(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{}) != 0,
        ask(device, CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type{}) == CL_LOCAL,
        extensions.find("_integer_dot_product") != std::string::npos,
        extensions.find("cl_khr_subgroup_shuffle_relative") != std::string::npos,
        words(device, CL_DEVICE_VERSION).starts_with("OpenCL 3."),
        capability >= 8,
        capability == 9,
        is_nvidia,
        name.starts_with("llvmpipe"),
        lack_of(trimmed(ask_if_known(CL_DEVICE_OPENCL_C_VERSION, std::string())), words(device, CL_DEVICE_PROFILE),
                extensions)};
    return has_answered ? std::optional(info) : std::nullopt;
}

inline std::vector<DeviceInfo> find_devices() {
    const BlockedSignals blocked; // a driver starts its threads here, or with its first context or queue
    std::vector<DeviceInfo> found;
    std::vector<weft_clhpp::Platform> platforms;
    if (find_function("clGetPlatformIDs") == nullptr || weft_clhpp::Platform::get(&platforms) != CL_SUCCESS)
        return found;
    [[maybe_unused]] static const bool watches_forks = [] {
        on_fork(nullptr, nullptr, [] { is_forked = true; });
        return true;
    }();
    for (const weft_clhpp::Platform& platform : platforms) {
        std::vector<weft_clhpp::Device> devices;
        if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS)
            continue;
        for (const weft_clhpp::Device& device : devices) {
            if (std::optional<DeviceInfo> info = describe(platform, device, found.size()))
                found.push_back(std::move(*info));
        }
    }
    return found;
}

/// While there is no device, each call looks again, since the driver may only have failed once. The list is never
/// destroyed, since the driver may be gone by then.
inline const std::vector<DeviceInfo>& all_devices() {
    using Devices = std::vector<DeviceInfo>;
    static const Devices* const none = new Devices;
    if (known_devices == nullptr && !is_forked) {
        const std::lock_guard<std::mutex> lock(device_search);
        if (Devices found = known_devices == nullptr ? find_devices() : Devices(); !found.empty())
            known_devices = new Devices(std::move(found));
    }
    return known_devices != nullptr ? *static_cast<const Devices*>(known_devices.load()) : *none;
}

inline std::string lowercase(std::string text) {
    for (char& letter : text)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return text;
}

/// The device that `wanted` names by its index or by part of its own or its platform's name, which may be empty.
/// Among several that can run the kernels, a GPU with its own memory comes first, then any GPU.
inline const DeviceInfo& choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
    if (const std::string library = named_library(); !library.empty() && devices.empty())
        fail<DeviceError>("OpenCL: no device was found in ", library, ", which WEFT_OPENCL_LIBRARY names. ",
                          SharedLibrary::obstacle(library.c_str()));
    if (devices.empty())
        fail<DeviceError>("OpenCL: no device was found; install a GPU driver, or PoCL to run on the CPU");
    std::size_t index = devices.size();
    const char* end = wanted.data() + wanted.size();
    if (!wanted.empty() && std::from_chars(wanted.data(), end, index).ptr == end && index < devices.size())
        return devices[index];

    const auto merit = [](const DeviceInfo& device) {
        if (!device.lack.empty())
            return -1;
        return device.description.is_gpu ? (device.shares_host_memory ? 1 : 2) : 0;
    };
    // A short number is an index only: it would match part of too many names, while "4090" is a name.
    const bool is_index =
        wanted.size() <= 2 && !wanted.empty() && wanted.find_first_not_of("0123456789") == std::string::npos;
    const DeviceInfo* best = nullptr;
    std::string known;
    for (const DeviceInfo& device : devices) {
        const std::string name = device.description.name + " (" + device.description.platform + ")";
        known += text(known.empty() ? "" : ", ", device.description.index, ": ", name);
        if (!is_index && lowercase(name).find(lowercase(wanted)) != std::string::npos &&
            (best == nullptr || merit(device) > merit(*best)))
            best = &device;
    }
    if (best == nullptr)
        fail<DeviceError>("WEFT_OPENCL_DEVICE: no device matches \"", wanted, "\"; the devices are ", known);
    return *best;
}

} // namespace WEFT_ABI
} // namespace weft::detail::driver

WEFT_END_COLD
