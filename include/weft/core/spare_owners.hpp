#pragma once

// Spares a statement on small tensors the atomic counting of references, which would take longer than its arithmetic.
// A thread sets aside the references that its expressions drop, and its next expressions take them up again. They are
// ordinary references, so any thread may drop any of them.
//
// Memory whose last user leaves on another thread stays until a new buffer needs the shelf, or the thread ends. So only
// small buffers of the pool take part.

#include <weft/core/config.hpp>
#include <weft/core/platform/thread_exit.hpp>
#include <weft/core/reserve.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

namespace weft::detail {

/// A flat sequence of elements: a Storage, or a Node that computes them.
struct Origin {
    bool is_node;
    /// Whether this very object may be freed late.
    bool may_linger = false;

    WEFT_TAGGED constexpr explicit Origin(bool node = false) : is_node(node) {}
    WEFT_TAGGED constexpr Origin(const Origin& other) : is_node(other.is_node) {}
    WEFT_TAGGED constexpr Origin& operator=(const Origin& other) { // NOLINT(cert-oop54-cpp)
        is_node = other.is_node;
        return *this;
    }
    WEFT_TAGGED ~Origin() = default;
};

/// One thread's spare references, on a shelf for each origin.
struct SpareOwners {
    static constexpr std::size_t shelf_count = 32;
    static constexpr long most_each = 7;

    struct Shelf {
        const Origin* origin;
        long count;
        // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array would share code between flags
        alignas(std::shared_ptr<const Origin>) std::byte owners[most_each][sizeof(std::shared_ptr<const Origin>)];
    };

    Shelf shelves[shelf_count]; // NOLINT(modernize-avoid-c-arrays)
    bool is_cleaned_up;         ///< as the thread ends
};

[[gnu::visibility("default")]] inline constinit WEFT_THREAD_LOCAL SpareOwners spare_owners{};

inline namespace WEFT_ABI {

/// The largest buffer that may be freed late.
inline constexpr std::size_t lingering_bytes = 4096;

WEFT_INLINE SpareOwners::Shelf& shelf_for(const Origin* origin) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(origin);
    return spare_owners.shelves[(address ^ address >> 5U) / 128 % SpareOwners::shelf_count];
}

WEFT_INLINE std::shared_ptr<const Origin>& spare_at(SpareOwners::Shelf& shelf, long position) noexcept {
    return *std::launder(reinterpret_cast<std::shared_ptr<const Origin>*>(shelf.owners[position]));
}

WEFT_INLINE std::shared_ptr<const Origin> take_from(SpareOwners::Shelf& shelf) noexcept {
    // What is left behind owns nothing, and needs no destructor.
    return std::move(spare_at(shelf, --shelf.count));
}

WEFT_INLINE void put_on(SpareOwners::Shelf& shelf, std::shared_ptr<const Origin>& owner) noexcept {
    new (shelf.owners[shelf.count++]) std::shared_ptr<const Origin>(std::move(owner));
}

[[gnu::noinline]] inline void clear(SpareOwners::Shelf& shelf) noexcept {
    while (shelf.count > 0)
        take_from(shelf);
    shelf.origin = nullptr;
}

/// Drops the spare references of this thread.
inline void release_spare_owners(void* /*unused*/ = nullptr) {
    if constexpr (!saves_memory) {
        for (SpareOwners::Shelf& shelf : spare_owners.shelves)
            clear(shelf);
        spare_owners.is_cleaned_up = false;
    }
}

WEFT_INLINE bool holds_last_references(SpareOwners::Shelf& shelf) noexcept {
    return shelf.count > 0 && spare_at(shelf, 0).use_count() == shelf.count;
}

/// For a new buffer. Making it has locked the pool, so this is the time to free what only its shelf still holds.
[[gnu::noinline]] inline void let_linger(Origin& origin) noexcept {
    if constexpr (!saves_memory) {
        origin.may_linger = true;
        if (holds_last_references(shelf_for(&origin)))
            clear(shelf_for(&origin));
    }
}

/// Gives a shelf to another origin, unless the thread cannot clean up after it. It frees nothing, since that would
/// lock the pool, and changes nothing while a recording or a model runs, which promise to take no lock.
[[gnu::noinline]] inline bool claim(SpareOwners::Shelf& shelf, const Origin* origin) noexcept {
    if (current_reserve != nullptr || holds_last_references(shelf))
        return false;
    spare_owners.is_cleaned_up = spare_owners.is_cleaned_up || at_thread_exit<&release_spare_owners>(&spare_owners);
    clear(shelf);
    shelf.origin = spare_owners.is_cleaned_up ? origin : nullptr;
    return spare_owners.is_cleaned_up;
}

/// A copy of `owner`.
[[gnu::noinline]] inline std::shared_ptr<const Origin> share(const std::shared_ptr<const Origin>& owner) noexcept {
    if constexpr (!saves_memory) {
        SpareOwners::Shelf& shelf = shelf_for(owner.get());
        if (shelf.origin == owner.get() && shelf.count > 0)
            return take_from(shelf);
    }
    return owner;
}

/// Drops a reference that its shelf does not take as it is.
[[gnu::noinline]] inline void drop_or_claim(std::shared_ptr<const Origin>& owner, SpareOwners::Shelf& shelf) noexcept {
    const long owners = owner.use_count();
    if (shelf.origin == owner.get() && owners == shelf.count + 1)
        clear(shelf);
    else if (shelf.origin != owner.get() && owners > 1 && owner->may_linger && claim(shelf, owner.get()))
        return put_on(shelf, owner);
    owner.reset();
}

/// Leaves `owner`, which is not null, empty.
[[gnu::noinline]] inline void let_go(std::shared_ptr<const Origin>& owner) noexcept {
    if constexpr (saves_memory) {
        owner.reset();
    } else {
        SpareOwners::Shelf& shelf = shelf_for(owner.get());
        const bool fits = shelf.origin == owner.get() && shelf.count < SpareOwners::most_each;
        // An empty shelf may bear the address of an origin that has gone.
        if (fits && owner.use_count() > shelf.count + 1 && owner->may_linger)
            put_on(shelf, owner);
        else
            drop_or_claim(owner, shelf);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail
