#pragma once

// Keeps the host from running ahead of a device without limit. A driver holds every queued command, and every released
// buffer that such a command uses, so a loop that never waits would otherwise grow until memory runs out.

#include <weft/core/config.hpp>
#include <weft/opencl/runtime/clhpp.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

/// Divides the launches into stretches. At the end of each stretch the host waits for the stretch before it, so the
/// device always has work queued.
class Pacer {
public:
    static constexpr int most_launches = 1024;

    /// The one call that needs no lock.
    void count_released(std::size_t bytes) noexcept { released_bytes_ += bytes; }

    /// Whether the next launch ends a stretch.
    bool count_launch() { return ++launches_ >= most_launches || released_bytes_ >= most_released_bytes; }

    /// Takes the event of that launch, and returns the event to wait for, which is null after the first stretch.
    weft_clhpp::Event end_stretch(weft_clhpp::Event last) {
        launches_ = 0;
        released_bytes_ = 0;
        return std::exchange(last_, std::move(last));
    }

private:
    static constexpr std::uint64_t most_released_bytes = std::uint64_t{256} << 20U;

    int launches_ = 0;
    std::atomic<std::uint64_t> released_bytes_{0};
    weft_clhpp::Event last_;
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver
