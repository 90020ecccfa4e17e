#pragma once

// Lists the devices of every platform, and chooses one.

#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/clhpp.hpp>
#include <weft/opencl/driver.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <pthread.h>

namespace weft::opencl {

/// One OpenCL device.
struct Device {
    std::string name;
    std::string platform;
    bool is_gpu = false;
    std::size_t index = 0; ///< its place in `devices()`
};

} // namespace weft::opencl

namespace weft::detail::driver {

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
    bool shares_host_memory;
};

/// Lets tests run, on any device, the kernels that a GPU would get.
inline constinit std::atomic<bool> imitates_gpu{false};

inline bool plans_for_gpu(const DeviceInfo& device) {
    return device.description.is_gpu || imitates_gpu;
}

/// The largest power of two, up to 256 and `limit`, for a group whose work-items need `local_bytes` each. A quarter of
/// that memory is left to the driver.
inline std::int64_t fitting_group(const DeviceInfo& device, std::int64_t limit, std::int64_t local_bytes) {
    const std::uint64_t fitting = device.local_bytes * 3 / 4 / static_cast<std::uint64_t>(local_bytes);
    const std::uint64_t most = std::min({fitting, static_cast<std::uint64_t>(limit), std::uint64_t{256}});
    return static_cast<std::int64_t>(std::bit_floor(std::max<std::uint64_t>(most, 1)));
}

/// Drivers pad their strings with spaces and nulls.
inline std::string trimmed(std::string text) {
    constexpr std::string_view padding(" \n\0", 3);
    text.erase(text.find_last_not_of(padding) + 1);
    return text.erase(0, text.find_first_not_of(padding));
}

inline DeviceInfo describe(const weft_clhpp::Platform& platform, const weft_clhpp::Device& device, std::size_t index) {
    const bool is_gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
    const std::vector<std::size_t> widths = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    return {{trimmed(device.getInfo<CL_DEVICE_NAME>()), trimmed(platform.getInfo<CL_PLATFORM_NAME>()), is_gpu, index},
            device,
            trimmed(platform.getInfo<CL_PLATFORM_VERSION>()) + " " + trimmed(device.getInfo<CL_DRIVER_VERSION>()),
            device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
            device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
            device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(),
            std::min(widths.empty() ? 1 : widths[0], device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
            device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
            device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
            device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
            (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
            device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != 0};
}

inline std::vector<DeviceInfo> find_devices() {
    std::vector<DeviceInfo> found;
    std::vector<weft_clhpp::Platform> platforms;
    if (find_function("clGetPlatformIDs") == nullptr || weft_clhpp::Platform::get(&platforms) != CL_SUCCESS)
        return found;
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    for (const weft_clhpp::Platform& platform : platforms) {
        std::vector<weft_clhpp::Device> devices;
        if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS)
            continue;
        for (const weft_clhpp::Device& device : devices) {
            if (device.getInfo<CL_DEVICE_AVAILABLE>() != 0 && device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() != 0)
                found.push_back(describe(platform, device, found.size()));
        }
    }
    return found;
}

/// The list is never destroyed, since the driver may be gone by then.
[[gnu::visibility("default")]] inline const std::vector<DeviceInfo>& all_devices() {
    static const std::vector<DeviceInfo>* const devices = new std::vector<DeviceInfo>(find_devices());
    return *devices;
}

inline std::string lowercase(std::string text) {
    for (char& letter : text)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return text;
}

/// The device that `wanted` names by its index or by part of its own or its platform's name, which may be empty.
/// Among several, a GPU with its own memory comes first, then any GPU.
inline const DeviceInfo& choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
    if (devices.empty())
        fail<DeviceError>("OpenCL: no device was found; install a GPU driver, or PoCL to run on the CPU");
    std::size_t index = devices.size();
    const char* end = wanted.data() + wanted.size();
    if (!wanted.empty() && std::from_chars(wanted.data(), end, index).ptr == end && index < devices.size())
        return devices[index];

    const auto merit = [](const DeviceInfo& device) {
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

} // namespace weft::detail::driver
