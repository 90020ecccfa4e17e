#pragma once

// Finds which of several ways to run a product is the fastest on the device, if the user asks for that, and remembers
// it.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/tuning.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/problem.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

struct Way {
    std::string name;
    std::function<bool(Problem&)> run; ///< false, with no result written, if the device refuses it
};

/// All that the speed of a way depends on, near enough.
inline std::string tuning_key(const char* kind, const Problem& problem) {
    const ProductGeometry& g = problem.geometry;
    return text(kind, " ", name_of(problem.left.type), " ", name_of(problem.right.type), " ",
                Shape(g.batches, g.rows, g.columns, g.channels, g.down.taps, g.across.taps, g.across.stride),
                Shape(int{g.left_is_along_k()}, int{g.right_is_along_k()}, int{problem.packed != nullptr},
                      int{problem.output.is_turned()}, int{problem.output.is_long()}, problem.output.sources.size()));
}

/// The name of the fastest way. The trials write to scratch, since an epilogue may read its own target.
inline std::string fastest_way(const ProductLauncher& launcher, Problem problem, const std::vector<Way>& ways) {
    const ObserverScope unobserved(nullptr);
    for (std::size_t i = problem.output.inputs; i < problem.output.sources.size(); ++i) {
        Source& target = problem.output.sources[i];
        target.origin = launcher.allocate(target.type, {footprint(target.layout).end}).origin;
    }
    std::string fastest;
    double least = max_v<double>;
    for (const Way& way : ways) {
        const auto trial = [&] {
            Problem own = problem;
            return way.run(own);
        };
        if (!trial())
            continue;
        const double seconds =
            current_timer([](const void* erased) { (*static_cast<decltype(&trial)>(erased))(); }, &trial);
        if (seconds < least) {
            least = seconds;
            fastest = way.name;
        }
    }
    return fastest;
}

/// Runs the way among `list_ways()` that has been found fastest. False if none has.
template <class ListWays>
bool run_tuned(const ProductLauncher& launcher, const char* kind, const Problem& problem, const ListWays& list_ways) {
    driver::Tunings& tunings = driver::Context::current().tunings();
    const bool tunes = current_timer != nullptr && !launcher.only_reports();
    if (tunings.is_empty() && !tunes)
        return false;
    const std::string key = tuning_key(kind, problem);
    std::string name = tunings.find(key);
    if (name.empty() && !tunes)
        return false;
    const std::vector<Way> ways = list_ways();
    if (tunes && std::ranges::find(ways, name, &Way::name) == ways.end()) {
        name = fastest_way(launcher, problem, ways);
        tunings.save(key, name);
    }
    const std::vector<Way>::const_iterator way = std::ranges::find(ways, name, &Way::name);
    Problem own = problem;
    return way != ways.end() && way->run(own);
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
