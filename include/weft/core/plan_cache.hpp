#pragma once

// Keeps recent tables that take longer to make than to use, such as those of Fourier transforms and of resizing.

#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {

struct PlanKey {
    Index first = 0;
    Index second = 0;

    bool operator==(const PlanKey&) const = default;
};

/// It drops the least recently used plans to stay within its bounds. A dropped plan lives on for whoever is using it.
template <class Key = PlanKey>
class PlanCache {
public:
    static constexpr std::size_t most_plans = 64;
    static constexpr Index most_bytes = Index{128} << 20U;

    struct Entry {
        std::shared_ptr<const void> plan;
        Index bytes = 0;
        Key key{};
        std::uint64_t last_use = 0;
    };

    /// The plan that `key` stands for. If there is none, `make()` gives an entry's plan and bytes. That runs outside
    /// the lock, so it may ask for other plans.
    template <class Plan, class Make>
    std::shared_ptr<const Plan> get(const Key& key, const Make& make) {
        const std::shared_ptr<const void> known = find(key);
        return std::static_pointer_cast<const Plan>(known != nullptr ? known : add(key, make()));
    }

    void release() {
        const Lock lock(mutex_);
        for (Entry& entry : entries_)
            entry = {};
    }

    /// The host's cache for this type of key. It is never destroyed, so it may be used after `main`.
    [[gnu::noinline]] static PlanCache& of_host() {
        static PlanCache* const cache = [] {
            const auto unlock = [] { of_host().mutex_.unlock(); };
            PlanCache* const made = new PlanCache;
            on_fork([] { of_host().mutex_.lock(); }, unlock, unlock);
            return made;
        }();
        return *cache;
    }

private:
    WEFT_PLANNING std::shared_ptr<const void> find(const Key& key) {
        const Lock lock(mutex_);
        for (Entry& entry : entries_) {
            if (entry.plan != nullptr && entry.key == key) {
                entry.last_use = ++uses_;
                return entry.plan;
            }
        }
        return nullptr;
    }

    WEFT_PLANNING std::shared_ptr<const void> add(const Key& key, const Entry& made) {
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

} // namespace WEFT_ABI
} // namespace weft::detail
