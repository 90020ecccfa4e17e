#pragma once

// What a context keeps for large copies: page-locked memory on the host, and queues and buffers beside its own.

#include <weft/core/config.hpp>
#include <weft/core/pool.hpp>
#include <weft/opencl/runtime/clhpp.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

/// Host memory that a device reaches at the full speed of its bus. OpenCL gives it as a buffer that stays mapped.
class LockedPool final : public Pool {
public:
    /// What a block of this pool points to.
    struct Mapping {
        weft_clhpp::Buffer buffer;
        void* address = nullptr;
    };

    /// `buffers` counts those that exist.
    LockedPool(weft_clhpp::Context context, weft_clhpp::CommandQueue queue, std::atomic<std::int64_t>& buffers)
        : Pool(this, std::uint64_t{256} << 20U), context_(std::move(context)), queue_(std::move(queue)),
          buffers_(&buffers) {}

    static std::byte* address(const Block& block) {
        return static_cast<std::byte*>(static_cast<const Mapping*>(block.buffer)->address);
    }

private:
    friend Pool;

    void* allocate(std::size_t bytes) {
        cl_int status = CL_SUCCESS;
        std::unique_ptr<Mapping> mapping = std::make_unique<Mapping>();
        mapping->buffer =
            weft_clhpp::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status);
        if (status == CL_SUCCESS)
            mapping->address = queue_.enqueueMapBuffer(mapping->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                                       nullptr, nullptr, &status);
        if (status != CL_SUCCESS)
            return nullptr;
        ++*buffers_;
        return mapping.release();
    }

    void deallocate(void* block, std::size_t /*bytes*/) noexcept {
        const std::unique_ptr<Mapping> mapping(static_cast<Mapping*>(block));
        queue_.enqueueUnmapMemObject(mapping->buffer, mapping->address);
        queue_.flush();
        --*buffers_;
    }

    weft_clhpp::Context context_;
    weft_clhpp::CommandQueue queue_;
    std::atomic<std::int64_t>* buffers_;
};

/// Copies of one direction.
struct CopyLane {
    /// A device buffer through which a copy passes, so that the bus need not wait for the kernels, nor they for it.
    struct Depot {
        weft_clhpp::Buffer buffer;
        std::size_t bytes = 0;
        weft_clhpp::Event vacated;
    };

    /// Page-locked memory through which ordinary memory passes.
    struct Chunk {
        Pool::Block block{};
        weft_clhpp::Event done;
    };

    std::mutex mutex;
    weft_clhpp::CommandQueue queue;
    std::array<Depot, 3> depots;
    std::array<Chunk, 4> chunks;
    std::size_t depots_taken = 0;
};

struct Staging {
    LockedPool locked;
    CopyLane up;
    CopyLane down;

    cl_int finish() const {
        const cl_int status = up.queue.finish();
        return status != CL_SUCCESS ? status : down.queue.finish();
    }

    void release() {
        for (CopyLane* const lane : {&up, &down}) {
            const std::lock_guard<std::mutex> lock(lane->mutex);
            lane->depots = {};
            for (CopyLane::Chunk& chunk : lane->chunks) {
                if (chunk.done() != nullptr)
                    chunk.done.wait();
                if (chunk.block.buffer != nullptr)
                    locked.give_back(chunk.block.buffer, chunk.block.bytes);
                chunk = {};
            }
        }
        locked.release();
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver
