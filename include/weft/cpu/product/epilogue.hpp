#pragma once

// Runs the epilogue of a GEMM or a convolution on a tile of its sums, while the tile is in the first-level cache.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/planner.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/plane_runner.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Sees the result as a matrix: the last axis is the columns, and all others together the rows.
class EpilogueRunner {
public:
    /// Tiles are cut at multiples of this many columns, so that their lines are whole packs.
    static constexpr Index column_unit = simd::register_bytes < 32 ? 32 : simd::register_bytes;
    /// A line of sums is followed by this many bytes that may be read.
    static constexpr Index slack = 8 * simd::widest_register_bytes;

    /// The tiles cut groups of `columns` columns into parts of at most `most_columns`.
    WEFT_PLANNING EpilogueRunner(const Epilogue& epilogue, const Movers& movers, Index columns, Index most_columns,
                                 ScratchPlan& scratch)
        : movers_(&movers), most_lines_(divide_up(saves_memory ? 256 : 8192, most_columns + column_unit)) {
        const Shape& shape = epilogue.targets[0].shape();
        const std::size_t last = shape.size() - 1;
        List<Operand> operands;
        List<Shape> strides;
        for (const List<Source>* sources : {&epilogue.inputs, &epilogue.targets}) {
            for (const Source& source : *sources) {
                operands.push_back({&source, {}, operands.size()});
                operands.back().route = Epilogue::is_product(source) ? Operand::Route::given : Operand::Route::direct;
                strides.push_back(leading_axes(loop_strides(source.layout, shape.size()), last));
            }
        }
        row_axes_ = leading_axes(shape, last);
        merge_axes(row_axes_, strides, 0);
        List<Plane> planes; // of the operands, with no address unless they are that simple
        for (Operand& operand : operands) {
            const Index across = operand.source->layout.strides()[last];
            operand.strides = strides[operand.port];
            operand.strides.push_back(shape[last] == 1 ? 1 : across);
            const Index down = strides[operand.port].back();
            const Index size = static_cast<Index>(size_of(operand.source->type));
            const bool is_plane = operand.source->is_memory() && row_axes_.size() == 1 && across == 1;
            planes.push_back({is_plane ? operand.source->host_address() : nullptr, down * size, size});
            if (is_plane && down != 0 && fetched_.count < fetched_.planes.size())
                fetched_.push_back(planes.back());
        }
        kernel_ = &(epilogue.program != nullptr ? static_cast<const Kernel&>(*epilogue.program)
                                                : copy_kernel(size_of(epilogue.targets[0].type)));
        plan_register_epilogue(epilogue, planes);
        runner_.emplace(*kernel_, movers, std::move(operands), epilogue.inputs.size(), Shape{columns},
                        Shape{most_lines_, most_columns}, scratch);
        if (!saves_memory && row_axes_.size() == 1 && columns == shape[last] && columns == most_columns &&
            columns % 8 == 0 && columns < 256)
            plan_joined_lines(epilogue, strides, scratch);
    }

    /// Prepares the scratch of a task.
    WEFT_PLANNING void start(std::byte* scratch) const {
        for (const JoinedPort& port : joined_ports_) {
            const Source& source = *port.source;
            if (port.buffer >= 0)
                stage_plane(*movers_, scratch + port.buffer, source, source.layout.offset(),
                            {joined_rows_, source.shape().back(), 0},
                            {source.shape().back(), 1, source.layout.strides().back()});
        }
    }

    [[gnu::noinline]] void run(std::byte* scratch, Plane sums, Interval rows, Interval columns) const {
        if (!joined_ports_.empty() && rows.size() >= joined_rows_ && sums.pitch == columns.size() * sums.step &&
            columns.size() == joined_ports_[0].source->shape().back())
            run_joined_lines(scratch, sums, rows, columns.size());
        const std::size_t inner = row_axes_.size() - 1;
        Shape corner = row_axes_;
        corner.push_back(columns.begin);
        while (rows.begin < rows.end) {
            Index rest = rows.begin;
            for (std::size_t axis = inner; axis > 0; rest /= row_axes_[axis--])
                corner[axis] = rest % row_axes_[axis];
            corner[0] = rest;
            const Index lines = std::min({rows.size(), row_axes_[inner] - corner[inner], most_lines_});
            // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor always makes it
            runner_->run(scratch, corner, lines, columns.size(), sums);
            sums.address += lines * sums.pitch;
            rows.begin += lines;
        }
    }

    [[nodiscard]] bool can_end_in_kernels(Interval columns, Index lanes) const {
        return whole_.to.address != nullptr && columns.size() % lanes == 0;
    }

    /// Sets up the register epilogue of the sums that start at this element. It prefetches the operands of the pass's
    /// epilogue and, if `computes`, computes that epilogue too.
    void extend(RegisterEpilogue& epilogue, Index row, Index column, bool computes) const {
        const auto from_here = [&](const Plane& plane) {
            return Plane{plane.at(row, column), plane.pitch, plane.step};
        };
        for (const Plane& plane : fetched_)
            epilogue.fetched.push_back(from_here(plane));
        if (!computes)
            return;
        for (const Plane& plane : whole_.addends)
            epilogue.addends.push_back(from_here(plane));
        epilogue.to = from_here(whole_.to);
        epilogue.clamps = whole_.clamps;
        epilogue.bounds = whole_.bounds;
    }

private:
    /// The terms are added in the formula's order, so that the bits are those of the compiled map.
    WEFT_PLANNING void plan_register_epilogue(const Epilogue& epilogue, const List<Plane>& planes) {
        const ClampedSum* const sum = epilogue.program == nullptr ? &clamped_sum_v<Input<float>> : kernel_->clamped_sum;
        if (sum == nullptr)
            return;
        RegisterEpilogue fused{planes.back(), {}, {}, !sum->is_plain_sum(), sum->bounds};
        bool has_product = false;
        for (std::size_t turn = 0; turn < sum->terms; ++turn) {
            const std::size_t term = (sum->last + 1 + turn) % sum->terms;
            if (Epilogue::is_product(epilogue.inputs[term]) && !has_product && turn < 2)
                has_product = true;
            else if (planes[term].address != nullptr)
                fused.addends.push_back(planes[term]);
            else
                return;
        }
        whole_ = fused;
    }

    // Short rows would spend most of their time on loop overhead. If every operand is either dense or the same for all
    // rows, a few rows make one line, and operands of the second kind are repeated in a buffer.
    struct JoinedPort {
        const Source* source;
        Index buffer; // -1 if it has none
    };

    WEFT_PLANNING void plan_joined_lines(const Epilogue& epilogue, const List<Shape>& row_strides,
                                         ScratchPlan& scratch) {
        const Index columns = epilogue.targets[0].shape().back();
        for (joined_rows_ = 1; joined_rows_ * columns < 256 || joined_rows_ * columns % column_unit != 0;)
            joined_rows_ *= 2;
        for (const List<Source>* sources : {&epilogue.inputs, &epilogue.targets}) {
            for (const Source& source : *sources) {
                const Index down = row_strides[joined_ports_.size()][0];
                if (source.is_index() || (down != 0 && (down != columns || source.layout.strides().back() != 1))) {
                    joined_ports_.truncate(0);
                    return;
                }
                const Index bytes = joined_rows_ * columns * static_cast<Index>(size_of(source.type));
                joined_ports_.push_back({&source, down == 0 && source.is_memory() && sources == &epilogue.inputs
                                                      ? scratch.reserve(bytes)
                                                      : -1});
            }
        }
        joined_planes_ = scratch.reserve(static_cast<Index>(joined_ports_.size() * sizeof(Plane)));
    }

    /// Runs the rows that can be joined, and advances the sums and the rows to those that remain.
    void run_joined_lines(std::byte* scratch, Plane& sums, Interval& rows, Index columns) const {
        Plane* const planes = reinterpret_cast<Plane*>(scratch + joined_planes_);
        const Index lines = rows.size() >> std::countr_zero(static_cast<std::uint64_t>(joined_rows_));
        Plane* next = planes;
        for (const JoinedPort& port : joined_ports_) {
            const Index size = static_cast<Index>(size_of(port.source->type));
            std::byte* const first = port.buffer >= 0 ? scratch + port.buffer
                                     : Epilogue::is_product(*port.source)
                                         ? sums.address
                                         : port.source->host_address() + rows.begin * columns * size;
            *next++ = {first, port.buffer >= 0 ? 0 : joined_rows_ * columns * size, size};
        }
        kernel_->plane_loop(*kernel_, planes, lines, joined_rows_ * columns, Stores::plain, nullptr);
        sums.address += lines * joined_rows_ * sums.pitch;
        rows.begin += lines * joined_rows_;
    }

    const Kernel* kernel_ = nullptr;
    const Movers* movers_;
    Index most_lines_;
    Shape row_axes_;
    Planes<2> fetched_;
    RegisterEpilogue whole_{}; // with no target unless the kernels can compute the epilogue
    List<JoinedPort> joined_ports_;
    Index joined_rows_ = 0;
    Index joined_planes_ = 0;
    std::optional<PlaneRunner> runner_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
