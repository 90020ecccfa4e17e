#pragma once

// Choosing a device. opencl/runtime/context.hpp defines the functions.

#include <weft/core/config.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft::opencl {

/// One OpenCL device.
struct Device {
    std::string name;
    std::string platform;
    bool is_gpu = false;
    std::size_t index = 0; ///< its place in `devices()`
};

inline namespace WEFT_ABI {

/// Whether there is a device that can run weft's kernels. It is false, and not an error, on a machine without OpenCL.
[[nodiscard]] bool available() WEFT_CORE_SYMBOL(opencl_available);

/// The devices of all platforms.
[[nodiscard]] std::vector<Device> devices() WEFT_CORE_SYMBOL(opencl_devices);

/// The device in use: the one that `set_device` chose, or else the one that `WEFT_OPENCL_DEVICE` names, or else a GPU
/// if there is one. Throws DeviceError if there is none.
[[nodiscard]] Device device() WEFT_CORE_SYMBOL(opencl_device);

/// Makes one of `devices()` the device in use, for all threads. Tensors on another device can still be copied to the
/// host, and computed with once it is in use again. Throws DeviceError if the device lacks what the kernels need.
void set_device(const Device& device) WEFT_CORE_SYMBOL(opencl_set_device);

/// Frees the kernels that are kept in memory. Those that are needed again come from the disk cache, or are rebuilt.
void release_kernels() WEFT_CORE_SYMBOL(opencl_release_kernels);

} // namespace WEFT_ABI
} // namespace weft::opencl
