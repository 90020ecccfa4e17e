#pragma once

// What the process keeps for each device, or user's queue, in use: one in-order queue, the buffer pool and the built
// kernels. The order of the queue is what lets a buffer return to the pool while a kernel that reads it has yet to run.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/element.hpp>
#include <weft/core/error.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/plan_cache.hpp>
#include <weft/core/platform/signals.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/recycling.hpp>
#include <weft/opencl/runtime/builder.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/devices.hpp>
#include <weft/opencl/runtime/kernel_cache.hpp>
#include <weft/opencl/runtime/monitor.hpp>
#include <weft/opencl/runtime/pacer.hpp>
#include <weft/opencl/runtime/prepared_launch.hpp>
#include <weft/opencl/runtime/process.hpp>
#include <weft/opencl/runtime/staging.hpp>
#include <weft/opencl/runtime/tunings.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

/// A kernel needs more arguments, or a larger work-group, than the device allows. A smaller kernel may still run.
class KernelTooLarge : public DeviceError {
public:
    using DeviceError::DeviceError;
};

class Context final : public Pool {
public:
    using Kernel = KernelCache::Kernel;

    /// The context of the chosen device. Throws DeviceError if there is none.
    static Context& current() {
        check_not_forked();
        ignores_callbacks = true;
        if (Context* context = registry().current)
            return *context;
        const char* wanted = std::getenv("WEFT_OPENCL_DEVICE");
        Context* chosen = &of(choose_device(all_devices(), wanted == nullptr ? "" : wanted));
        Context* unset = nullptr;
        return registry().current.compare_exchange_strong(unset, chosen) ? *chosen : *unset;
    }

    static void make_current(const DeviceInfo& device) { registry().current = &of(device); }

    /// Makes a user's context the one in use, with their queue or, if that is null, with one of weft's.
    static void adopt(const DeviceInfo& device, const weft_clhpp::Context& handle,
                      const weft_clhpp::CommandQueue& queue) {
        const std::lock_guard<std::mutex> lock(registry().mutex);
        std::vector<Context*>& contexts = registry().contexts;
        const auto known = std::ranges::find_if(contexts, [&](const Context* context) {
            return queue() != nullptr ? context->queue_() == queue()
                                      : context->made_queue_ && context->context_() == handle() &&
                                            context->device_.handle() == device.handle();
        });
        registry().current = known != contexts.end() ? *known : &add(device, handle, queue);
    }

    /// Destroys all that `adopt` made for a user's context. Throws DeviceError if any of its buffers is still in use.
    static void abandon(cl_context handle) {
        check_not_forked();
        const std::lock_guard<std::mutex> lock(registry().mutex);
        const auto is_leaving = [&](const Context* context) {
            return context->is_adopted_ && context->context_() == handle;
        };
        std::vector<Context*> leaving = registry().contexts;
        std::erase_if(leaving, std::not_fn(is_leaving));
        for (Context* context : leaving) {
            context->release_all();
            if (context->buffers_ != 0)
                fail<DeviceError>("release_context: tensors, views or expressions still use ", context->buffers_.load(),
                                  " of its buffers");
        }
        std::erase_if(registry().contexts, is_leaving);
        std::exception_ptr failure;
        for (Context* context : leaving) {
            if (const std::exception_ptr own = failure_of([&] { context->finish(); }))
                failure = own;
            Context* expected = context;
            registry().current.compare_exchange_strong(expected, nullptr);
            delete context;
        }
        if (failure != nullptr)
            std::rethrow_exception(failure);
    }

    /// Calls `visit` with each context made so far.
    template <class Visit>
    static void for_each(const Visit& visit) {
        check_not_forked();
        const std::lock_guard<std::mutex> lock(registry().mutex);
        for (Context* context : registry().contexts)
            visit(*context);
    }

    static void finish_all() {
        for_each([](const Context& context) { context.finish(); });
    }

    [[nodiscard]] const DeviceInfo& device() const { return device_; }
    [[nodiscard]] const weft_clhpp::Context& handle() const { return context_; }

    [[nodiscard]] const std::shared_ptr<Monitor>& monitor() const { return monitor_; }

    /// Waits for the queue. Throws DeviceError if any of its work has failed.
    void finish() const {
        monitor_->wait("earlier work", [&] {
            static_cast<void>(queue());
            return finish_queues();
        });
    }

    /// It is made when it is first needed.
    Staging& staging() {
        const std::lock_guard<std::mutex> lock(side_mutex_);
        if (staging_ == nullptr) {
            const auto new_queue = [&] {
                return create<weft_clhpp::CommandQueue>(context_, device_.handle, cl_command_queue_properties{0});
            };
            const weft_clhpp::CommandQueue up = new_queue();
            const weft_clhpp::CommandQueue down = new_queue();
            Staging* const made = new Staging{{context_, up, buffers_}, {}, {}};
            made->up.queue = up;
            made->down.queue = down;
            staging_ = made;
        }
        return *staging_;
    }

    /// Frees the idle buffers of the pool and of the copies, and the tables of Fourier transforms and resampling.
    void release_all() {
        fourier_tables_.release();
        tap_tables_.release();
        if (Staging* const made = staging_)
            made->release();
        release();
    }

    /// False for a user's queue, on which all of weft's work must lie.
    [[nodiscard]] bool has_own_queue() const { return made_queue_; }

    /// Notes that the host has got a buffer's memory, or has given it back.
    void set_mapped(const void* buffer, bool is_mapped) {
        const std::lock_guard<std::mutex> lock(side_mutex_);
        is_mapped ? mapped_.push_back(buffer) : static_cast<void>(std::erase(mapped_, buffer));
        has_mapped_ = !mapped_.empty();
    }

    /// Throws DeviceError if this is a buffer whose memory the host has.
    void check_unmapped(const void* buffer) {
        if (!has_mapped_)
            return;
        const std::lock_guard<std::mutex> lock(side_mutex_);
        if (std::ranges::find(mapped_, buffer) != mapped_.end())
            fail<DeviceError>("OpenCL: a tensor is used while a host_view of it exists; let the view go first");
    }

    /// Notes that a buffer, the pool's or a user's, has come or gone.
    void count_buffers(std::int64_t change) { buffers_ += change; }

    /// The queue, for work that this thread is about to add.
    const weft_clhpp::CommandQueue& queue() const {
        check_not_forked();
        // A driver's threads may crash if they still run while the process exits. The destructors of a thread's own
        // objects are the only ones that come before all of the driver's.
        static thread_local const Drain drain;
        return queue_;
    }

    /// The kernel that `key` stands for, built from `source()` if need be.
    template <class MakeSource>
    Kernel kernel(const std::string& key, const MakeSource& source) {
        return kernels_.get(key, [&] { return build(source()); });
    }

    void build_ahead(const std::string& source) { builder_.build_ahead(source); }
    [[nodiscard]] bool builds_warpgroups() { return builder_.builds_warpgroups(); }

    void release_kernels() {
        kernels_.release();
        builder_.release();
        tunings_.release();
    }

    Tunings& tunings() { return tunings_; }

    [[nodiscard]] PlanCache<>& fourier_tables() { return fourier_tables_; }
    [[nodiscard]] PlanCache<>& tap_tables() { return tap_tables_; }

    /// Runs a kernel on at least `items` work-items, in whole groups.
    void launch(const Kernel& kernel, std::span<const KernelArgument> arguments, std::size_t items,
                std::size_t group_size) {
        const Grid grid{(items + group_size - 1) / group_size * group_size, group_size};
        for (const KernelArgument& argument : arguments)
            check_unmapped(argument.as_handle());
        if (current_observer != nullptr) {
            return current_observer->perform(
                make_recycled<const PreparedLaunch<Context>>(*this, *kernel, arguments, grid), "a kernel");
        }
        const std::lock_guard<std::mutex> lock(launch_mutex_); // a kernel object holds its arguments until it is queued
        set_arguments(kernel->handle, arguments);
        queue_launch(kernel->handle, grid, true);
    }

    /// Queues a kernel object whose arguments are set, and that no other thread uses. `flush` starts it.
    void launch_prepared(const weft_clhpp::Kernel& kernel, Grid grid) {
        const std::lock_guard<std::mutex> lock(launch_mutex_);
        queue_launch(kernel, grid, false);
    }

    /// Starts what is queued. If this throws, none of that uses the host's memory any longer.
    void flush(const char* action, const weft_clhpp::CommandQueue* beside = nullptr) {
        const weft_clhpp::CommandQueue& queue = beside != nullptr ? *beside : queue_;
        const cl_int status = monitor_->listen([&] { return queue.flush(); });
        if (status != CL_SUCCESS)
            queue.finish();
        check(status, action);
    }

    /// Throws KernelTooLarge if the device cannot take so many arguments. OpenCL promises one for every 8 bytes,
    /// however small they are.
    void check_arguments(std::span<const KernelArgument> arguments) const {
        std::size_t bytes = 0;
        for (const KernelArgument& argument : arguments) {
            const std::size_t size = argument.is_local ? sizeof(cl_mem) : argument.size;
            const std::size_t alignment = local::min(size, argument.value.size());
            bytes = (bytes + alignment - 1) / alignment * alignment + size;
        }
        if (bytes > device_.parameter_bytes || arguments.size() > device_.parameter_bytes / 8)
            fail<KernelTooLarge>("OpenCL: a kernel needs ", arguments.size(), " arguments of ", bytes, " bytes, but ",
                                 device_.description.name, " allows ", device_.parameter_bytes / 8, " of ",
                                 device_.parameter_bytes);
    }

    /// Throws DeviceError if the device has no `double`.
    void check_double() const {
        if (!device_.has_double)
            fail<DeviceError>("OpenCL: ", device_.description.name, " has no double precision; use float");
    }

    /// Adds a command and starts it. If this throws, the command no longer uses the host's memory.
    template <class Command>
    void enqueue(const char* action, const Command& command, bool flushes = true) {
        cl_int status = monitor_->listen(command);
        // Some drivers allocate a buffer only now, so idle ones may have to make room.
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
            release();
            finish();
            status = monitor_->listen(command);
        }
        check(status, action);
        if (flushes)
            flush(action);
    }

private:
    struct Registry {
        std::mutex mutex;
        std::vector<Context*> contexts;
        std::atomic<Context*> current{nullptr};
    };

    struct Drain {
        Drain() {} // NOLINT(modernize-use-equals-default): it must be initialised where it is declared
        Drain(const Drain&) = delete;
        Drain& operator=(const Drain&) = delete;
        ~Drain() { // NOLINT(bugprone-exception-escape): the driver has the function, as it had the others
            if (!is_forked)
                for_each([](const Context& context) { context.finish_queues(); });
        }
    };

    /// Whichever of `handle` and `queue` is null is made here.
    Context(const DeviceInfo& device, const weft_clhpp::Context& handle, const weft_clhpp::CommandQueue& queue)
        : Pool(this, device.memory_bytes / 4), device_(device), is_adopted_(handle() != nullptr),
          made_queue_(queue() == nullptr),
          context_(is_adopted_ ? handle
                               : create<weft_clhpp::Context>(device.handle, nullptr,
                                                             device.failures_persist ? nullptr : &Monitor::notify,
                                                             static_cast<void*>(monitor_.get()))),
          queue_(made_queue_ ? create<weft_clhpp::CommandQueue>(context_, device.handle, cl_command_queue_properties{0})
                             : queue),
          builder_(context_, device_) {}
    ~Context() { delete staging_.load(); }

    cl_int finish_queues() const { // NOLINT(modernize-use-nodiscard)
        const cl_int status = queue_.finish();
        const Staging* const made = staging_;
        const cl_int beside = made != nullptr ? made->finish() : CL_SUCCESS;
        return status != CL_SUCCESS ? status : beside;
    }

    template <class Object, class... Arguments>
    static Object create(const Arguments&... arguments) {
        const BlockedSignals blocked; // for the threads that the driver starts
        cl_int status = CL_SUCCESS;
        Object object(arguments..., &status);
        check(status, "opening the device");
        return object;
    }

    /// weft's own contexts are never destroyed, so a tensor may outlive `main`, or the choice of its device.
    static Registry& registry() {
        return *static_cast<Registry*>(shared_registry([]() -> void* { return new Registry; }));
    }

    static Context& of(const DeviceInfo& device) {
        check_not_forked();
        const std::lock_guard<std::mutex> lock(registry().mutex);
        for (Context* context : registry().contexts) {
            if (!context->is_adopted_ && context->device_.handle() == device.handle())
                return *context;
        }
        return add(device, {}, {});
    }

    /// The registry must be locked.
    static Context& add(const DeviceInfo& device, const weft_clhpp::Context& handle,
                        const weft_clhpp::CommandQueue& queue) {
        if (!device.lack.empty())
            fail<DeviceError>("OpenCL: ", device.description.name, " (", device.description.platform, ") lacks ",
                              device.lack, "; install another driver, or PoCL to run on the CPU");
        registry().contexts.reserve(registry().contexts.size() + 1);
        return *registry().contexts.emplace_back(new Context(device, handle, queue));
    }

    /// The launch mutex must be locked.
    void queue_launch(const weft_clhpp::Kernel& kernel, Grid grid, bool flushes) {
        const bool ends_stretch = pacer_.count_launch();
        const bool is_watched = !device_.failures_persist; // an event makes a launch slower
        weft_clhpp::Event event;
        const auto command = [&] {
            return queue().enqueueNDRangeKernel(kernel, weft_clhpp::NullRange, grid.items, grid.group_size, nullptr,
                                                ends_stretch || is_watched ? &event : nullptr);
        };
        enqueue("launching a kernel", command, flushes || ends_stretch);
        counters.kernels_launched.fetch_add(1, std::memory_order_relaxed);
        if (is_watched)
            monitor_->watch(event);
        if (!ends_stretch)
            return;
        if (const weft_clhpp::Event earlier = pacer_.end_stretch(std::move(event)); earlier() != nullptr)
            monitor_->wait("earlier work", [&] { return earlier.wait(); });
    }

    [[nodiscard]] BuiltKernel build(const std::string& source) {
        weft_clhpp::Kernel handle = builder_.build(source);
        std::size_t allowed = 0;
        check(handle.getWorkGroupInfo(device_.handle, CL_KERNEL_WORK_GROUP_SIZE, &allowed), "asking about a kernel");
        return {std::move(handle),
                local::bit_floor(local::max<std::size_t>(local::min(allowed, device_.widest_group), 1))};
    }

    friend Pool;

    void* allocate(std::size_t bytes) {
        if (bytes > device_.largest_buffer)
            fail<DeviceError>("allocate: ", bytes, " bytes is more than ", device_.description.name,
                              " allows in one buffer, ", device_.largest_buffer);
        // Where the memory is the host's anyway, this lets a host_view have it without a copy.
        const cl_mem_flags flags = CL_MEM_READ_WRITE | (device_.shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
        cl_int status = CL_SUCCESS;
        weft_clhpp::Buffer buffer(context_, flags, bytes, nullptr, &status);
        // Buffers that were released hold their memory until the commands that use them have run.
        if (status != CL_SUCCESS) {
            finish();
            buffer = weft_clhpp::Buffer(context_, flags, bytes, nullptr, &status);
        }
        if (status != CL_SUCCESS)
            return nullptr;
        count_buffers(1);
        return std::exchange(buffer(), nullptr);
    }

    void deallocate(void* buffer, std::size_t bytes) noexcept {
        const weft_clhpp::Buffer owner(static_cast<cl_mem>(buffer));
        count_buffers(-1);
        pacer_.count_released(bytes);
    }

    DeviceInfo device_;
    bool is_adopted_;
    bool made_queue_;
    std::atomic<std::int64_t> buffers_{0};
    std::shared_ptr<Monitor> monitor_ = std::make_shared<Monitor>(); // a pending copy may outlive the context
    weft_clhpp::Context context_;
    weft_clhpp::CommandQueue queue_;
    Builder builder_;
    Tunings tunings_{builder_};
    KernelCache kernels_;
    PlanCache<> fourier_tables_;
    PlanCache<> tap_tables_;
    std::mutex launch_mutex_;
    Pacer pacer_;
    std::mutex side_mutex_;
    std::atomic<Staging*> staging_{nullptr}; // owned
    std::vector<const void*> mapped_;
    std::atomic<bool> has_mapped_{false};
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver

namespace weft::opencl {
inline namespace WEFT_ABI {

inline bool available() {
    const auto is_usable = [](const detail::driver::DeviceInfo& device) { return device.lack.empty(); };
    return !detail::driver::is_forked && std::ranges::any_of(detail::driver::all_devices(), is_usable);
}

inline std::vector<Device> devices() {
    std::vector<Device> list;
    for (const detail::driver::DeviceInfo& device : detail::driver::all_devices())
        list.push_back(device.description);
    return list;
}

inline Device device() {
    return detail::driver::Context::current().device().description;
}

inline void set_device(const Device& device) {
    const std::vector<detail::driver::DeviceInfo>& all = detail::driver::all_devices();
    if (device.index >= all.size() || all[device.index].description.name != device.name)
        detail::fail<DeviceError>("set_device: there is no device ", device.index, " named \"", device.name, "\"");
    detail::driver::Context::make_current(all[device.index]);
}

inline void release_kernels() {
    detail::driver::Context::for_each([](detail::driver::Context& context) { context.release_kernels(); });
}

} // namespace WEFT_ABI
} // namespace weft::opencl
