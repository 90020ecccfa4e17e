#pragma once

// The kernels that a context has built, by the keys that stand for their sources.

#include <weft/core/config.hpp>
#include <weft/opencl/runtime/clhpp.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

struct BuiltKernel {
    weft_clhpp::Kernel handle;
    std::size_t group_limit; ///< a power of two
};

/// Beyond its capacity it drops the least recently used kernel, which lives on for whoever is launching it.
class KernelCache {
public:
    using Kernel = std::shared_ptr<BuiltKernel>;

    explicit KernelCache(std::size_t capacity = 2048) : capacity_(capacity) {}

    /// The kernel that `key` stands for, from `build()` if need be. A build holds up only the threads that need one.
    template <class Build>
    Kernel get(const std::string& key, const Build& build) {
        if (Kernel known = find(key))
            return known;
        const std::lock_guard<std::mutex> lock(build_mutex_);
        const Kernel known = find(key);
        return known != nullptr ? known : add(key, build());
    }

    void release() {
        const std::lock_guard<std::mutex> lock(mutex_);
        entries_ = Entries();
    }

private:
    struct Entry {
        Kernel kernel;
        std::uint64_t last_use;
    };

    using Entries = std::unordered_map<std::string, Entry>;

    Kernel find(const std::string& key) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const Entries::iterator found = entries_.find(key);
        if (found == entries_.end())
            return nullptr;
        found->second.last_use = ++uses_;
        return found->second.kernel;
    }

    Kernel add(const std::string& key, BuiltKernel built) {
        Kernel kernel = std::make_shared<BuiltKernel>(std::move(built));
        const std::lock_guard<std::mutex> lock(mutex_);
        entries_.emplace(key, Entry{kernel, ++uses_});
        const auto is_older = [](const Entries::value_type& a, const Entries::value_type& b) {
            return a.second.last_use < b.second.last_use;
        };
        if (entries_.size() > capacity_)
            entries_.erase(std::min_element(entries_.begin(), entries_.end(), is_older));
        return kernel;
    }

    std::size_t capacity_;
    std::mutex build_mutex_;
    std::mutex mutex_;
    Entries entries_;
    std::uint64_t uses_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver
