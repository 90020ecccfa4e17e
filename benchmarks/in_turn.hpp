#pragma once

// Times contenders in turn, so that a change in the machine's speed falls on all of them alike.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace bench {

struct Contender {
    std::string name;
    /// Does the work `repeats` times, and returns when it is finished.
    std::function<void(int repeats)> run;
};

/// A contender whose work is finished when `work` returns.
template <class Work>
Contender on_host(const std::string& name, const Work& work) {
    return {name, [work](int repeats) {
                for (int i = 0; i < repeats; ++i) {
                    work();
                    benchmark::ClobberMemory();
                }
            }};
}

inline double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

/// Reports weft's time for one repeat, each peer's in microseconds, and as `speedup` the median ratio of the best
/// peer's time to weft's within a turn. Returns weft's median time in seconds. A contender whose name starts with
/// "weft_" is no peer, but another way to use weft, and has its own `_ratio`.
inline double time_in_turn(benchmark::State& state, int repeats, const Contender& weft,
                           const std::vector<Contender>& peers) {
    const auto time = [&](const Contender& contender) {
        // None pays for what the one before left in the caches, or for its idle threads, which spin for a while.
        const std::chrono::steady_clock::time_point begun = std::chrono::steady_clock::now();
        std::chrono::steady_clock::time_point start = begun;
        for (; start - begun < std::chrono::milliseconds(3); start = std::chrono::steady_clock::now())
            contender.run(1);
        contender.run(repeats);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
    };

    std::vector<double> own;
    std::vector<std::vector<double>> others(peers.size());
    // What a contender finds in the last-level cache depends on the one before it, so the order changes.
    std::vector<std::size_t> order(peers.size() + 1);
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed): the same order in every run
    while (state.KeepRunning()) {
        std::shuffle(order.begin(), order.end(), random);
        for (const std::size_t i : order)
            (i < peers.size() ? others[i] : own).push_back(time(i < peers.size() ? peers[i] : weft));
        state.SetIterationTime(own.back());
    }

    if (own.empty()) // a check has failed, so no turn was run
        return 0;

    double best = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < peers.size(); ++i) {
        state.counters[peers[i].name + "_us"] = 1e6 * median(others[i]);
        std::vector<double> ratios = others[i];
        for (std::size_t turn = 0; turn < own.size(); ++turn)
            ratios[turn] /= own[turn];
        if (peers[i].name.starts_with("weft_")) {
            state.counters[peers[i].name + "_ratio"] = median(ratios);
        } else if (median(others[i]) < best) {
            best = median(others[i]);
            state.counters["speedup"] = median(ratios);
        }
    }
    state.counters["weft_us"] = 1e6 * median(own);
    return median(own);
}

} // namespace bench
