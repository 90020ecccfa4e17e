#pragma once

// Evaluates a pass with reductions or scans: shares its blocks, or the parts of a few long ones, among threads.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/map/loop.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/reduce/plan.hpp>
#include <weft/cpu/reduce/runner.hpp>
#include <weft/cpu/reduce/turn.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/pass.hpp>

#include <atomic>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class ReduceLoop {
public:
    WEFT_PLANNING ReduceLoop(const Pass& pass, const Movers& movers) : tiling_(pass), movers_(&movers) {
        Index bytes = 1;
        for (const RowStage& stage : tiling_.plan.stages) {
            for (const RowFeed& feed : stage.feeds)
                bytes += stage.is_row_map() ? 0 : tiling_.placement(feed).size;
            bytes += stage.step->kind == StepKind::map && !stage.is_row_map() ? kernel_of(*stage.step).work : 0;
        }
        threads_ = threads_for(element_count(pass.anchor->frame.domain), bytes, pieces());
    }

    [[nodiscard]] const char* method() const { return tiling_.along ? "along rows" : "across rows"; }
    [[nodiscard]] bool streams() const { return tiling_.streams; }
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] Index scratch_bytes() const { return tiling_.scratch.size(); }

    WEFT_PLANNING void run() const {
        if (!tiling_.turning)
            return reduce();
        const ReducePlan::Turning& turning = *tiling_.turning;
        const HostBuffer results(static_cast<std::size_t>(turning.results.layout.dense_size()) *
                                 size_of(turning.results.type));
        turning.memory.handle = results.data();
        reduce();
        if (const ShortAxesCopy copy(turning.target); copy.suits())
            return copy.run(results.data());
        MapLoop(copy_kernel(size_of(turning.results.type)), *movers_, {&turning.results, 1}, {&turning.target, 1})
            .run();
    }

private:
    WEFT_PLANNING void reduce() const {
        const Index parts = tiling_.parts;
        const Index own_bytes = threads_ * scratch_bytes();
        const HostBuffer scratch(
            static_cast<std::size_t>(own_bytes + (parts == 1 ? 0 : pieces() * tiling_.part_bytes)));
        std::byte* results = scratch.data() + own_bytes;
        // A search of one block ends with the part that has a final state. The first is tried before any thread wakes.
        const bool may_end = tiling_.searches && tiling_.blocks.count == 1 && parts > 1;
        std::atomic<Index> end = pieces();
        ReduceRunner own(tiling_, *movers_, scratch.data());
        const Index first = may_end ? 1 : 0;
        if (may_end && own.run_part(0, 0, results))
            end = first;
        const Index count = end - first;
        const Index tasks = local::min<Index>(count, threads_ == 1 ? 1 : 4 * Index{threads_});
        const auto run_task = [&](ReduceRunner& runner, Index task) {
            const Interval share = share_of(count, task, tasks);
            for (Index piece = first + share.begin; piece < local::min<Index>(first + share.end, end); ++piece) {
                if (parts == 1) {
                    runner.run_block(piece);
                } else if (runner.run_part(piece / parts, piece % parts, results + piece * tiling_.part_bytes) &&
                           may_end) {
                    for (Index known = end; piece < known && !end.compare_exchange_weak(known, piece + 1);) {
                    }
                }
            }
            if (streams())
                simd::end_streams();
        };
        parallel_for(tasks, count == 0 ? 1 : threads_, [&](Index task, int slot) {
            if (slot == 0) {
                run_task(own, task);
            } else {
                ReduceRunner runner(tiling_, *movers_, scratch.data() + slot * scratch_bytes());
                run_task(runner, task);
            }
        });
        for (Index block = 0; parts > 1 && block < tiling_.blocks.count; ++block)
            own.join_parts(block, may_end ? end.load() : parts, results + block * parts * tiling_.part_bytes);
    }

    [[nodiscard]] Index pieces() const { return tiling_.blocks.count * tiling_.parts; }

    ReducePlan tiling_;
    const Movers* movers_;
    int threads_ = 1;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
