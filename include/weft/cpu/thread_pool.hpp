#pragma once

#include <weft/core/config.hpp>
#include <weft/core/mutex.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <new>

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace weft::detail {

/// The number of cores that this process may run on.
inline long usable_cores() {
#if defined(CPU_COUNT)
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
        return CPU_COUNT(&cores);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

/// The process's worker threads, started when first needed. They serve one caller at a time, and a caller that finds
/// them busy does its own work, so calls from many threads neither wait for each other nor multiply the threads.
class ThreadPool {
public:
    using Task = void (*)(const void* context, std::int64_t task, int slot);

    /// The pool is never destroyed, so work may be done during exit. A forked child has no workers, and starts anew.
    [[gnu::visibility("default"), gnu::noinline]] static ThreadPool& instance() {
        static ThreadPool* const pool = [] {
            pthread_atfork(nullptr, nullptr, [] { new (&instance()) ThreadPool; });
            return new ThreadPool;
        }();
        return *pool;
    }

    /// Runs tasks 0 to `count - 1` on the caller and up to `threads - 1` workers, and rethrows the first exception.
    /// Tasks that run at the same time get different slots, from 0 to `threads - 1`.
    WEFT_PLANNING void run(std::int64_t count, int threads, Task task, const void* context) {
        Batch batch{task, context, count, threads};
        const bool shared = publish(batch);
        work(batch, 0);
        if (shared)
            retire(batch);
        if (batch.error)
            std::rethrow_exception(batch.error);
    }

private:
    struct Batch {
        Task task;
        const void* context;
        std::int64_t count;
        int slots;
        int slots_taken = 1;
        std::atomic<std::int64_t> helpers{0};
        std::atomic<std::int64_t> next{0};
        std::exception_ptr error = nullptr;
    };

    /// Waking a sleeping thread takes longer than many statements, so every wait spins for some tens of microseconds.
    static constexpr int spins = 100;

    bool start_worker() {
        pthread_t worker{};
        const auto entry = [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->serve(); };
        return pthread_create(&worker, nullptr, entry, this) == 0 && pthread_detach(worker) == 0;
    }

    bool publish(Batch& batch) {
        const Lock lock(mutex_);
        if (batch_ != nullptr)
            return false;
        // Where the system has no more threads to give, fewer do the work.
        while (workers_ < batch.slots - 1 && start_worker())
            ++workers_;
        batch_ = &batch;
        ++generation_;
        for (int helper = 1; helper < batch.slots; ++helper)
            pthread_cond_signal(&published_);
        return true;
    }

    void retire(const Batch& batch) {
        for (int turn = 0; turn < spins && batch.helpers != 0; ++turn)
            sched_yield();
        const Lock lock(mutex_);
        batch_ = nullptr;
        while (batch.helpers != 0)
            pthread_cond_wait(&finished_, &mutex_.handle);
    }

    WEFT_PLANNING void work(Batch& batch, int slot) noexcept {
        try {
            for (std::int64_t task = batch.next++; task < batch.count; task = batch.next++)
                batch.task(batch.context, task, slot);
        } catch (...) {
            batch.next = batch.count;
            const Lock lock(mutex_);
            if (!batch.error)
                batch.error = std::current_exception();
        }
    }

    [[noreturn]] WEFT_PLANNING void serve() {
        for (std::int64_t seen = 0;;) {
            for (int turn = 0; turn < spins && generation_ == seen; ++turn)
                sched_yield();
            const Lock lock(mutex_);
            while (generation_ == seen)
                pthread_cond_wait(&published_, &mutex_.handle);
            seen = generation_;
            if (batch_ == nullptr || batch_->slots_taken == batch_->slots)
                continue;
            Batch& batch = *batch_;
            const int slot = batch.slots_taken++;
            ++batch.helpers;
            mutex_.unlock();
            work(batch, slot);
            mutex_.lock();
            if (--batch.helpers == 0)
                pthread_cond_broadcast(&finished_);
        }
    }

    Mutex mutex_;
    pthread_cond_t published_ = PTHREAD_COND_INITIALIZER;
    pthread_cond_t finished_ = PTHREAD_COND_INITIALIZER;
    std::atomic<std::int64_t> generation_{0};
    Batch* batch_ = nullptr;
    int workers_ = 0;
};

} // namespace weft::detail
