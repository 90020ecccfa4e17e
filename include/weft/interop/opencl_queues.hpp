#pragma once

// Runs weft in a user's own OpenCL context or queue, and gives out weft's.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/devices.hpp>
#include <weft/opencl/runtime/driver.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

template <class Value>
Value queue_property(cl_command_queue queue, cl_command_queue_info name) {
    Value value{};
    constexpr std::size_t size = sizeof(Value); // NOLINT(bugprone-sizeof-expression): it may be a handle
    check(Thunk<decltype(::clGetCommandQueueInfo), "clGetCommandQueueInfo">::call(queue, name, size,
                                                                                  static_cast<void*>(&value), nullptr),
          "asking about a queue");
    return value;
}

/// The device that this one is a part of, or null.
inline cl_device_id parent_of(cl_device_id device) {
    cl_device_id parent = nullptr;
    weft_clhpp::Device(device, true).getInfo(CL_DEVICE_PARENT_DEVICE, &parent);
    return parent;
}

/// Describes a device, or a part of one, which takes the index of the whole.
inline DeviceInfo describe_own(const char* operation, const weft_clhpp::Device& device) {
    for (cl_device_id whole = device(); whole != nullptr; whole = parent_of(whole)) {
        for (const DeviceInfo& known : all_devices()) {
            if (known.handle() != whole)
                continue;
            const weft_clhpp::Platform platform(known.handle.getInfo<CL_DEVICE_PLATFORM>());
            if (std::optional<DeviceInfo> own = describe(platform, device, known.description.index))
                return std::move(*own);
        }
    }
    fail<DeviceError>(operation, ": ", trimmed(device.getInfo<CL_DEVICE_NAME>()),
                      " is not available, or has no compiler");
}

} // namespace WEFT_ABI
} // namespace weft::detail::driver

namespace weft::opencl {
inline namespace WEFT_ABI {

/// The context in use. It is not retained for the caller. Throws DeviceError if there is no device.
[[nodiscard]] inline cl_context context() {
    return detail::driver::Context::current().handle()();
}

/// The in-order queue in use, on which the caller's commands are ordered with weft's. It is not retained for the
/// caller.
[[nodiscard]] inline cl_command_queue queue() {
    return detail::driver::Context::current().queue()();
}

/// Makes all threads work on this queue, in its context and on its device. weft retains it until `release_context`.
/// Throws ValueError if it is null or out of order.
inline void set_queue(cl_command_queue queue) {
    namespace driver = detail::driver;
    driver::check_not_forked();
    if (queue == nullptr)
        detail::fail<ValueError>("set_queue: the queue is null");
    const cl_command_queue_properties properties =
        driver::queue_property<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
        detail::fail<ValueError>("set_queue: the queue is out of order; pass an in-order one, or let set_context make "
                                 "one in the same context");
    const weft_clhpp::Device device(driver::queue_property<cl_device_id>(queue, CL_QUEUE_DEVICE), true);
    driver::Context::adopt(driver::describe_own("set_queue", device),
                           weft_clhpp::Context(driver::queue_property<cl_context>(queue, CL_QUEUE_CONTEXT), true),
                           weft_clhpp::CommandQueue(queue, true));
}

/// Makes all threads work in this context, on a queue that weft makes for `device`, which is by default the context's
/// first. weft retains it until `release_context`. Throws ValueError if it is null or lacks the device.
inline void set_context(cl_context context, cl_device_id device = nullptr) {
    namespace driver = detail::driver;
    driver::check_not_forked();
    if (context == nullptr)
        detail::fail<ValueError>("set_context: the context is null");
    const weft_clhpp::Context retained(context, true);
    cl_int status = CL_SUCCESS;
    const std::vector<weft_clhpp::Device> members = retained.getInfo<CL_CONTEXT_DEVICES>(&status);
    driver::check(status, "asking about a context");
    const auto chosen = std::ranges::find_if(
        members, [&](const weft_clhpp::Device& member) { return device == nullptr || member() == device; });
    if (chosen == members.end())
        detail::fail<ValueError>("set_context: the device is not one of the context's");
    driver::Context::adopt(driver::describe_own("set_context", *chosen), retained, {});
}

/// Waits for weft's work in a context that `set_queue` or `set_context` gave it, and releases all that it holds there.
/// If it was in use, the default device is next. No other thread may be working in it. Throws DeviceError, and keeps
/// the context, while a tensor, view or expression in it is alive.
inline void release_context(cl_context context) {
    detail::driver::Context::abandon(context);
}

} // namespace WEFT_ABI
} // namespace weft::opencl
