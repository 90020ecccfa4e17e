#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#if __has_include(<pthread.h>)
#include <pthread.h>
#endif

namespace weft::detail {

/// The process's worker threads, started when first needed. They serve one caller at a time, and a caller that finds
/// them busy does its own work, so calls from many threads neither wait for each other nor multiply the threads.
class ThreadPool {
public:
    using Task = void (*)(const void* context, std::int64_t task, int slot);

    /// The pool is never destroyed, so work may be done during exit. A forked child has no workers, and starts anew.
    [[gnu::visibility("default")]] static ThreadPool& instance() {
        static ThreadPool* pool = [] {
#if __has_include(<pthread.h>)
            pthread_atfork(nullptr, nullptr, [] { new (&instance()) ThreadPool; });
#endif
            return new ThreadPool;
        }();
        return *pool;
    }

    /// Runs tasks 0 to `count - 1` on the caller and up to `threads - 1` workers, and rethrows the first exception.
    /// Tasks that run at the same time get different slots, from 0 to `threads - 1`.
    void run(std::int64_t count, int threads, Task task, const void* context) {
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
        std::atomic<int> helpers{0};
        std::atomic<std::int64_t> next{0};
        std::exception_ptr error = nullptr;
    };

    /// Waking a sleeping thread takes longer than many statements, so every wait spins for some tens of microseconds.
    template <class Condition>
    static void spin_until(const Condition& condition) {
        for (int turn = 0; turn < 100 && !condition(); ++turn)
            std::this_thread::yield();
    }

    bool publish(Batch& batch) {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (batch_ != nullptr)
            return false;
        try {
            for (; workers_ < batch.slots - 1; ++workers_)
                std::thread([this] { serve(); }).detach();
        } catch (const std::system_error&) {
            batch.slots = workers_ + 1; // the system has no more threads to give
        }
        batch_ = &batch;
        ++generation_;
        for (int helper = 1; helper < batch.slots; ++helper)
            published_.notify_one();
        return true;
    }

    void retire(Batch& batch) {
        spin_until([&] { return batch.helpers == 0; });
        std::unique_lock<std::mutex> lock(mutex_);
        batch_ = nullptr;
        finished_.wait(lock, [&] { return batch.helpers == 0; });
    }

    void work(Batch& batch, int slot) noexcept {
        try {
            for (std::int64_t task = batch.next++; task < batch.count; task = batch.next++)
                batch.task(batch.context, task, slot);
        } catch (...) {
            batch.next = batch.count;
            const std::lock_guard<std::mutex> lock(mutex_);
            if (!batch.error)
                batch.error = std::current_exception();
        }
    }

    [[noreturn]] void serve() {
        for (std::uint64_t seen = 0;;) {
            spin_until([&] { return generation_ != seen; });
            std::unique_lock<std::mutex> lock(mutex_);
            published_.wait(lock, [&] { return generation_ != seen; });
            seen = generation_;
            if (batch_ == nullptr || batch_->slots_taken == batch_->slots)
                continue;
            Batch& batch = *batch_;
            const int slot = batch.slots_taken++;
            ++batch.helpers;
            lock.unlock();
            work(batch, slot);
            lock.lock();
            if (--batch.helpers == 0)
                finished_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable published_;
    std::condition_variable finished_;
    std::atomic<std::uint64_t> generation_{0};
    Batch* batch_ = nullptr;
    int workers_ = 0;
};

} // namespace weft::detail
