#pragma once

// Device memory, and copies to and from the host.

#include <weft/core/config.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline driver::Context& context_of(const Storage& storage) {
    return *static_cast<driver::Context*>(storage.context);
}

/// For each source that a kernel uses. Throws DeviceError if it is in the memory of another device, context or queue.
inline void check_device(const Source& source, const driver::Context& context) {
    if (!source.is_memory())
        return;
    if (WorkKeeper* const recorder = current_recorder())
        recorder->use(source.origin, false);
    if (source.storage().context == &context)
        return;
    const driver::DeviceInfo& device = context_of(source.storage()).device();
    if (device.handle() == context.device().handle())
        fail<DeviceError>("OpenCL: a tensor was made for another context or queue than the one in use; move it by way "
                          "of wf::to<wf::Cpu>");
    fail<DeviceError>("OpenCL: a tensor is on ", device.description.name, ", but the device in use is ",
                      context.device().description.name, "; move it by way of wf::to<wf::Cpu>");
}

/// Uninitialised memory from the pool of the device in use.
class DeviceBuffer : public Storage {
public:
    explicit DeviceBuffer(std::size_t bytes, Pool::Lifetime lifetime = Pool::Lifetime::passing) {
        context = &driver::Context::current();
        const Pool::Block block = context_of(*this).take(bytes, lifetime);
        handle = block.buffer;
        bytes_ = block.bytes;
    }

    DeviceBuffer(const DeviceBuffer&) = delete;
    DeviceBuffer& operator=(const DeviceBuffer&) = delete;

    ~DeviceBuffer() {
        if (!driver::is_forked)
            context_of(*this).give_back(handle, bytes_);
    }

private:
    std::size_t bytes_ = 0;
};

/// A copy between contiguous memory on a device and on the host.
class HostCopy final : public Pending {
public:
    enum class Direction : bool { upload, download };

    HostCopy(const Source& device, const Source& host, Direction direction)
        : host_(host.origin), monitor_(context_of(device.storage()).monitor()) {
        driver::check_not_forked();
        driver::Context& context = context_of(device.storage());
        const weft_clhpp::Buffer buffer(static_cast<cl_mem>(device.storage().handle), true);
        const std::size_t offset = static_cast<std::size_t>(device.layout.offset()) * size_of(device.type);
        const std::size_t bytes = static_cast<std::size_t>(device.layout.dense_size()) * size_of(device.type);
        context.enqueue("a copy", [&] {
            return direction == Direction::upload
                       ? context.queue().enqueueWriteBuffer(buffer, CL_FALSE, offset, bytes, host.host_address(),
                                                            nullptr, &event_)
                       : context.queue().enqueueReadBuffer(buffer, CL_FALSE, offset, bytes, host.host_address(),
                                                           nullptr, &event_);
        });
    }

    HostCopy(const HostCopy&) = delete;
    HostCopy& operator=(const HostCopy&) = delete;

    ~HostCopy() override { // NOLINT(bugprone-exception-escape): the driver has the function, as it had the others
        if (!driver::is_forked)
            event_.wait();
    }

    void wait() override {
        driver::check_not_forked();
        monitor_->wait("a copy, or the work before it,", [&] { return event_.wait(); });
    }

    static Event start(const Source& device, const Source& host, Direction direction) {
        if (device.layout.dense_size() == 0)
            return {};
        if (current_observer == nullptr)
            return Event(std::make_unique<HostCopy>(device, host, direction));
        if (WorkKeeper* const recorder = current_recorder()) {
            recorder->use(device.origin, false);
            recorder->use(host.origin, direction == Direction::download);
        }
        const std::string label =
            text(direction == Direction::upload ? "upload of " : "download of ", name_of(host.type), " ", host.shape());
        current_observer->perform(make_recycled<const Repeatable>(device, host, direction), label.c_str());
        return {};
    }

private:
    class Repeatable final : public Action {
    public:
        Repeatable(Source device, Source host, Direction direction)
            : Action(Kind::copy, &driver::Context::finish_all), device_(std::move(device)), host_(std::move(host)),
              direction_(direction) {}

        void run() const override { event_ = start(device_, host_, direction_); }
        void submit() const override { event_.wait(); }

    private:
        Source device_;
        Source host_;
        Direction direction_;
        mutable Event event_;
    };

    std::shared_ptr<const Origin> host_;
    std::shared_ptr<driver::Monitor> monitor_;
    weft_clhpp::Event event_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
