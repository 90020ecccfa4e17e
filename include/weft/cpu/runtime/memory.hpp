#pragma once

// Host memory, for tensors and scratch alike.

#include <weft/core/allocator.hpp>
#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/pages.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/reserve.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace weft::detail {

/// The process has one pool, which the first file to need it makes.
[[gnu::always_inline, gnu::visibility("default")]] inline void* shared_host_pool(void* (*make)()) {
    static void* const pool = make();
    return pool;
}

inline namespace WEFT_ABI {

class HostPool final : public Pool {
public:
    [[gnu::noinline]] static HostPool& instance() {
        return *static_cast<HostPool*>(shared_host_pool([]() -> void* { return new HostPool; }));
    }

private:
    friend Pool;

    HostPool() : Pool(this, std::uint64_t{1} << 30U) {
        const auto unlock = [] { instance().mutex().unlock(); };
        on_fork([] { instance().mutex().lock(); }, unlock, unlock);
    }

    static void* allocate(std::size_t bytes) {
        void* buffer = ::operator new(bytes, std::align_val_t{granule}, std::nothrow);
        // Huge pages spare big tensors most of their page faults and TLB misses.
        if (buffer != nullptr && bytes >= (std::size_t{4} << 20U))
            advise_huge_pages(buffer, bytes);
        return buffer;
    }

    static void deallocate(void* buffer, std::size_t /*bytes*/) noexcept {
        ::operator delete(buffer, std::align_val_t{granule});
    }
};

/// Uninitialised host memory from the user's allocator, or else from the pool. AddressSanitizer sees its exact size,
/// and sees it freed.
class HostBuffer : public Storage {
public:
    explicit HostBuffer(std::size_t bytes, Pool::Lifetime lifetime = Pool::Lifetime::passing)
        : allocator_(user_allocator.load(std::memory_order_acquire)) {
        if (allocator_ != nullptr) {
            block_ = {allocate_from(*allocator_, whole_granules(bytes)), whole_granules(bytes)};
        } else if (current_reserve != nullptr && lifetime == Pool::Lifetime::passing) {
            loan_ = &static_cast<Reserve*>(current_reserve)->take(HostPool::instance(), bytes);
            block_ = loan_->block;
        } else {
            block_ = HostPool::instance().take(bytes, lifetime);
        }
        handle = block_.buffer;
#if defined(ASAN_POISON_MEMORY_REGION)
        ASAN_POISON_MEMORY_REGION(handle, block_.bytes);
        ASAN_UNPOISON_MEMORY_REGION(handle, bytes);
#endif
    }

    HostBuffer(const HostBuffer&) = delete;
    HostBuffer& operator=(const HostBuffer&) = delete;

    ~HostBuffer() {
        if (allocator_ != nullptr) {
#if defined(ASAN_POISON_MEMORY_REGION)
            ASAN_UNPOISON_MEMORY_REGION(handle, block_.bytes);
#endif
            allocator_->deallocate(handle, block_.bytes);
            return;
        }
#if defined(ASAN_POISON_MEMORY_REGION)
        ASAN_POISON_MEMORY_REGION(handle, block_.bytes);
#endif
        loan_ != nullptr ? loan_->give_back() : HostPool::instance().give_back(handle, block_.bytes);
    }

    [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(handle); }
    [[nodiscard]] bool is_from_pool() const { return allocator_ == nullptr && loan_ == nullptr; }

private:
    Allocator* allocator_;
    Pool::Block block_{};
    Reserve::Loan* loan_ = nullptr;
};

/// Lays out the pieces of one thread's scratch, each on its own cache lines.
class ScratchPlan {
public:
    /// The offset of a new piece.
    Index reserve(Index bytes) {
        const Index offset = size_;
        size_ += round_up(bytes, Pool::granule);
        return offset;
    }

    [[nodiscard]] Index size() const { return size_; }

private:
    Index size_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
