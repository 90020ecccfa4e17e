#pragma once

// Memory for what a statement needs besides elements: nodes, lists and tables. Each thread keeps the blocks that it
// frees, so a steady loop neither calls the allocator nor takes a lock. Any thread may free any block.

#include <weft/core/config.hpp>
#include <weft/core/platform/thread_exit.hpp>

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {

/// One thread's free blocks, in a list for each power of two from 64 bytes to 1 MiB.
struct SpareBlocks {
    static constexpr std::size_t smallest = 64;
    static constexpr std::size_t sizes = 15;

    struct Link {
        Link* next;
    };

    Link* first[sizes];      // NOLINT(modernize-avoid-c-arrays): std::array would share code between flags
    std::size_t room[sizes]; // NOLINT(modernize-avoid-c-arrays): for how many more blocks
};

[[gnu::visibility("default")]] inline constinit WEFT_THREAD_LOCAL SpareBlocks* spare_blocks = nullptr;

inline namespace WEFT_ABI {

inline constexpr std::align_val_t block_alignment{SpareBlocks::smallest};

/// The list for blocks of at least `bytes`. Beyond the last there is none.
WEFT_INLINE std::size_t size_class(std::size_t bytes) {
    return bytes <= SpareBlocks::smallest ? 0 : static_cast<std::size_t>(58 - __builtin_clzll(bytes - 1));
}

WEFT_INLINE SpareBlocks no_spare_blocks() {
    SpareBlocks spare{};
    for (std::size_t list = 0; list < SpareBlocks::sizes; ++list)
        spare.room[list] = (std::size_t{4096} >> list) + 4; // 256 KiB, and four blocks
    return spare;
}

/// Frees the blocks of this thread, or of one that is idle. `spare` may be null.
WEFT_PLANNING inline void release_spare_blocks(SpareBlocks* spare) noexcept {
    for (std::size_t list = 0; spare != nullptr && list < SpareBlocks::sizes; ++list) {
        for (; spare->first[list] != nullptr; ++spare->room[list])
            ::operator delete(std::exchange(spare->first[list], spare->first[list]->next), block_alignment);
    }
}

inline void end_spare_blocks(void* spare) {
    spare_blocks = nullptr;
    release_spare_blocks(static_cast<SpareBlocks*>(spare));
    delete static_cast<SpareBlocks*>(spare);
}

WEFT_PLANNING inline void* new_block(std::size_t bytes) {
    if constexpr (saves_memory)
        return ::operator new(bytes, block_alignment);
    if (spare_blocks == nullptr) {
        SpareBlocks* const spare = new SpareBlocks(no_spare_blocks());
        if (at_thread_exit<&end_spare_blocks>(spare))
            spare_blocks = spare;
        else
            delete spare;
    }
    const std::size_t list = size_class(bytes);
    return ::operator new(list < SpareBlocks::sizes ? SpareBlocks::smallest << list : bytes, block_alignment);
}

/// Uninitialised memory, aligned to 64 bytes.
inline void* take_block(std::size_t bytes) {
    SpareBlocks* const spare = spare_blocks;
    const std::size_t list = size_class(bytes);
    if (spare == nullptr || list >= SpareBlocks::sizes || spare->first[list] == nullptr)
        return new_block(bytes);
    ++spare->room[list];
    return std::exchange(spare->first[list], spare->first[list]->next);
}

/// Takes a block back, with the size that it was asked for. AddressSanitizer is left to see it freed.
inline void recycle_block(void* block, [[maybe_unused]] std::size_t bytes) noexcept {
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WEFT_FREES_BLOCKS
#endif
#endif
#if !defined(__SANITIZE_ADDRESS__) && !defined(WEFT_FREES_BLOCKS)
    SpareBlocks* const spare = spare_blocks;
    const std::size_t list = size_class(bytes);
    if (!saves_memory && spare != nullptr && list < SpareBlocks::sizes && spare->room[list] != 0) {
        --spare->room[list];
        spare->first[list] = new (block) SpareBlocks::Link{spare->first[list]};
        return;
    }
#endif
#undef WEFT_FREES_BLOCKS
    ::operator delete(block, block_alignment);
}

} // namespace WEFT_ABI

/// The allocator of those blocks, for the standard containers. Without `Flags`, its name is the same in every file.
template <class T, class Flags = void>
struct Recycled {
    using value_type = T;

    WEFT_TAGGED Recycled() = default;
    template <class Other>
    WEFT_TAGGED Recycled(const Recycled<Other, Flags>& /*other*/) noexcept {}

    // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
    WEFT_TAGGED [[nodiscard]] T* allocate(std::size_t count) {
        static_assert(alignof(T) <= SpareBlocks::smallest);
        return static_cast<T*>(take_block(count * sizeof(T)));
    }

    WEFT_TAGGED void deallocate(T* items, std::size_t count) noexcept {
        recycle_block(static_cast<void*>(items), count * sizeof(T));
    }
    // NOLINTEND(bugprone-sizeof-expression)

    template <class Other>
    WEFT_TAGGED bool operator==(const Recycled<Other, Flags>& /*other*/) const noexcept {
        return true;
    }
};

inline namespace WEFT_ABI {

/// Gives a standard container's code the flags of this file in its name.
struct OwnFlags {};

template <class T>
using RecycledVector = std::vector<T, Recycled<T, OwnFlags>>;

/// `std::make_shared`, in a recycled block.
template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
    return std::allocate_shared<T>(Recycled<std::remove_const_t<T>, OwnFlags>(), std::forward<Arguments>(arguments)...);
}

} // namespace WEFT_ABI
} // namespace weft::detail
