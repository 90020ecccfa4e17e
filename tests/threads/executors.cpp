// Statements on the threads of OpenMP and of oneTBB.

#include "support/catch.hpp"

#include <weft/interop/openmp.hpp>
#include <weft/interop/tbb.hpp>

#include <oneapi/tbb/task_arena.h>

#include <atomic>

namespace wf = weft;

namespace {

bool multiples_are_right(int factor) {
    constexpr int count = 1 << 20;
    const wf::Tensor<int> multiples = wf::arange(count) * factor;
    for (int i = 0; i < count; ++i) {
        if (multiples(i) != i * factor)
            return false;
    }
    return true;
}

} // namespace

TEST_CASE("OpenMP runs statements, also from inside its own loop") {
    omp_set_num_threads(3);
#include "interop/thread_pools.inc"
    CHECK(wf::num_threads() == 3);
    CHECK(multiples_are_right(2));
    std::atomic<int> right = 0;
#pragma omp parallel for
    for (int factor = 0; factor < 6; ++factor) {
        const wf::ExecutorScope own(executor);
        right += wf::num_threads() == 1 && multiples_are_right(factor) ? 1 : 0;
    }
    CHECK(right == 6);
}

TEST_CASE("oneTBB runs statements, also from inside its own loop") {
    std::atomic<int> right = 0;
    tbb::task_arena(4).execute([&] {
        tbb::parallel_for(0, 6, [&](int factor) {
            const wf::TbbExecutor executor;
            const wf::ExecutorScope scope(executor);
            right += wf::num_threads() == 4 && multiples_are_right(factor) ? 1 : 0;
        });
    });
    CHECK(right == 6);
}
