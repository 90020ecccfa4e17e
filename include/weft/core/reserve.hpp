#pragma once

// Buffers that a recording or a model keeps from one run to the next, so that a run takes no lock on the pool.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/recycling.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

namespace weft::detail {

/// The Reserve that serves this thread, or null.
[[gnu::visibility("default")]] inline constinit WEFT_THREAD_LOCAL void* current_reserve = nullptr;

inline namespace WEFT_ABI {

/// One thread uses it at a time. A buffer may come back from any thread, and after the reserve has gone.
class Reserve {
public:
    class Loan {
    public:
        Pool::Block block{};

        void give_back() noexcept { leave(State::idle, State::abandoned); }

    private:
        friend Reserve;
        enum class State : std::uint8_t { idle, lent, abandoned };

        /// Whichever of the borrower and the reserve leaves last returns the buffer to the pool.
        WEFT_PLANNING void leave(State left, State other_has_left) noexcept {
            if (state_.exchange(left, std::memory_order_acq_rel) != other_has_left)
                return;
            if (block.buffer != nullptr)
                pool_->give_back(block.buffer, block.bytes);
            recycle_block(this, sizeof(Loan));
        }

        std::atomic<State> state_{State::idle};
        Pool* pool_ = nullptr;
        int idle_runs_ = 0;
    };

    Reserve() = default;
    Reserve(const Reserve&) = delete;
    Reserve& operator=(const Reserve&) = delete;
    ~Reserve() { end_run(0); }

    /// The idle buffer that fits best, or else one from the pool. A result that is kept wastes half of it at most.
    WEFT_PLANNING Loan& take(Pool& pool, std::size_t bytes) {
        Loan* best = nullptr;
        for (Loan* const loan : loans_) {
            const std::size_t size = loan->block.bytes;
            if (size != 0 && size >= bytes && size / 2 <= bytes + Pool::granule &&
                (best == nullptr || size < best->block.bytes) &&
                loan->state_.load(std::memory_order_acquire) == Loan::State::idle)
                best = loan;
        }
        if (best == nullptr) {
            loans_.make_room();
            best = loans_.push_back(new (take_block(sizeof(Loan))) Loan);
            best->pool_ = &pool;
            best->block = pool.take(bytes);
        }
        best->idle_runs_ = 0;
        best->state_.store(Loan::State::lent, std::memory_order_relaxed);
        return *best;
    }

    /// Lets go of the buffers that none of the last `runs` runs has taken.
    WEFT_PLANNING void end_run(int runs) noexcept {
        std::size_t kept = 0;
        for (Loan* const loan : loans_) {
            if (loan->idle_runs_++ < runs)
                loans_[kept++] = loan;
            else
                loan->leave(Loan::State::abandoned, Loan::State::idle);
        }
        loans_.truncate(kept);
    }

    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const Loan* const loan : loans_)
            total += loan->block.bytes;
        return total;
    }

private:
    List<Loan*> loans_;
};

/// While it lives, this thread's host buffers come from a reserve, or from the pool if that is null.
class ReserveScope {
public:
    explicit ReserveScope(Reserve* reserve) : outer_(current_reserve) { current_reserve = reserve; }
    ReserveScope(const ReserveScope&) = delete;
    ReserveScope& operator=(const ReserveScope&) = delete;
    ~ReserveScope() { current_reserve = outer_; }

private:
    void* outer_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
