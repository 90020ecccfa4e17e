#pragma once

// Keeps the tables of recent Fourier transforms.

#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// It drops the least recently used plans to stay within its bounds. A dropped plan lives on for whoever is using it.
class PlanCache {
public:
    static constexpr std::size_t most_plans = 64;
    static constexpr Index most_bytes = Index{128} << 20U;

    struct Key {
        Index length = 0;
        Index variant = 0;
    };

    struct Entry {
        std::shared_ptr<const void> plan;
        Index bytes = 0;
        Key key{};
        std::uint64_t last_use = 0;
    };

    /// The plan that `key` stands for. If there is none, `make()` gives an entry's plan and bytes. That runs outside
    /// the lock, so it may ask for other plans.
    template <class Plan, class Make>
    std::shared_ptr<const Plan> get(Key key, const Make& make) {
        const std::shared_ptr<const void> known = find(key);
        return std::static_pointer_cast<const Plan>(known != nullptr ? known : add(key, make()));
    }

    void release() {
        const Lock lock(mutex_);
        for (Entry& entry : entries_)
            entry = {};
    }

    /// Held across `fork`.
    Mutex& mutex() { return mutex_; }

private:
    WEFT_PLANNING std::shared_ptr<const void> find(Key key) {
        const Lock lock(mutex_);
        for (Entry& entry : entries_) {
            if (entry.key.length == key.length && entry.key.variant == key.variant) {
                entry.last_use = ++uses_;
                return entry.plan;
            }
        }
        return nullptr;
    }

    WEFT_PLANNING std::shared_ptr<const void> add(Key key, const Entry& made) {
        const Lock lock(mutex_);
        while (made.bytes <= most_bytes) {
            Index bytes = made.bytes;
            Entry* vacant = nullptr;
            Entry* oldest = nullptr;
            for (Entry& entry : entries_) {
                bytes += entry.bytes;
                if (entry.plan == nullptr)
                    vacant = &entry;
                else if (oldest == nullptr || entry.last_use < oldest->last_use)
                    oldest = &entry;
            }
            if (vacant != nullptr && bytes <= most_bytes) {
                *vacant = {made.plan, made.bytes, key, ++uses_};
                break;
            }
            *oldest = {};
        }
        return made.plan;
    }

    Mutex mutex_;
    Entry entries_[most_plans]; // NOLINT(modernize-avoid-c-arrays)
    std::uint64_t uses_ = 0;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
