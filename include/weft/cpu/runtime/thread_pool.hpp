#pragma once

#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/thread.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/runtime/batch.hpp>

#include <array>
#include <atomic>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace weft::detail {

/// The process has one pool, which the first file to need it makes.
[[gnu::visibility("default")]] inline constinit void* shared_thread_pool = nullptr;
[[gnu::visibility("default")]] inline constinit OnceFlag has_thread_pool;

inline namespace WEFT_ABI {

/// The process's worker threads, started when first needed. They serve one caller at a time, and a caller that finds
/// them busy does its own work, so calls from many threads neither wait for each other nor multiply the threads.
///
/// Worker `n` always has slot `n`, so a statement finds the data of the one before in the same core's cache. Work is
/// handed over through each worker's own seat, and a lock is taken only to sleep and to wake.
class ThreadPool {
public:
    static constexpr int most_threads = 1024;

    /// The pool is never destroyed, so work may be done during exit. A forked child has no workers, and starts anew.
    [[gnu::noinline]] static ThreadPool& instance() {
        call_once(has_thread_pool, [] {
            static constinit ThreadPool pool;
            shared_thread_pool = &pool;
            on_fork(nullptr, nullptr, [] { pool.forget_workers(); });
        });
        return *static_cast<ThreadPool*>(shared_thread_pool);
    }

    /// Runs a batch on the caller and on workers.
    WEFT_PLANNING void run(Batch& batch) noexcept {
        if (is_busy_.exchange(true, std::memory_order_acquire)) {
            Seat only;
            batch.seats = &only;
            batch.ranges = 1;
            return batch.work(0);
        }
        // Where the system has no more threads to give, fewer do the work.
        while (workers_ < batch.slots - 1 && start_worker(workers_ + 1))
            ++workers_;
        batch.seats = seats_.data();
        batch.ranges = batch.slots < workers_ + 1 ? batch.slots : workers_ + 1;
        offer(batch);
        batch.work(0);
        for (int slot = 1; slot < batch.ranges; ++slot)
            withdraw(seats_[static_cast<std::size_t>(slot)].state);
        is_busy_.store(false, std::memory_order_release);
    }

    /// Frees the blocks that the workers keep, unless they are at work.
    WEFT_PLANNING void release_blocks() noexcept {
        if (is_busy_.exchange(true, std::memory_order_acquire))
            return;
        for (std::size_t slot = 1; slot <= static_cast<std::size_t>(workers_); ++slot)
            release_spare_blocks(beds_[slot].blocks);
        is_busy_.store(false, std::memory_order_release);
    }

private:
    /// The states of a seat. A worker that has not come by the time that the tasks are done is not waited for.
    enum : int { idle, offered, working, awaited };

    struct Bed {
        ThreadPool* pool = nullptr;
        std::atomic<SpareBlocks*> blocks{nullptr}; ///< which the worker touches only while it works
        bool is_taken = false;
        ConditionVariable woken{};
    };

    /// Waking a sleeping thread takes longer than many statements, so every wait first spins for some hundred
    /// microseconds. It yields now and then, in case the thread that it waits for has no core.
    template <class Condition>
    static bool spin_until(const Condition& condition) {
        for (int turn = 1; turn <= 128 * 64; ++turn) {
            if (condition())
                return true;
            if (turn % 128 == 0)
                yield_core();
#if defined(__x86_64__) || defined(__i386__)
            __builtin_ia32_pause();
#endif
        }
        return false;
    }

    void forget_workers() {
        for (std::size_t slot = 0; slot <= static_cast<std::size_t>(workers_) + 1 && slot < most_threads; ++slot) {
            new (&seats_[slot]) Seat;
            new (&beds_[slot]) Bed;
        }
        new (&mutex_) Mutex;
        new (&finished_) ConditionVariable;
        workers_ = 0;
        sleepers_ = 0;
        is_busy_ = false;
    }

    bool start_worker(int slot) {
        Bed& bed = beds_[static_cast<std::size_t>(slot)];
        bed.pool = this;
        return start_background_thread<&enter>(&bed);
    }

    static void enter(void* bed) { static_cast<Bed*>(bed)->pool->serve(*static_cast<Bed*>(bed)); }

    void offer(Batch& batch) {
        const std::size_t slots = static_cast<std::size_t>(batch.ranges);
        batch_ = &batch;
        for (std::size_t slot = 0; slot < slots; ++slot)
            seats_[slot].taken.store(0, std::memory_order_relaxed);
        for (std::size_t slot = 1; slot < slots; ++slot)
            seats_[slot].state.store(offered, std::memory_order_release);
        // Changing the count, if only by 0, orders this with a worker that is about to sleep.
        if (sleepers_.fetch_add(0) == 0)
            return;
        const Lock lock(mutex_);
        for (std::size_t slot = 1; slot < slots; ++slot) {
            if (std::exchange(beds_[slot].is_taken, false))
                beds_[slot].woken.notify_one();
        }
    }

    void withdraw(std::atomic<int>& state) {
        int seen = state.load(std::memory_order_acquire);
        if (seen == idle || (seen == offered && state.compare_exchange_strong(seen, idle)) ||
            spin_until([&] { return state.load(std::memory_order_acquire) == idle; }))
            return;
        const Lock lock(mutex_);
        for (seen = working, state.compare_exchange_strong(seen, awaited); state != idle;)
            finished_.wait(mutex_);
    }

    void sleep(Bed& bed, const std::atomic<int>& state) {
        const Lock lock(mutex_);
        ++sleepers_;
        for (bed.is_taken = state != offered; bed.is_taken;)
            bed.woken.wait(mutex_);
        --sleepers_;
    }

    [[noreturn]] WEFT_PLANNING void serve(Bed& bed) {
        const int slot = static_cast<int>(&bed - beds_.data());
        SpareBlocks blocks = no_spare_blocks();
        bed.blocks = spare_blocks = &blocks;
        for (std::atomic<int>& state = seats_[static_cast<std::size_t>(slot)].state;;) {
            if (!spin_until([&] { return state.load(std::memory_order_relaxed) == offered; }))
                sleep(bed, state);
            if (int seen = offered; !state.compare_exchange_strong(seen, working))
                continue;
            std::fesetenv(&batch_->environment);
            batch_->work(slot);
            if (state.exchange(idle) == awaited) {
                const Lock lock(mutex_);
                finished_.notify_one();
            }
        }
    }

    std::array<Seat, most_threads> seats_{};
    std::array<Bed, most_threads> beds_{};
    Batch* batch_ = nullptr;
    alignas(64) std::atomic<bool> is_busy_{false};
    std::atomic<int> sleepers_{0};
    int workers_ = 0;
    Mutex mutex_;
    ConditionVariable finished_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
