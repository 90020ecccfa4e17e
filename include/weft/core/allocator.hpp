#pragma once

// Lets a program provide the host memory of tensors, scratch and the weights of models.

#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft {

/// A source of host memory. Any thread that uses weft may call it.
class Allocator {
public:
    /// Every request is a multiple of this, and its memory must be aligned to it.
    static constexpr std::size_t alignment = 64;

    /// Null if there is no room, which becomes a DeviceError.
    [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
    /// `bytes` is the size that was asked for.
    virtual void deallocate(void* buffer, std::size_t bytes) noexcept = 0;

protected:
    WEFT_TAGGED Allocator() = default;
    WEFT_TAGGED ~Allocator() = default;
};

} // namespace weft

namespace weft::detail {

[[gnu::visibility("default")]] inline constinit std::atomic<Allocator*> user_allocator{nullptr};

inline namespace WEFT_ABI {

/// The size of the request for a buffer of `bytes`.
constexpr std::size_t whole_granules(std::size_t bytes) {
    constexpr std::size_t granule = Allocator::alignment;
    return bytes == 0 ? granule : (bytes + granule - 1) / granule * granule;
}

/// `bytes` comes from `whole_granules`.
WEFT_PLANNING inline void* allocate_from(Allocator& allocator, std::size_t bytes) {
    void* const buffer = allocator.allocate(bytes);
    if (buffer == nullptr)
        fail<DeviceError>("allocate: the allocator has no room for ", bytes, " bytes");
    if (reinterpret_cast<std::uintptr_t>(buffer) % Allocator::alignment != 0) {
        allocator.deallocate(buffer, bytes);
        fail<ValueError>("allocate: the allocator gave memory that is not aligned to ", Allocator::alignment, " bytes");
    }
    counters.allocations.fetch_add(1, std::memory_order_relaxed);
    counters.bytes_allocated.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
    return buffer;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// From now on, all threads take host memory from `allocator`, or from weft's own pool if it is null. Returns the
/// previous one. Memory goes back to where it came from, so an allocator must outlive all that it has given.
inline Allocator* set_allocator(Allocator* allocator) noexcept {
    return detail::user_allocator.exchange(allocator);
}

} // namespace WEFT_ABI
} // namespace weft
