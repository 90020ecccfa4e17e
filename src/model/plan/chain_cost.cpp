// The cost model of chains. Times are those of one thread, in multiply-adds of registers. The constants were fitted on
// a Xeon of 16 cores and on Zen 5, and no result depends on them.

#include <model/plan/chain_cost.hpp>

#include <weft/cpu/runtime/threads.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace weft::detail::model {
namespace {

/// What a core can count on keeping in its second-level cache.
constexpr double core_cache_bytes = 640 * 1024;
/// The time for a byte to be written to the last-level cache and read back, or to pass from one core to another.
constexpr double spill_time = 0.8;
constexpr double transfer_time = 0.6;
/// The time to read a byte of weights from beyond the core's cache, and to move one within a line buffer.
constexpr double weight_time = 0.15;
constexpr double move_time = 0.06;
/// The time that threads take to start a pass and to meet at its end, and that a pass takes to start a band.
constexpr double meeting_time = 30'000;
constexpr double band_time = 400;
/// The least time of a task, where a thread has several.
constexpr double task_time = 150'000;
constexpr std::size_t longest_chain = 12;
constexpr double never = std::numeric_limits<double>::infinity();

double real(Index count) {
    return static_cast<double>(count);
}

/// The time that it takes to hand the whole result of a pass to the next, through memory.
double handover_time(const Link& link, int threads) {
    const double bytes = real(link.lines() * link.line_bytes()) / threads;
    const double spilled = std::clamp(2 * bytes / core_cache_bytes - 1, 0.0, 1.0);
    return threads == 1 ? bytes * spilled * spill_time
                        : bytes * std::max(spilled * spill_time, transfer_time) + meeting_time;
}

/// Threads share out the rows and the columns of a lone product, so each reads a part of the weights.
double lone_time(const Link& link, int threads) {
    const double weights = real(link.banded.weight_bytes);
    const double columns = real(divide_up(link.banded.result[3], std::max<Index>(link.banded.channel_unit, 1)));
    return link.banded.steps / threads + weights * weight_time / std::clamp<double>(columns, 1, threads);
}

/// The parts into which the channels of a chain can be cut: only its first pass may mix them.
Index channel_units(std::span<const Link> links) {
    const Index unit = links[0].banded.channel_unit;
    const bool are_apart = std::ranges::all_of(links, [&](const Link& link) {
        return link.banded.channel_unit == unit && (&link == links.data() || link.banded.is_channelwise);
    });
    return unit != 0 && are_apart ? divide_up(links[0].banded.result[3], unit) : 1;
}

/// Completes a tiling whose parts are chosen, with bands of about `band_bytes`, and returns its time.
double tile_chain(std::span<const Link> links, Index band_bytes, ChainTiling& tiling) {
    const Index units = channel_units(links);
    const double share = real(divide_up(units, tiling.channel_parts)) / real(units);
    tiling.bands.resize(links.size());
    tiling.capacities.resize(links.size() - 1);
    double time = 0;
    double footprint = 0;
    double ideal = 0;
    Index lines = divide_up(links.back().lines(), tiling.line_parts);
    Index asked = lines; // at a time, by the next pass
    for (std::size_t pass = links.size(); pass-- > 0;) {
        const Link& link = links[pass];
        // Bands are even, since depthwise layers take two lines at once.
        const Index widest = std::max(link.line_bytes(), pass > 0 ? links[pass - 1].line_bytes() : 0);
        const Index band = std::min({std::max<Index>(band_bytes / widest / 2, 1) * 2, asked, link.height()});
        tiling.bands[pass] = band;
        const double weights = real(link.banded.weight_bytes) * share;
        time += link.banded.steps * share * real(lines) / real(link.lines()) + weights * weight_time +
                real(divide_up(lines, band)) * band_time;
        ideal += link.banded.steps * share / real(tiling.line_parts);
        footprint += weights;
        if (pass == 0)
            break;
        // A buffer with a halo has room for a second band, so that the halo moves to its start half as often.
        const Link& before = links[pass - 1];
        const Index halo = std::max<Index>(link.banded.down.reach() - link.banded.down.stride, 0);
        const Index needed = std::min(link.span(lines), before.lines());
        const Index bands = halo > 0 ? 2 : 1;
        const Index capacity = std::min(link.span(bands * band), needed);
        tiling.capacities[pass - 1] = std::max(capacity, std::min(link.span(band), before.height()));
        const double line_bytes = real(before.line_bytes());
        time += real((divide_up(lines, bands * band) - 1) * halo) * line_bytes * move_time;
        footprint += real(capacity) * line_bytes * share;
        asked = band == lines ? needed : band * link.banded.down.stride;
        lines = needed;
    }
    // More tasks let a thread relieve a slower one, but each that it takes over costs a halo.
    const double tasks = std::min(time / task_time, ideal / (4 * std::max(time - ideal, 1.0)) + 1);
    const Index most_tasks = tiling.threads() == 1 ? 1 : links.back().lines() / tiling.line_parts;
    tiling.tasks_of_part = std::clamp<Index>(static_cast<Index>(std::min(tasks, 8.0)), 1, most_tasks);
    return footprint <= core_cache_bytes ? time : never;
}

double best_tiling(std::span<const Link> links, int threads, ChainTiling& best) {
    double least = never;
    ChainTiling tiling;
    const Index most_across = std::min<Index>(channel_units(links), threads);
    for (tiling.channel_parts = 1; tiling.channel_parts <= most_across; ++tiling.channel_parts) {
        const Index lines = links.back().lines();
        tiling.line_parts = divide_up(lines, divide_up(lines, threads / tiling.channel_parts));
        for (Index band_bytes = 16 << 10U; band_bytes <= 512 << 10U; band_bytes *= 2) {
            if (const double time = tile_chain(links, band_bytes, tiling); time < least) {
                least = time;
                best = tiling;
            }
        }
    }
    return least;
}

} // namespace

std::vector<ChainChoice> choose_chains(std::span<const Link> links, int threads) {
    double steps = 0;
    for (const Link& link : links)
        steps += link.banded.steps;
    // Passes that are too small for all threads, or for several, run on fewer.
    threads = std::min(threads, threads_for_steps(steps / real(std::ssize(links))));

    // For each link, the least time from it to the end, and the chain with which that starts.
    std::vector<double> times(links.size() + 1);
    std::vector<ChainChoice> starts(links.size(), {1, {}});
    for (std::size_t first = links.size(); first-- > 0;) {
        times[first] = lone_time(links[first], threads) + handover_time(links[first], threads) + times[first + 1];
        for (std::size_t count = 2; count <= std::min(longest_chain, links.size() - first); ++count) {
            ChainTiling tiling;
            const double time = best_tiling(links.subspan(first, count), threads, tiling) +
                                handover_time(links[first + count - 1], threads) + times[first + count];
            if (time < times[first]) {
                times[first] = time;
                starts[first] = {count, std::move(tiling)};
            }
        }
    }
    std::vector<ChainChoice> chosen;
    for (std::size_t first = 0; first < links.size(); first += chosen.back().count)
        chosen.push_back(std::move(starts[first]));
    return chosen;
}

} // namespace weft::detail::model
