#pragma once

// Runs weft's statements on oneTBB's threads. Link TBB.

#include <weft/weft.hpp>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>

namespace weft {
inline namespace WEFT_ISA {

/// For an ExecutorScope. It uses the arena of the calling thread.
struct TbbExecutor {
    WEFT_TAGGED [[nodiscard]] static int threads() { return tbb::this_task_arena::max_concurrency(); }

    WEFT_TAGGED static void run(int count, const ParallelWork& work) {
        // A statement must not be left half done, by a cancellation or for another of the caller's tasks.
        tbb::task_group_context uncancelled(tbb::task_group_context::isolated);
        tbb::this_task_arena::isolate(
            [&] { tbb::parallel_for(0, count, work, tbb::static_partitioner(), uncancelled); });
    }
};

} // namespace WEFT_ISA
} // namespace weft
