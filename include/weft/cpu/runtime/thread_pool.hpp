#pragma once

#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/thread.hpp>

#include <array>
#include <atomic>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>

namespace weft::detail {

/// The process has one pool, which the first file to need it makes.
[[gnu::visibility("default")]] inline constinit void* shared_thread_pool = nullptr;
[[gnu::visibility("default")]] inline constinit OnceFlag has_thread_pool;

inline namespace WEFT_ABI {

/// The process's worker threads, started when first needed. They serve one caller at a time, and a caller that finds
/// them busy does its own work, so calls from many threads neither wait for each other nor multiply the threads.
class ThreadPool {
public:
    using Task = void (*)(const void* context, std::int64_t task, int slot);

    /// The pool is never destroyed, so work may be done during exit. A forked child has no workers, and starts anew.
    [[gnu::noinline]] static ThreadPool& instance() {
        call_once(has_thread_pool, [] {
            static constinit ThreadPool pool;
            shared_thread_pool = &pool;
            on_fork(nullptr, nullptr, [] { new (&pool) ThreadPool; });
        });
        return *static_cast<ThreadPool*>(shared_thread_pool);
    }

    /// Runs tasks 0 to `count - 1` on the caller and up to `threads - 1` workers, and rethrows the first exception.
    /// Tasks that run at the same time get different slots, from 0 to `threads - 1`. All of them run with the caller's
    /// floating-point environment: its rounding mode, its treatment of denormals and its traps.
    WEFT_PLANNING void run(std::int64_t count, int threads, Task task, const void* context) {
        Batch batch{task, context, count, threads};
        std::fegetenv(&batch.environment);
        const bool shared = publish(batch);
        work(batch, 0);
        if (shared)
            retire(batch);
        if (batch.error)
            std::rethrow_exception(batch.error);
    }

private:
    struct alignas(64) Counter {
        std::atomic<std::int64_t> value{0};
    };

    struct Batch {
        Task task;
        const void* context;
        std::int64_t count;
        int slots;
        int slots_taken = 1;
        std::fenv_t environment{};
        std::atomic<std::int64_t> helpers{0};
        std::atomic<bool> has_failed{false};
        std::exception_ptr error = nullptr;
        std::array<Counter, 8> taken{}; // of each range of the tasks
    };

    /// Waking a sleeping thread takes longer than many statements, so every wait first spins for some hundred
    /// microseconds. It yields often, in case the thread that it waits for has no core.
    template <class Condition>
    static bool spin_until(const Condition& condition) {
        for (int turn = 1; turn <= 32 * 200; ++turn) {
            if (condition())
                return true;
            if (turn % 32 == 0)
                yield_core();
#if defined(__x86_64__) || defined(__i386__)
            __builtin_ia32_pause();
#endif
        }
        return false;
    }

    /// The mutex is held only for moments, which are not worth a sleep.
    class SpinningLock {
    public:
        explicit SpinningLock(Mutex& mutex) : mutex_(&mutex) {
            if (!spin_until([&] { return mutex.try_lock(); }))
                mutex.lock();
        }
        SpinningLock(const SpinningLock&) = delete;
        SpinningLock& operator=(const SpinningLock&) = delete;
        ~SpinningLock() { mutex_->unlock(); }

    private:
        Mutex* mutex_;
    };

    bool start_worker() {
        const auto entry = [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->serve(); };
        return start_background_thread(entry, this);
    }

    bool publish(Batch& batch) {
        const SpinningLock lock(mutex_);
        if (batch_ != nullptr)
            return false;
        // Where the system has no more threads to give, fewer do the work.
        while (workers_ < batch.slots - 1 && start_worker())
            ++workers_;
        batch_ = &batch;
        ++generation_;
        for (int helper = 1; helper < batch.slots; ++helper)
            published_.notify_one();
        return true;
    }

    void retire(const Batch& batch) {
        spin_until([&] { return batch.helpers == 0; });
        const SpinningLock lock(mutex_);
        batch_ = nullptr;
        while (batch.helpers != 0)
            finished_.wait(mutex_);
    }

    /// Each slot starts with a range of its own, whose data the statement before may have left in its cache, and then
    /// helps with the others.
    WEFT_PLANNING void work(Batch& batch, int slot) noexcept {
        const std::int64_t ranges = batch.slots < std::ssize(batch.taken) ? batch.slots : std::ssize(batch.taken);
        try {
            for (std::int64_t turn = 0; turn < ranges; ++turn) {
                const std::int64_t range = (slot + turn) % ranges;
                const std::int64_t first = batch.count * range / ranges;
                const std::int64_t end = batch.count * (range + 1) / ranges;
                std::atomic<std::int64_t>& taken = batch.taken[static_cast<std::size_t>(range)].value;
                for (std::int64_t task = first + taken++; task < end && !batch.has_failed; task = first + taken++)
                    batch.task(batch.context, task, slot);
            }
        } catch (...) {
            batch.has_failed = true;
            const Lock lock(mutex_);
            if (!batch.error)
                batch.error = std::current_exception();
        }
    }

    /// Waits for a batch after the one `seen`, and takes a slot in it. Returns null if none is left.
    Batch* join(std::int64_t& seen, int& slot) {
        spin_until([&] { return generation_ != seen; });
        const SpinningLock lock(mutex_);
        while (generation_ == seen)
            published_.wait(mutex_);
        seen = generation_;
        if (batch_ == nullptr || batch_->slots_taken == batch_->slots)
            return nullptr;
        slot = batch_->slots_taken++;
        ++batch_->helpers;
        return batch_;
    }

    [[noreturn]] WEFT_PLANNING void serve() {
        for (std::int64_t seen = 0;;) {
            int slot = 0;
            Batch* const batch = join(seen, slot);
            if (batch == nullptr)
                continue;
            std::fesetenv(&batch->environment);
            work(*batch, slot);
            const SpinningLock lock(mutex_);
            if (--batch->helpers == 0)
                finished_.notify_all();
        }
    }

    Mutex mutex_;
    ConditionVariable published_;
    ConditionVariable finished_;
    std::atomic<std::int64_t> generation_{0};
    Batch* batch_ = nullptr;
    int workers_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
