#pragma once

// The fastest way that the tuner has found for each problem on one device. They are one entry of the disk cache, with a
// line for each problem and another for the name of its way. A name that no longer means anything is never matched.

#include <weft/core/config.hpp>
#include <weft/opencl/runtime/builder.hpp>

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail::driver {
inline namespace WEFT_ABI {

class Tunings {
public:
    explicit Tunings(const Builder& builder) : builder_(&builder) {}

    [[nodiscard]] bool is_empty() {
        if (!is_loaded_) {
            const std::lock_guard<std::mutex> lock(mutex_);
            load();
        }
        return is_empty_;
    }

    /// Empty if the problem has not been tuned.
    [[nodiscard]] std::string find(const std::string& problem) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const Ways::const_iterator found = ways_.find(problem);
        return found != ways_.end() ? found->second : std::string();
    }

    /// It keeps what other processes have saved meanwhile.
    void save(const std::string& problem, const std::string& way) {
        const std::lock_guard<std::mutex> lock(mutex_);
        load();
        while (ways_.size() >= most_problems)
            ways_.erase(ways_.begin());
        ways_[problem] = way;
        is_empty_ = false;
        std::string lines;
        for (const auto& [known, its_way] : ways_)
            lines += text(known, "\n", its_way, "\n");
        builder_->save_note(name, lines);
    }

    /// They are read from the disk again when they are needed.
    void release() {
        const std::lock_guard<std::mutex> lock(mutex_);
        ways_.clear();
        is_loaded_ = false;
    }

private:
    using Ways = std::map<std::string, std::string>;

    static constexpr const char* name = "tunings";
    static constexpr std::size_t most_problems = 8192;

    void load() {
        const std::string lines = builder_->load_note(name);
        for (std::size_t first = 0; first < lines.size();) {
            const std::size_t middle = lines.find('\n', first);
            const std::size_t end = middle == std::string::npos ? middle : lines.find('\n', middle + 1);
            if (end == std::string::npos)
                break;
            ways_.try_emplace(lines.substr(first, middle - first), lines, middle + 1, end - middle - 1);
            first = end + 1;
        }
        is_empty_ = ways_.empty();
        is_loaded_ = true;
    }

    const Builder* builder_;
    std::mutex mutex_;
    Ways ways_;
    std::atomic<bool> is_loaded_{false};
    std::atomic<bool> is_empty_{true};
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver

WEFT_END_COLD
