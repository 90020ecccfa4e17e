#pragma once

// Runs the stages of a pass over rows, one block at a time, on one thread.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/kernel/scan.hpp>
#include <weft/cpu/reduce/accumulator.hpp>
#include <weft/cpu/reduce/plan.hpp>
#include <weft/cpu/reduce/tile.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/expr/reduce/plan.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class ReduceRunner {
public:
    WEFT_PLANNING ReduceRunner(const ReducePlan& tiling, const Movers& movers, std::byte* scratch)
        : tiling_(&tiling), stages_(tiling.plan.stages.begin(), tiling.plan.stages.size()),
          tile_(tiling, movers, scratch), accumulators_(stages_.size()), places_(tiling.placements.size()) {
        for (std::size_t number = 0; number < stages_.size(); ++number) {
            const RowStage& stage = stages_[number];
            const bool folds = stage.step->kind == StepKind::reduce;
            accumulators_.push_back(
                {folds ? &fold_kernel(stage) : nullptr, own(number).slot, scratch + own(number).work});
            while (ports_.size() <= stage.feeds.size() + stage.outputs.size()) {
                ports_.push_back(scratch);
                packs_.push_back({scratch, 0, 0});
            }
        }
    }

    WEFT_PLANNING void run_block(Index block) {
        tile_.move_to_block(block);
        if (tiling_->fetched_input != nullptr) {
            tile_.move_to_chunk(0);
            lookahead_ = {{tile_.next_block(*tiling_->fetched_input)}, {tile_.next_block(*tiling_->fetched_output)}};
        }
        finish_rows(0);
        for (int number = 0; number < tiling_->plan.sweeps; ++number) {
            sweep(number, {0, tiling_->chunks.count});
            finish_rows(number + 1);
        }
    }

    /// Runs one part of a block that has a single sweep, and leaves its states at `results`. Returns whether a search
    /// has ended in it, so that the later parts do not matter.
    WEFT_PLANNING bool run_part(Index block, Index part, std::byte* results) {
        tile_.move_to_block(block);
        finish_rows(0);
        const Index first = part * tiling_->part_chunks;
        sweep(0, {first, local::min(first + tiling_->part_chunks, tiling_->chunks.count)});
        for (std::size_t number = 0; number < stages_.size(); ++number)
            std::memcpy(results + own(number).part_offset, accumulators_[number].total().planes,
                        static_cast<std::size_t>(own(number).slot.bytes));
        return has_found_;
    }

    /// Finishes a block from the states that its first parts left.
    WEFT_PLANNING void join_parts(Index block, Index parts, const std::byte* results) {
        tile_.move_to_block(block);
        finish_rows(0);
        for (Index part = 0; part < parts; ++part, results += tiling_->part_bytes) {
            for (std::size_t number = 0; number < stages_.size(); ++number) {
                if (stages_[number].step->kind != StepKind::reduce)
                    continue;
                std::memcpy(accumulators_[number].current().planes, results + own(number).part_offset,
                            static_cast<std::size_t>(own(number).slot.bytes));
                accumulators_[number].end_run(state_count(stages_[number]), part + 1 == parts);
            }
        }
        finish_rows(1);
    }

private:
    static const FoldKernel& fold_kernel(const RowStage& stage) {
        return *static_cast<const FoldKernel*>(stage.step->program);
    }

    [[nodiscard]] const Placement& own(std::size_t stage) const { return tiling_->placement({stage, true}); }
    [[nodiscard]] Index state_count(const RowStage& stage) const {
        return tile_.rows() * (has_lanes() ? fold_kernel(stage).lanes : 1);
    }
    /// Whether each row has a pack of states.
    [[nodiscard]] bool has_lanes() const { return tiling_->along && !tiling_->searches; }

    WEFT_PLANNING void sweep(int number, Interval chunks) {
        has_found_ = false;
        for (Index chunk = 0; chunk < chunks.size() && !has_found_; ++chunk) {
            tile_.move_to_chunk(chunks.begin + chunk);
            for (std::size_t index = 0; index < stages_.size(); ++index) {
                const RowStage& stage = stages_[index];
                // Rows that fit one tile stay in its buffers from sweep to sweep.
                if (!stage.runs_in(number) || (tiling_->chunks.count == 1 && std::countr_zero(stage.sweeps) != number))
                    continue;
                places_.truncate(0);
                for (const RowFeed& feed : stage.feeds) {
                    if (!feed.is_stage && &feed != tiling_->unread_positions)
                        tile_.load(feed.number);
                    places_.push_back(tile_.place(feed));
                }
                if (stage.step->kind == StepKind::reduce && tiling_->searches)
                    search(index, chunk == 0);
                else if (stage.step->kind == StepKind::reduce)
                    fold(index, chunk, chunk + 1 == chunks.size());
                else if (stage.step->kind == StepKind::scan)
                    scan(index, chunk == 0);
                else
                    map(index);
            }
        }
    }

    /// The prefetch streams at the pace of a stage, or null if the stage does none of the prefetching.
    Lookahead* lookahead(std::size_t stage) {
        lookahead_.input.step = own(stage).pace.input.step;
        lookahead_.output.step = own(stage).pace.output.step;
        return lookahead_.input.step == 0 ? nullptr : &lookahead_;
    }

    /// A row along a line is folded as lines of one pack each, so there the tile's lines are the fold's packs.
    void aim_fold(Index lanes, Index line, Index column) const {
        for (std::size_t port = 0; port < places_.size(); ++port) {
            const Plane& place = places_[port];
            packs_[port] = tiling_->along ? Plane{place.at(line, column), lanes * place.step, place.pitch}
                                          : Plane{place.at(line, column), place.pitch, lanes * place.step};
        }
    }

    WEFT_PLANNING void map(std::size_t index) {
        const RowStage& stage = stages_[index];
        const Kernel& kernel = kernel_of(*stage.step);
        if (stage.outputs.empty())
            places_.push_back(tile_.place({index, true}));
        for (const std::size_t output : stage.outputs)
            places_.push_back(tile_.place({output, false}));

        const Index width = tile_.width() < tiling_->lanes ? round_up(tile_.width(), kernel.lanes) : tile_.width();
        if (stage.step->program == nullptr) {
            const Index size = own(index).size;
            tile_.mover(own(index))
                .copy_plane(places_[1].address, places_[0].address,
                            {tile_.lines(), places_[1].pitch / size, places_[0].pitch / size},
                            {tile_.width(), 1, places_[0].step / size});
        } else {
            const Stores stores = tiling_->streams && !stage.outputs.empty() ? Stores::non_temporal : Stores::plain;
            kernel.plane_loop(kernel, places_.begin(), tile_.lines(), width, stores, lookahead(index));
        }
        for (const std::size_t output : stage.outputs) {
            if (tiling_->placements[output].route != Placement::Route::direct)
                tile_.store(output, tile_.place({output, false}).address);
        }
    }

    WEFT_PLANNING void fold(std::size_t index, Index chunk, bool is_last) {
        const FoldKernel& kernel = fold_kernel(stages_[index]);
        Accumulator& accumulator = accumulators_[index];
        const bool fresh = chunk % tiling_->run_chunks == 0;
        const Index lanes = kernel.lanes;
        const Index width = tile_.width();
        const Index whole = width & -lanes;
        const Index last_pack = local::max<Index>(0, width - lanes);
        const Interval spoilt = width < lanes ? Interval{width, lanes} : Interval{0, whole - last_pack};
        States states = accumulator.current();
        states.are_shrunk = index == retried_;
        aim_fold(lanes, 0, 0);
        if (tiling_->along) {
            kernel.fold(kernel, packs_.begin(), whole / lanes, tile_.rows() * lanes, states, fresh, lookahead(index),
                        false);
            for (Index row = 0; whole != width && row < tile_.rows(); ++row) {
                aim_fold(lanes, row, last_pack);
                accumulator.fold_some(packs_.begin(), 1, states + row * lanes, false, spoilt);
            }
        } else {
            kernel.fold(kernel, packs_.begin(), tile_.lines(), local::max(whole, lanes), states, fresh, nullptr,
                        tiling_->fetches_below);
            if (whole != width && whole != 0) {
                aim_fold(lanes, 0, last_pack);
                accumulator.fold_some(packs_.begin(), tile_.lines(), states + last_pack, fresh, spoilt);
            }
        }
        if (is_last || (chunk + 1) % tiling_->run_chunks == 0)
            accumulator.end_run(state_count(stages_[index]), is_last);
    }

    WEFT_PLANNING void search(std::size_t index, bool fresh) {
        const FoldKernel& kernel = fold_kernel(stages_[index]);
        const States states = accumulators_[index].total();
        const Index first = tiling_->unread_positions != nullptr ? tile_.offset(*tiling_->unread_positions) : 0;
        has_found_ = true;
        for (Index row = 0; row < tile_.rows(); ++row) {
            const SearchedLine line{row,
                                    tile_.width(),
                                    first,
                                    (states + row).address(0, kernel.part_sizes[0]),
                                    (states + row).address(1, sizeof(Index)),
                                    fresh};
            has_found_ = kernel.search(kernel, places_.begin(), line) && has_found_;
        }
    }

    WEFT_PLANNING void scan(std::size_t index, bool fresh) {
        const ScanKernel& kernel = *static_cast<const ScanKernel*>(stages_[index].step->program);
        const Placement& placement = own(index);
        const Index size = placement.size;
        const Plane in = places_[0];
        const Plane out = tile_.place({index, true});
        const Index width = tile_.width();
        std::byte* carries = tile_.scratch(placement.work);
        if (tiling_->along) {
            for (Index line = 0; line < tile_.lines(); ++line) {
                tile_.mover(placement).copy_plane(out.at(line, 0), in.at(line, 0), {}, {width, 1, in.step / size});
                const std::byte* carry = fresh ? nullptr : carries + line * size;
                scan_line(kernel, tile_.mover(placement), size, out.at(line, 0), width, carry,
                          tile_.scratch(placement.spread));
                if (kernel.mend != nullptr) {
                    const Index first = kernel.last_tells(carry) ? width - 1 : 0;
                    if (!kernel.are_finite(out.at(line, first), width - first))
                        kernel.mend(in.at(line, 0), in.step, out.at(line, 0), size, width, carry);
                }
                std::memcpy(carries + line * size, out.at(line, width - 1), static_cast<std::size_t>(size));
            }
        } else {
            for (Index next = 0; next < width; next += kernel.lanes) {
                const Index column = local::max<Index>(0, local::min(next, width - kernel.lanes));
                kernel.loop({in.at(0, column), in.pitch, size}, {out.at(0, column), out.pitch, size}, tile_.lines(),
                            fresh ? nullptr : carries + column * size, nullptr);
            }
            bool mends = false;
            if (kernel.mend != nullptr) {
                // Down a column, the carry joins each result last, so its size does not matter.
                for (Index line = kernel.last_tells(nullptr) ? tile_.lines() - 1 : 0; line < tile_.lines(); ++line)
                    mends = mends || !kernel.are_finite(out.at(line, 0), width);
            }
            for (Index column = 0; mends && column < width; ++column)
                kernel.mend(in.at(0, column), in.pitch, out.at(0, column), out.pitch, tile_.lines(),
                            fresh ? nullptr : carries + column * size);
            std::memcpy(carries, out.at(tile_.lines() - 1, 0), static_cast<std::size_t>(width * size));
        }
        for (const std::size_t output : stages_[index].outputs)
            tile_.store(output, out.address);
    }

    /// Computes the values of rows that become known after so many sweeps.
    WEFT_PLANNING void finish_rows(int sweeps) {
        for (std::size_t index = 0; index < stages_.size(); ++index) {
            const RowStage& stage = stages_[index];
            if (stage.level != Level::row || stage.ready != sweeps)
                continue;
            if (stage.is_row_map())
                map_rows(index);
            else
                finish_fold(index);
            if (own(index).is_spread)
                tile_.spread(own(index));
            for (const std::size_t output : stage.outputs)
                tile_.store(output,
                            tile_.row_place(stage.is_row_map() ? RowFeed{output, false} : RowFeed{index, true}));
        }
    }

    void map_rows(std::size_t index) {
        const RowStage& stage = stages_[index];
        std::byte** port = ports_.begin();
        for (const RowFeed& feed : stage.feeds) {
            if (!feed.is_stage)
                tile_.load(feed.number);
            *port++ = tile_.row_place(feed);
        }
        *port = tile_.row_place({index, true});
        for (const std::size_t output : stage.outputs)
            *port++ = tile_.row_place({output, false});
        const Kernel& kernel = kernel_of(*stage.step);
        kernel.loop(kernel, ports_.begin(), round_up(tile_.rows(), kernel.lanes));
    }

    void finish_fold(std::size_t index) {
        const FoldKernel& kernel = fold_kernel(stages_[index]);
        const Accumulator& accumulator = accumulators_[index];
        if (tiling_->chunks.count == 0)
            kernel.fold(kernel, packs_.begin(), 0, tiling_->pitch, accumulator.total(), true, nullptr, false);
        kernel.finish(kernel, tile_.row_place({index, true}), accumulator.total(), tile_.rows(), has_lanes());
        if (kernel.are_finite != nullptr && tiling_->chunks.count != 0 &&
            !kernel.are_finite(tile_.row_place({index, true}), tile_.rows()))
            retry_fold(index);
    }

    /// Tells the overflow of a partial sum from an overflow of the whole sum, by sweeping over the rows again with
    /// terms that are scaled down.
    WEFT_PLANNING void retry_fold(std::size_t index) {
        const FoldKernel& kernel = fold_kernel(stages_[index]);
        const HostBuffer shrunk(static_cast<std::size_t>((tile_.rows() + kernel.lanes) * own(index).size));
        retried_ = index;
        sweep(stages_[index].ready - 1, {0, tiling_->chunks.count});
        retried_ = Feed::no_stage;
        kernel.finish(kernel, shrunk.data(), accumulators_[index].total(), tile_.rows(), tiling_->along);
        kernel.mend(tile_.row_place({index, true}), shrunk.data(), tile_.rows());
    }

    const ReducePlan* tiling_;
    std::span<const RowStage> stages_;
    RowTile tile_;
    List<Accumulator> accumulators_; // for each stage, though only reductions use theirs
    List<Plane> places_;             // of the ports of the stage that is running
    List<std::byte*> ports_;
    List<Plane> packs_; // as a fold takes them
    Lookahead lookahead_;
    bool has_found_ = false; // whether a search has a final state for every row
    std::size_t retried_ = Feed::no_stage;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
