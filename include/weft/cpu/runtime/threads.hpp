#pragma once

// How many threads a piece of work gets. Defining WEFT_NO_THREADS keeps all work on the calling thread.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#if !defined(WEFT_NO_THREADS)
#include <weft/core/platform/cores.hpp>
#include <weft/cpu/runtime/executor.hpp>
#include <weft/cpu/runtime/thread_pool.hpp>
#endif

#include <atomic>
#include <cstdlib>

namespace weft::detail {

inline constexpr int max_threads = 1024;

/// 0 until it is set or first read.
[[gnu::visibility("default")]] inline constinit std::atomic<int> thread_limit{0};

} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Sets the most threads that one CPU statement may use, the caller included. Results do not depend on it.
/// Throws ValueError unless it is from 1 to 1024.
inline void set_num_threads(int count) {
    if (count < 1 || count > detail::max_threads)
        detail::fail<ValueError>("set_num_threads: the count must be from 1 to ", detail::max_threads, ", not ", count);
    detail::thread_limit = count;
}

/// The most threads that one CPU statement may use: those of this thread's ExecutorScope, or else what
/// `set_num_threads` set, or else `WEFT_NUM_THREADS`, or else the number of cores that the process may use, within the
/// CPU quota of its container.
[[nodiscard]] WEFT_PLANNING inline int num_threads() {
#if defined(WEFT_NO_THREADS)
    return 1;
#else
    if (const detail::AnyExecutor* const executor = detail::current_executor)
        return executor->threads < detail::max_threads ? executor->threads : detail::max_threads;
    int count = detail::thread_limit;
    if (count != 0)
        return count;
    const char* setting = std::getenv("WEFT_NUM_THREADS");
    const bool is_set = setting != nullptr && *setting != '\0';
    char* end = nullptr;
    const long wanted = is_set ? std::strtol(setting, &end, 10) : detail::usable_cores();
    if (is_set && (*end != '\0' || wanted < 1 || wanted > detail::max_threads))
        detail::fail<ValueError>("WEFT_NUM_THREADS: must be a number from 1 to ", detail::max_threads, ", not \"",
                                 setting, "\"");
    count = wanted < 1 ? 1 : wanted > detail::max_threads ? detail::max_threads : static_cast<int>(wanted);
    int unset = 0;
    return detail::thread_limit.compare_exchange_strong(unset, count) ? count : unset;
#endif
}

} // namespace WEFT_ABI
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The bytes of loads and stores that pay for one more thread: a few microseconds of work in cache. Arithmetic counts
/// as the bytes that take as long.
inline constexpr Index bytes_per_thread = Index{256} << 10U;

/// The threads worth using for `elements` that each move `bytes`, in work that has `pieces` parts at most.
WEFT_INLINE int threads_for(Index elements, Index bytes, Index pieces) {
    Index worth = elements / divide_up(bytes_per_thread, bytes);
    worth = worth < pieces ? worth : pieces;
    if (worth < 2)
        return 1;
    const int limit = num_threads();
    return worth < limit ? static_cast<int>(worth) : limit;
}

/// The threads worth using for so many multiply-adds of whole registers.
inline int threads_for_steps(double steps) {
    constexpr double steps_per_thread = 8000;
    return steps < 2 * steps_per_thread ? 1
                                        : static_cast<int>(local::min<double>(steps / steps_per_thread, num_threads()));
}

#if !defined(WEFT_NO_THREADS)
/// Runs the tasks with the caller's floating-point environment, and rethrows the first exception.
WEFT_PLANNING inline void run_in_parallel(Batch&& batch) {
    static_assert(max_threads <= ThreadPool::most_threads);
    std::fegetenv(&batch.environment);
    current_executor != nullptr ? run_on(*current_executor, batch) : ThreadPool::instance().run(batch);
    if (batch.error)
        std::rethrow_exception(batch.error);
}
#endif

/// Calls `body(task, slot)` for each task. Tasks that run at the same time have different slots, below `threads`.
template <class Body>
void parallel_for(Index tasks, [[maybe_unused]] int threads, const Body& body) {
#if !defined(WEFT_NO_THREADS)
    if (threads > 1) {
        const Batch::Task call = [](const void* context, Index task, int slot) {
            (*static_cast<const Body*>(context))(task, slot);
        };
        run_in_parallel({call, &body, tasks, threads});
        return;
    }
#endif
    for (Index task = 0; task < tasks; ++task)
        body(task, 0);
}

/// Part `part` of `parts` nearly equal parts of [0, total).
constexpr Interval share_of(Index total, Index part, Index parts) {
    const auto start = [&](Index number) {
        return total / parts * number + (number < total % parts ? number : total % parts);
    };
    return {start(part), start(part + 1)};
}

} // namespace WEFT_ABI
} // namespace weft::detail
