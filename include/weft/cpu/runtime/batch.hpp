#pragma once

// The tasks of one parallel loop, and how threads share them, whoever owns those threads.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>

#include <atomic>
#include <cfenv>
#include <cstdint>
#include <exception>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The cache line through which one slot gets its tasks.
struct alignas(64) Seat {
    std::atomic<std::int64_t> taken{0}; ///< of the tasks of its range
    std::atomic<int> state{0};          ///< for the pool
};

/// Tasks 0 to `count - 1`, for `slots` threads. The first `ranges` slots each have a seat and a range of the tasks.
struct Batch {
    using Task = void (*)(const void* context, std::int64_t task, int slot);

    Task task;
    const void* context;
    std::int64_t count;
    int slots;
    int ranges = 0;
    Seat* seats = nullptr;
    std::fenv_t environment{}; ///< the caller's: its rounding mode, its treatment of denormals and its traps
    std::atomic<bool> has_failed{false};
    std::exception_ptr error = nullptr;

    /// Each slot starts with its own range, whose data the statement before may have left in its cache, and then helps
    /// with the others. Slot 0 does so even if there is one task for each, since a thread may never come.
    WEFT_PLANNING void work(int slot) noexcept {
        const std::exception_ptr failure = failure_of([&] {
            for (int turn = 0; turn < (slot == 0 || count > slots ? ranges : 1); ++turn) {
                const std::int64_t range = (slot + turn) % ranges;
                const std::int64_t first = count * range / ranges;
                const std::int64_t size = count * (range + 1) / ranges - first;
                std::atomic<std::int64_t>& taken = seats[range].taken;
                while (taken.load(std::memory_order_relaxed) < size && !has_failed.load(std::memory_order_relaxed)) {
                    if (const std::int64_t next = taken.fetch_add(1, std::memory_order_relaxed); next < size)
                        task(context, first + next, slot);
                }
            }
        });
        if (failure && !has_failed.exchange(true))
            error = failure;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
