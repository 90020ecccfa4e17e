#pragma once

#include <weft/core/allocator.hpp>
#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

namespace weft {
inline namespace WEFT_ISA {

/// An allocator within one piece of the program's memory. It takes the first gap that fits, and joins the gaps that
/// meet. Its records lie in the gaps, so all of the memory can be used.
class Arena final : public Allocator {
public:
    /// It leaves out the bytes before the first and after the last multiple of the alignment.
    WEFT_TAGGED explicit Arena(std::span<std::byte> memory) noexcept {
        const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(memory.data())) % alignment;
        if (memory.size() < skipped + alignment)
            return;
        start_ = memory.data() + skipped;
        capacity_ = (memory.size() - skipped) / alignment * alignment;
        gaps_ = new (start_) Gap{capacity_, nullptr};
    }

    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    WEFT_TAGGED ~Arena() = default;

    WEFT_TAGGED [[nodiscard]] void* allocate(std::size_t bytes) noexcept override {
        if (bytes > capacity_)
            return nullptr;
        bytes = detail::whole_granules(bytes);
        const detail::Lock lock(mutex_);
        Gap** link = &gaps_;
        while (*link != nullptr && (*link)->bytes < bytes)
            link = &(*link)->next;
        if (*link == nullptr)
            return nullptr;
        const Gap gap = **link;
        std::byte* const buffer = start_of(*link);
        *link = gap.bytes == bytes ? gap.next : new (buffer + bytes) Gap{gap.bytes - bytes, gap.next};
        used_ += bytes;
        const std::size_t reach = static_cast<std::size_t>(buffer - start_) + bytes;
        peak_ = reach > peak_ ? reach : peak_;
        return buffer;
    }

    WEFT_TAGGED void deallocate(void* buffer, std::size_t bytes) noexcept override {
        bytes = detail::whole_granules(bytes);
        const detail::Lock lock(mutex_);
        used_ -= bytes;
        Gap* before = nullptr;
        Gap** link = &gaps_;
        for (; *link != nullptr && start_of(*link) < static_cast<std::byte*>(buffer); link = &before->next)
            before = *link;
        *link = new (buffer) Gap{bytes, *link};
        join_next(*link);
        if (before != nullptr)
            join_next(before);
    }

    /// The bytes that it can lend in all.
    WEFT_TAGGED [[nodiscard]] std::size_t capacity() const { return capacity_; }

    /// The bytes that are lent now.
    WEFT_TAGGED [[nodiscard]] std::size_t used_bytes() const {
        const detail::Lock lock(mutex_);
        return used_;
    }

    /// The least capacity that would have served the same requests.
    WEFT_TAGGED [[nodiscard]] std::size_t peak_bytes() const {
        const detail::Lock lock(mutex_);
        return peak_;
    }

private:
    /// The gaps are a list in the order of their addresses.
    struct Gap {
        std::size_t bytes;
        Gap* next;
    };

    WEFT_TAGGED static std::byte* start_of(Gap* gap) { return reinterpret_cast<std::byte*>(gap); }

    WEFT_TAGGED static void join_next(Gap* gap) {
        if (start_of(gap) + gap->bytes == start_of(gap->next))
            *gap = {gap->bytes + gap->next->bytes, gap->next->next};
    }

    mutable detail::Mutex mutex_;
    std::byte* start_ = nullptr;
    Gap* gaps_ = nullptr;
    std::size_t capacity_ = 0;
    std::size_t used_ = 0;
    std::size_t peak_ = 0;
};

} // namespace WEFT_ISA
} // namespace weft
