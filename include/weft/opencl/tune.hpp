#pragma once

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/platform/clock.hpp>
#include <weft/core/tuning.hpp>
#include <weft/expr/observe/record.hpp>
#include <weft/opencl/engine.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A LaunchTimer. It times a recording, so that the host's planning does not count.
template <class B>
double time_launches(void (*queue)(const void* context), const void* context) {
    const Recording launches = record<B>([&] { queue(context); });
    double least = max_v<double>;
    // The first round finds how many repeats take about a millisecond.
    for (int round = 0, repeats = 1; round < 4; ++round) {
        Engine<B>::synchronize();
        const double start = clock_seconds();
        for (int i = 0; i < repeats; ++i)
            launches();
        Engine<B>::synchronize();
        least = local::min(least, (clock_seconds() - start) / repeats);
        repeats = static_cast<int>(local::clamp(1e-3 / least, 1.0, 64.0));
    }
    return least;
}

struct TimerScope {
    LaunchTimer outer;

    ~TimerScope() { current_timer = outer; }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::opencl {
inline namespace WEFT_ABI {

/// Calls `work` once. On a GPU, each matrix product and convolution that this thread runs meanwhile, and whose shape
/// has not been tuned yet, is first timed with several tilings and group sizes. The fastest is kept in the disk cache,
/// and used from then on by every program on the same device and driver.
template <std::invocable Work>
void tune(Work&& work) {
    using B = std::conditional_t<detail::always_false<Work>, Work, OpenCL>;
    const detail::TimerScope scope{std::exchange(detail::current_timer, &detail::time_launches<B>)};
    std::forward<Work>(work)();
}

} // namespace WEFT_ABI
} // namespace weft::opencl
