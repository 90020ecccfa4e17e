#pragma once

// Lets statements run on the threads of the caller's own pool.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/cpu/runtime/batch.hpp>

#include <array>
#include <cfenv>
#include <concepts>
#include <cstddef>
#include <utility>

namespace weft {

/// What an executor is asked to call, once with each number below the count. It throws nothing.
struct ParallelWork {
    void (*function)(void* batch, int part);
    void* batch;

    WEFT_TAGGED void operator()(int part) const { function(batch, part); }
};

/// A pool of threads. `threads()` is how many parts it can run at once. `run(count, work)` calls `work(part)` once for
/// each part from 0 to `count - 1`, in any order and on any threads, and returns when all the calls have.
template <class E>
concept Executor = requires(E& executor, int count, const ParallelWork& work) {
    { executor.threads() } -> std::convertible_to<int>;
    executor.run(count, work);
};

} // namespace weft

namespace weft::detail {

struct AnyExecutor {
    void* executor;
    void (*run)(void* executor, int count, const ParallelWork& work);
    int threads;
};

/// That of this thread's innermost ExecutorScope, or null.
[[gnu::visibility("default")]] inline constinit thread_local const AnyExecutor* current_executor = nullptr;

inline namespace WEFT_ABI {

/// The executor's threads get their own floating-point environment back.
WEFT_PLANNING inline void run_on(const AnyExecutor& executor, Batch& batch) {
    std::array<Seat, 64> seats;
    batch.seats = seats.data();
    batch.ranges = batch.slots < static_cast<int>(seats.size()) ? batch.slots : static_cast<int>(seats.size());
    const auto take_part = [](void* shared, int part) {
        std::fenv_t own;
        std::fegetenv(&own);
        std::fesetenv(&static_cast<Batch*>(shared)->environment);
        static_cast<Batch*>(shared)->work(part);
        std::fesetenv(&own);
    };
    executor.run(executor.executor, batch.slots, {take_part, &batch});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// While it lives, the CPU statements of this thread, and the models that it runs, use an executor in place of weft's
/// own workers. Scopes nest. Results do not depend on it.
class ExecutorScope {
public:
    /// The executor must outlive the scope. Throws ValueError unless it has at least one thread.
    template <Executor E>
    WEFT_TAGGED explicit ExecutorScope(E& executor)
        : own_{const_cast<void*>(static_cast<const void*>(&executor)),
               [](void* erased, int count, const ParallelWork& work) { static_cast<E*>(erased)->run(count, work); },
               static_cast<int>(executor.threads())} {
        if (own_.threads < 1)
            detail::fail<ValueError>("ExecutorScope: an executor needs at least one thread, not ", own_.threads);
        outer_ = std::exchange(detail::current_executor, &own_);
    }

    ExecutorScope(const ExecutorScope&) = delete;
    ExecutorScope& operator=(const ExecutorScope&) = delete;
    WEFT_TAGGED ~ExecutorScope() { detail::current_executor = outer_; }

private:
    detail::AnyExecutor own_;
    const detail::AnyExecutor* outer_ = nullptr;
};

} // namespace WEFT_ISA
} // namespace weft
