#pragma once

// The cache blocking of a GEMM: along K so that panels stay in the second-level cache, and along the rows and columns
// for threads.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A block along K: some whole runs of a row of the left operand, or a part of one run.
struct KBlock {
    Interval runs;
    Interval words; ///< of each run
    Index start;    ///< in the whole of K

    [[nodiscard]] Index size() const { return runs.size() * words.size(); }
};

/// The order of every sum follows from this, so it never depends on the threads.
class KBlocks {
public:
    KBlocks(Index runs, Index length, Index most)
        : runs_(runs), length_(length), parts_of_run_(divide_up(length, most)),
          part_(local::min(length, round_up(divide_up(length, parts_of_run_), 16))),
          runs_together_(divide_up(runs, divide_up(runs, local::max<Index>(most / length, 1)))) {
        parts_of_run_ = divide_up(length, part_);
        count_ = divide_up(runs_, runs_together_) * parts_of_run_;
    }

    [[nodiscard]] Index count() const { return count_; }
    [[nodiscard]] Index largest() const { return runs_together_ * part_; }
    [[nodiscard]] Index total() const { return runs_ * length_; }

    KBlock operator[](Index block) const {
        if (block == 0)
            return {{0, runs_together_}, {0, part_}, 0};
        const Index run = block / parts_of_run_ * runs_together_;
        const Index word = block % parts_of_run_ * part_;
        return {{run, local::min(run + runs_together_, runs_)},
                {word, local::min(word + part_, length_)},
                run * length_ + word};
    }

private:
    Index runs_;
    Index length_;
    Index parts_of_run_;
    Index part_;
    Index runs_together_;
    Index count_ = 0;
};

/// Few enough that a thread mostly reads what it has read before, and enough to even out threads of different speeds.
inline constexpr Index tasks_per_thread = 8;

/// Tasks over a number of matrices, each cut into nearly equal parts of whole strips and whole units of columns.
class TaskGrid {
public:
    struct Task {
        Index matrix;
        Interval rows;
        Interval units;
    };

    /// Each part of the rows reads all of the right operand, and each part of the columns all of the left.
    /// `unit_in_rows` tells how many rows cost as much to read as one unit does.
    WEFT_PLANNING TaskGrid(Index matrices, Index rows, Index most_rows, Index units, double unit_in_rows, int threads)
        : matrices_(matrices), rows_(rows), strips_(divide_up(rows, strip_rows)), units_(units) {
        const Index fewest = divide_up(strips_, divide_up(most_rows, strip_rows));
        double least = 0;
        for (Index across = 1; across <= local::min<Index>(units, threads); ++across) {
            // Only the most parts that fit some number of rounds can be best, and two such numbers are enough.
            const Index fewest_rounds = divide_up(matrices * fewest * across, threads);
            for (Index more = 0; more < (threads == 1 ? 1 : 2); ++more) {
                const Index down = local::min(strips_, (fewest_rounds + more) * threads / (matrices * across));
                const auto height = static_cast<double>(local::min(rows, divide_up(strips_, down) * strip_rows));
                const auto width = static_cast<double>(divide_up(units, across)) * unit_in_rows;
                const auto rounds = static_cast<double>(divide_up(matrices * down * across, threads));
                const double cost = rounds * (height * width + 8 * (height + width));
                if (least == 0 || cost < least) {
                    least = cost;
                    down_ = down;
                    across_ = across;
                }
            }
        }
        threads_ = static_cast<int>(local::min<Index>(threads, count()));
    }

    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] Index row_parts() const { return down_; }
    /// In one task, as whole strips.
    [[nodiscard]] Index most_rows() const { return divide_up(strips_, down_) * strip_rows; }

    /// Cuts the tasks further where there are few, so that a thread which is ahead can relieve one which is behind, as
    /// on cores of different speeds. The whole takes so many multiply-adds of registers. Cutting rows is cheaper,
    /// unless each part would pack the right operand again.
    WEFT_PLANNING void refine(double steps, bool cuts_rows) {
        constexpr Index least_steps = 16'000;
        const Index most = threads_ == 1 ? 1 : divide_up(tasks_per_thread * threads_, count());
        const Index wanted =
            local::clamp<Index>(static_cast<Index>(steps / static_cast<double>(count() * least_steps)), 1, most);
        pieces_down_ = cuts_rows ? local::clamp<Index>(strips_ / down_ / 2, 1, wanted) : 1;
        pieces_across_ = local::clamp<Index>(units_ / across_, 1, wanted / pieces_down_);
    }

    /// Calls `body(task, scratch)` for each task, with `scratch_bytes` of its thread's own.
    template <class Body>
    void run(Index scratch_bytes, const Body& body) const {
        const HostBuffer scratch(static_cast<std::size_t>(threads_ * scratch_bytes));
        if (count() == 1)
            return body(Task{0, {0, rows_}, {0, units_}}, scratch.data());
        const Index each = pieces_down_ * pieces_across_;
        const Index shares = local::min<Index>(count() * each, 16 * Index{threads_});
        parallel_for(shares, threads_, [&](Index share, int slot) {
            const Interval pieces = share_of(count() * each, share, shares);
            for (Index piece = pieces.begin; piece < pieces.end; ++piece)
                body(piece_of(piece / each, piece % each), scratch.data() + slot * scratch_bytes);
        });
    }

private:
    [[nodiscard]] Index count() const { return matrices_ * down_ * across_; }

    [[nodiscard]] Task piece_of(Index task, Index piece) const {
        const auto part = [](Interval whole, Index number, Index parts) {
            const Interval own = share_of(whole.size(), number, parts);
            return Interval{whole.begin + own.begin, whole.begin + own.end};
        };
        const Interval strips =
            part(share_of(strips_, task / across_ % down_, down_), piece % pieces_down_, pieces_down_);
        return {task / across_ / down_,
                {strips.begin * strip_rows, local::min(strips.end * strip_rows, rows_)},
                part(share_of(units_, task % across_, across_), piece / pieces_down_, pieces_across_)};
    }

    Index matrices_;
    Index rows_;
    Index strips_;
    Index units_;
    Index down_ = 1;
    Index across_ = 1;
    Index pieces_down_ = 1; // of a task
    Index pieces_across_ = 1;
    int threads_ = 1;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
