#pragma once

#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/mutex.hpp>
#include <weft/core/resident.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// Keeps freed buffers for the next request of that size, so that repeated statements allocate nothing.
/// Idle memory is bounded by twice the most that was ever in use at once plus 64 MiB, and by a fixed ceiling.
/// Pools are never destroyed, so a tensor may outlive `main`.
class Pool {
public:
    /// Every buffer is a whole number of these, and aligned to it.
    static constexpr std::size_t granule = 64;

    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    struct Block {
        void* buffer;
        std::size_t bytes;
    };

    /// Memory that is taken in the middle of a statement and kept must be new, or the statement would miss the idle
    /// buffer when it is repeated.
    enum class Lifetime : std::uint8_t { passing, lasting };

    /// A buffer of at least `bytes`. Throws DeviceError when memory runs out.
    WEFT_PLANNING Block take(std::size_t bytes, Lifetime lifetime = Lifetime::passing) {
        bytes = bytes == 0 ? granule : (bytes + granule - 1) / granule * granule;
        if (const Block idle = lifetime == Lifetime::passing ? take_idle(bytes) : Block{}; idle.buffer != nullptr)
            return idle;
        // Not under the lock: it is slow, and may call a user's new-handler, which may well release this pool.
        void* const buffer = allocate_counted(bytes);
        const Lock lock(mutex_);
        return lend({buffer, bytes});
    }

    WEFT_PLANNING void give_back(void* buffer, std::size_t bytes) noexcept {
        const Lock lock(mutex_);
        live_bytes_ -= bytes;
        const std::uint64_t earned = 2 * peak_bytes_ + (std::uint64_t{64} << 20U);
        const std::uint64_t limit = earned < ceiling_ ? earned : ceiling_;
        if (bytes > limit) {
            deallocate(buffer, bytes);
            return;
        }
        while (idle_count_ == idle_.size() || idle_bytes_ + bytes > limit)
            free_oldest();
        idle_[idle_count_++] = {buffer, bytes};
        idle_bytes_ += bytes;
    }

    /// Frees every idle buffer.
    void release() noexcept {
        const Lock lock(mutex_);
        while (idle_count_ > 0)
            free_oldest();
        peak_bytes_ = live_bytes_;
    }

    /// Held across `fork`, so that the child does not inherit it locked by a thread that it lacks.
    Mutex& mutex() { return mutex_; }

protected:
    explicit Pool(std::uint64_t ceiling) : ceiling_(ceiling) {}
    ~Pool() = default;

    /// Returns null when memory has run out.
    virtual void* allocate(std::size_t bytes) = 0;
    virtual void deallocate(void* buffer, std::size_t bytes) noexcept = 0;

private:
    /// The idle buffer that fits best, or a null one.
    Block take_idle(std::size_t bytes) {
        const Lock lock(mutex_);
        // A large request may take a slightly larger buffer, so that frames of changing sizes share theirs.
        std::size_t most = bytes + (bytes >= (std::size_t{1} << 20U) ? bytes / 4 : 0);
        std::size_t best = idle_count_;
        for (std::size_t i = idle_count_; most >= bytes && i-- > 0;) {
            if (idle_[i].bytes >= bytes && idle_[i].bytes <= most) {
                best = i;
                most = idle_[i].bytes - 1;
            }
        }
        return best < idle_count_ ? lend(remove(best)) : Block{};
    }

    Block lend(Block block) noexcept {
        live_bytes_ += block.bytes;
        peak_bytes_ = live_bytes_ > peak_bytes_ ? live_bytes_ : peak_bytes_;
        return block;
    }

    WEFT_PLANNING void* allocate_counted(std::size_t bytes) {
        void* buffer = allocate(bytes);
        if (buffer == nullptr) {
            release();
            buffer = allocate(bytes);
        }
        if (buffer == nullptr)
            fail<DeviceError>("allocate: out of memory for ", bytes, " bytes");
        counters.allocations.fetch_add(1, std::memory_order_relaxed);
        counters.bytes_allocated.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
        return buffer;
    }

    Block remove(std::size_t position) noexcept {
        const Block removed = idle_[position];
        for (--idle_count_; position < idle_count_; ++position)
            idle_[position] = idle_[position + 1];
        idle_bytes_ -= removed.bytes;
        return removed;
    }

    void free_oldest() noexcept {
        const Block oldest = remove(0);
        deallocate(oldest.buffer, oldest.bytes);
    }

    Mutex mutex_;
    std::array<Block, 4096> idle_{}; // oldest first
    std::size_t idle_count_ = 0;
    std::uint64_t idle_bytes_ = 0;
    std::uint64_t live_bytes_ = 0;
    std::uint64_t peak_bytes_ = 0;
    std::uint64_t ceiling_;
};

} // namespace weft::detail
