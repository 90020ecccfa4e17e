#pragma once

// What this machine could do at best for a workload, measured straight after the workload itself.

#include <benchmark/benchmark.h>

#include <cstdint>

namespace bench {

/// The least that a workload must do, whatever its algorithm keeps in between.
struct Work {
    std::int64_t read = 0;    ///< bytes
    std::int64_t written = 0; ///< bytes
    double operations = 0;    ///< multiplications and additions of floats
};

/// Reports `bytes` and `operations`, and the rates for each second that limit them on so many threads. `bandwidth` is
/// that of a loop that only reads and writes as many bytes, so it belongs to whichever cache they fit. `peak` is that
/// of multiply-adds in registers.
void report_limits(benchmark::State& state, int threads, const Work& work);

/// How many threads the cases for many threads use: one for each core, and at least two.
int all_cores();

} // namespace bench
