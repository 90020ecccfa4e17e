#pragma once

// Device memory, and host memory that a device gives.

#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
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

/// Uninitialised, page-locked host memory from the device in use.
class LockedBuffer : public Storage {
public:
    explicit LockedBuffer(std::size_t bytes)
        : pool_(&driver::Context::current().staging().locked), block_(pool_->take(bytes)) {
        handle = driver::LockedPool::address(block_);
        is_page_locked = true;
    }

    LockedBuffer(const LockedBuffer&) = delete;
    LockedBuffer& operator=(const LockedBuffer&) = delete;

    ~LockedBuffer() {
        if (!driver::is_forked)
            pool_->give_back(block_.buffer, block_.bytes);
    }

private:
    Pool* pool_;
    Pool::Block block_;
};

/// The part of a device's buffer that holds a source, as host memory.
class MappedBuffer : public Storage {
public:
    MappedBuffer(const Source& device, cl_map_flags flags)
        : device_(std::static_pointer_cast<const Storage>(device.origin)),
          buffer_(static_cast<cl_mem>(device_->handle), true) {
        driver::Context& owner = context_of(*device_);
        owner.check_unmapped(device_->handle);
        const Interval range = footprint(device.layout);
        const Index size = static_cast<Index>(size_of(device.type));
        const std::int64_t copied = owner.device().shares_host_memory ? 0 : range.size() * size;
        owner.finish();
        owner.set_mapped(device_->handle, true);
        cl_int status = CL_SUCCESS;
        handle =
            owner.queue().enqueueMapBuffer(buffer_, CL_TRUE, flags, static_cast<std::size_t>(range.begin * size),
                                           static_cast<std::size_t>(range.size() * size), nullptr, nullptr, &status);
        if (status != CL_SUCCESS)
            owner.set_mapped(device_->handle, false);
        driver::check(status, "mapping a buffer");
        gapless_run = range.size();
        counters.bytes_transferred += flags == (CL_MAP_READ | CL_MAP_WRITE) ? 2 * copied : copied;
    }

    MappedBuffer(const MappedBuffer&) = delete;
    MappedBuffer& operator=(const MappedBuffer&) = delete;

    ~MappedBuffer() { // NOLINT(bugprone-exception-escape): the driver has the functions, as it had the others
        if (driver::is_forked) {
            buffer_() = nullptr;
            return;
        }
        driver::Context& owner = context_of(*device_);
        owner.queue().enqueueUnmapMemObject(buffer_, handle);
        owner.queue().flush();
        owner.set_mapped(device_->handle, false);
    }

private:
    std::shared_ptr<const Storage> device_;
    weft_clhpp::Buffer buffer_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
