#pragma once

#include <weft/core/allocator.hpp>
#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/resident.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Keeps freed buffers for the next request of that size, so that repeated statements allocate nothing.
/// Idle memory is bounded by twice the most that was ever in use at once plus 64 MiB, and by a fixed ceiling.
/// Pools are never destroyed, so a tensor may outlive `main`.
class Pool {
public:
    /// Every buffer is a whole number of these, and aligned to it.
    static constexpr std::size_t granule = Allocator::alignment;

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
        bytes = whole_granules(bytes);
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
            deallocate_(self_, buffer, bytes);
            return;
        }
        while (idle_count_ == most_idle || idle_bytes_ + bytes > limit)
            free_oldest();
        insert({buffer, bytes});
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
    /// The derived class has `allocate(bytes)`, which returns null when memory has run out, and
    /// `deallocate(buffer, bytes)`. They are not virtual: files with other flags share a pool under another type's
    /// name, which UndefinedBehaviorSanitizer reports for a polymorphic class.
    template <class Derived>
    Pool(Derived* self, std::uint64_t ceiling)
        : self_(self),
          allocate_([](void* pool, std::size_t bytes) { return static_cast<Derived*>(pool)->allocate(bytes); }),
          deallocate_([](void* pool, void* buffer, std::size_t bytes) noexcept {
              static_cast<Derived*>(pool)->deallocate(buffer, bytes);
          }),
          ceiling_(ceiling) {}
    ~Pool() = default;

private:
    /// A position in `entries_`. Entry 0 holds no buffer: it ends every list, and its own links are the ends of the
    /// list by age.
    using Link = std::uint16_t;

    struct Links {
        Link older;
        Link newer;
    };

    /// An idle buffer is in two lists, so that finding one by size and evicting the oldest both take constant time.
    struct Entry {
        Block block;
        Links by_age;
        Links by_size;
    };

    static constexpr std::size_t most_idle = 4096;
    static constexpr std::size_t large_bytes = std::size_t{1} << 20U;

    /// Each small size has a list of its own, and the large sizes share one.
    Link& newest_of_size(std::size_t bytes) { return newest_by_size_[bytes < large_bytes ? bytes / granule : 0]; }

    /// The idle buffer that fits best, or a null one.
    Block take_idle(std::size_t bytes) {
        const Lock lock(mutex_);
        // A large request may take a slightly larger buffer, so that frames of changing sizes share theirs.
        std::size_t most = bytes + (bytes >= large_bytes ? bytes / 4 : 0);
        Link best = 0;
        for (Link at = newest_of_size(bytes); most >= bytes && at != 0; at = entries_[at].by_size.older) {
            const std::size_t size = entries_[at].block.bytes;
            if (size >= bytes && size <= most) {
                best = at;
                most = size - 1;
            }
        }
        return best != 0 ? lend(remove(best)) : Block{};
    }

    Block lend(Block block) noexcept {
        live_bytes_ += block.bytes;
        peak_bytes_ = live_bytes_ > peak_bytes_ ? live_bytes_ : peak_bytes_;
        return block;
    }

    WEFT_PLANNING void* allocate_counted(std::size_t bytes) {
        void* buffer = allocate_(self_, bytes);
        if (buffer == nullptr) {
            release();
            buffer = allocate_(self_, bytes);
        }
        if (buffer == nullptr)
            fail<DeviceError>("allocate: out of memory for ", bytes, " bytes");
        counters.allocations.fetch_add(1, std::memory_order_relaxed);
        counters.bytes_allocated.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
        return buffer;
    }

    void insert(Block block) noexcept {
        // With no vacant entry, all up to `idle_count_` are taken.
        const Link at = vacant_ != 0 ? vacant_ : static_cast<Link>(idle_count_ + 1);
        vacant_ = entries_[at].by_age.older;
        Link& newest = entries_[0].by_age.older;
        Link& newest_alike = newest_of_size(block.bytes);
        entries_[at] = {block, {newest, 0}, {newest_alike, 0}};
        entries_[newest].by_age.newer = entries_[newest_alike].by_size.newer = at;
        newest = newest_alike = at;
        ++idle_count_;
        idle_bytes_ += block.bytes;
    }

    Block remove(Link at) noexcept {
        const auto [block, by_age, by_size] = entries_[at];
        entries_[by_age.older].by_age.newer = by_age.newer;
        entries_[by_age.newer].by_age.older = by_age.older;
        entries_[by_size.older].by_size.newer = by_size.newer;
        (by_size.newer != 0 ? entries_[by_size.newer].by_size.older : newest_of_size(block.bytes)) = by_size.older;
        entries_[at].by_age.older = vacant_;
        vacant_ = at;
        --idle_count_;
        idle_bytes_ -= block.bytes;
        return block;
    }

    void free_oldest() noexcept {
        const Block oldest = remove(entries_[0].by_age.newer);
        deallocate_(self_, oldest.buffer, oldest.bytes);
    }

    void* self_;
    void* (*allocate_)(void* pool, std::size_t bytes);
    void (*deallocate_)(void* pool, void* buffer, std::size_t bytes) noexcept;
    Mutex mutex_;
    std::array<Entry, most_idle + 1> entries_{};
    std::array<Link, large_bytes / granule> newest_by_size_{};
    Link vacant_ = 0; // a list, through `by_age.older`, of the entries that have been emptied
    std::size_t idle_count_ = 0;
    std::uint64_t idle_bytes_ = 0;
    std::uint64_t live_bytes_ = 0;
    std::uint64_t peak_bytes_ = 0;
    std::uint64_t ceiling_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
