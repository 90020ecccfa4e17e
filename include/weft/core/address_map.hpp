#pragma once

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The little of `std::unordered_map` that planning needs, at a fraction of its compile time. Looking up a new address
/// adds a default value, and invalidates references to the others.
template <class T>
class AddressMap {
public:
    T& operator[](const void* address) {
        if (2 * entries_.size() >= slots_.size() && (slots_.empty() || slot_of(address) == empty))
            grow();
        std::size_t& slot = slot_of(address);
        if (slot == empty) {
            entries_.push_back({address, T()});
            slot = entries_.size() - 1;
        }
        return entries_[slot].value;
    }

    /// The value of an address that has one, or null.
    [[nodiscard]] const T* find(const void* address) const {
        return slots_.empty() || slot_of(address) == empty ? nullptr : &entries_[slot_of(address)].value;
    }

private:
    static constexpr std::size_t empty = ~std::size_t{0};

    struct Entry {
        const void* address;
        T value;
    };

    [[nodiscard]] std::size_t& slot_of(const void* address) const {
        const std::uint64_t hash = std::uint64_t{reinterpret_cast<std::uintptr_t>(address)} * 0x9e3779b97f4a7c15U;
        for (std::size_t place = static_cast<std::uint32_t>(hash >> 32U);; ++place) {
            std::size_t& slot = slots_[place & (slots_.size() - 1)];
            if (slot == empty || entries_[slot].address == address)
                return slot;
        }
    }

    WEFT_PLANNING void grow() {
        const std::size_t count = slots_.empty() ? 16 : 2 * slots_.size();
        slots_.assign(count, empty);
        for (std::size_t entry = 0; entry < entries_.size(); ++entry)
            slot_of(entries_[entry].address) = entry;
    }

    List<Entry> entries_;
    List<std::size_t> slots_; // a power of two of them, at most half of which name an entry
};

} // namespace WEFT_ABI
} // namespace weft::detail
