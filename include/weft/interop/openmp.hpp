#pragma once

// Runs weft's statements on OpenMP's threads. Compile with OpenMP.

#include <weft/weft.hpp>

#include <omp.h>

namespace weft {
inline namespace WEFT_ISA {

/// For an ExecutorScope. Inside a parallel region it has one thread, unless regions may nest.
struct OpenMpExecutor {
    WEFT_TAGGED [[nodiscard]] static int threads() {
        return omp_get_active_level() < omp_get_max_active_levels() ? omp_get_max_threads() : 1;
    }

    WEFT_TAGGED static void run(int count, const ParallelWork& work) {
        // A team of one size saves OpenMP from stopping and starting its threads.
#pragma omp parallel for schedule(static, 1)
        for (int part = 0; part < count; ++part)
            work(part);
    }
};

} // namespace WEFT_ISA
} // namespace weft
