#pragma once

// Runs the epilogue of a GEMM or a convolution on a tile of its sums, while the tile is in the first-level cache.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/planner.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/plane_runner.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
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
        : movers_(&movers), width_(epilogue.targets[0].shape().back()),
          most_lines_(divide_up(saves_memory ? 256 : 8192, most_columns + column_unit)) {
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
        for (Operand& operand : operands) {
            const Source& source = *operand.source;
            operand.strides = strides[operand.port];
            const Index down = operand.strides.back();
            const Index across = shape[last] == 1 ? 1 : source.layout.strides()[last];
            operand.strides.push_back(across);
            const bool is_matrix = source.is_memory() && row_axes_.size() == 1;
            const Port::Kind kind = Epilogue::is_product(source) ? Port::Kind::sums
                                    : is_matrix && across == 1   ? Port::Kind::plane
                                    : is_matrix && down == 0 && operand.port < epilogue.inputs.size()
                                        ? Port::Kind::spread
                                        : Port::Kind::other;
            const Port& port = ports_.push_back({kind, &source, down * operand.size(), operand.size()});
            if (kind == Port::Kind::plane && row_axes_[0] * local::abs(down) * operand.size() > 32768 &&
                fetched_.size() < 2)
                fetched_.push_back(operand.port);
            has_lines_ = has_lines_ && port.kind != Port::Kind::other;
        }
        for (const Source& target : epilogue.targets) {
            for (const Source& input : epilogue.inputs)
                in_place_ = in_place_ || overlap(target, input) != Overlap::none;
        }
        kernel_ = &(epilogue.program != nullptr ? static_cast<const Kernel&>(*epilogue.program)
                                                : copy_kernel(size_of(epilogue.targets[0].type)));
        plan_register_epilogue(epilogue);
        runner_.emplace(*kernel_, movers, std::move(operands), epilogue.inputs.size(), Shape{columns},
                        Shape{most_lines_, most_columns}, scratch);
        has_own_loop_ =
            epilogue.program != nullptr && can_end_in_kernels({0, columns}, simd::lane_count<simd::Vector<float>>);
        if (has_lines_ && !has_own_loop_)
            plan_lines(!saves_memory && width_ == most_columns, scratch);
    }

    /// Whether `run` is much faster on sums whose rows follow each other without gaps.
    [[nodiscard]] bool joins_rows() const { return joined_rows_ > 1; }

    /// Stops prefetching the target.
    void note_cached_target() {
        if (!fetched_.empty() && fetched_.back() + 1 == ports_.size())
            fetched_.truncate(fetched_.size() - 1);
    }

    /// Prepares the scratch of a task that calls `run`.
    void start(std::byte* scratch) const {
        for (const Port& port : ports_) {
            if (port.buffer < 0)
                continue;
            const Source& source = *port.source;
            std::byte* const buffer = scratch + port.buffer;
            stage_plane(*movers_, buffer, source, source.layout.offset(), {},
                        {width_, 1, source.layout.strides().back()});
            for (Index bytes = width_ * port.size; bytes < joined_rows_ * width_ * port.size; bytes *= 2)
                std::memcpy(buffer + bytes, buffer, static_cast<std::size_t>(bytes));
        }
    }

    [[gnu::noinline]] void run(std::byte* scratch, Plane sums, Interval rows, Interval columns) const {
        if (has_own_loop_)
            return run_clamped_sum(sums, rows, columns);
        const auto run_joined = [&](Index lines, Index together) {
            if (lines == 0 || !has_lines_ || together * columns.size() < kernel_->lanes ||
                (in_place_ && together * columns.size() % kernel_->lanes != 0))
                return;
            run_lines(scratch, sums, rows.begin, columns, lines, together);
            sums.address += lines * together * sums.pitch;
            rows.begin += lines * together;
        };
        if (joins_rows() && columns.size() == width_ && sums.pitch == width_ * sums.step) {
            run_joined(rows.size() >> std::countr_zero(static_cast<std::uint64_t>(joined_rows_)), joined_rows_);
            run_joined(rows.size() < joined_rows_ ? 1 : 0, rows.size());
        }
        run_joined(rows.size(), 1);
        if (rows.size() > 0)
            run_any_layout(scratch, sums, rows, columns);
    }

    /// A last register that is not full needs masks.
    [[nodiscard]] bool can_end_in_kernels(Interval columns, Index lanes) const {
        return sum_.terms != 0 && (simd::has_lane_masks || columns.size() % lanes == 0);
    }

    /// Sets up the register epilogue of the sums that start at this element. It prefetches the operands of the pass's
    /// epilogue and, if `computes`, computes that epilogue too.
    void extend(RegisterEpilogue& epilogue, Index row, Index column, bool computes) const {
        for (const std::size_t port : fetched_)
            epilogue.fetched.push_back(ports_[port].from(row, column));
        if (!computes)
            return;
        for (const std::size_t port : addends_)
            epilogue.addends.push_back(ports_[port].from(row, column));
        epilogue.to = ports_.back().from(row, column);
        epilogue.clamps = sum_.bounds != Bounds{};
        epilogue.bounds = sum_.bounds;
        epilogue.leaks = sum_.leak != Leak::none;
        epilogue.slope = sum_.slope;
        if (sum_.leak == Leak::input)
            epilogue.slopes = ports_[sum_.terms].from(0, column).address;
    }

private:
    /// An input or a target.
    struct Port {
        enum class Kind : std::uint8_t {
            sums,
            plane,  ///< its rows are contiguous and evenly spaced
            spread, ///< it is the same for all rows, but not contiguous
            other
        };

        Kind kind;
        const Source* source;
        Index pitch;
        Index size;
        Index buffer = -1; ///< where its one row is repeated, if it is

        [[nodiscard]] Plane from(Index row, Index column) const {
            return {source->host_address() + row * pitch + column * size, pitch, size};
        }
    };

    /// The terms are added in the formula's order, so that the bits are those of the compiled map.
    WEFT_PLANNING void plan_register_epilogue(const Epilogue& epilogue) {
        const ClampedSum* const sum = epilogue.program == nullptr ? &clamped_sum_v<Input<float>> : kernel_->clamped_sum;
        if (sum == nullptr || ports_.back().kind != Port::Kind::plane)
            return;
        if (sum->leak == Leak::input && (ports_[sum->terms].kind != Port::Kind::plane || ports_[sum->terms].pitch != 0))
            return;
        bool has_product = false;
        for (std::size_t turn = 0; turn < sum->terms; ++turn) {
            const std::size_t term = (sum->last + 1 + turn) % sum->terms;
            if (ports_[term].kind == Port::Kind::sums && !has_product && turn < 2)
                has_product = true;
            else if (ports_[term].kind == Port::Kind::plane)
                addends_.push_back(term);
            else
                return;
        }
        sum_ = *sum;
    }

    /// Short rows would spend most of their time on loop overhead. If every operand is either dense or the same for all
    /// rows, a few rows make one line, and operands of the second kind are repeated in a buffer.
    WEFT_PLANNING void plan_lines(bool has_whole_rows, ScratchPlan& scratch) {
        bool joins = has_whole_rows && width_ < 256 && ports_.back().pitch != 0;
        for (const Port& port : ports_)
            joins = joins && (port.kind == Port::Kind::sums || port.pitch == 0 || port.pitch == width_ * port.size);
        while (joins && joined_rows_ < row_axes_[0] &&
               joined_rows_ * width_ < (joined_rows_ * width_ % kernel_->lanes == 0 ? 256 : 1024))
            joined_rows_ *= 2;
        for (Port& port : ports_) {
            if (port.kind == Port::Kind::spread || (port.kind == Port::Kind::plane && port.pitch == 0 && joins_rows()))
                port.buffer = scratch.reserve(joined_rows_ * width_ * port.size);
        }
        planes_ = scratch.reserve(static_cast<Index>(ports_.size() * sizeof(Plane)));
    }

    /// For sums that no micro-kernel has ended, such as Winograd's.
    [[gnu::noinline, gnu::flatten]] void run_clamped_sum(const Plane& sums, Interval rows, Interval columns) const {
        using V = simd::Vector<float>;
        constexpr Index lanes = simd::lane_count<V>;
        RegisterEpilogue epilogue{};
        extend(epilogue, rows.begin, columns.begin, true);
        for (Index row = 0; row < rows.size();) {
            const Index count = rows.size() - row >= 4 ? 4 : 1;
            for (Index column = 0; column < columns.size(); column += lanes) {
                const TilePlace place{row, column, count,
                                      simd::first_lanes(local::min(lanes, columns.size() - column))};
                const auto load = [&](Index line) { return simd::load<V>(sums.at(row + line, column)); };
                if (count == 4) {
                    V tile[4]{load(0), load(1), load(2), load(3)}; // NOLINT(*-avoid-c-arrays)
                    store_tile<4, 1>(tile, epilogue, place);
                } else {
                    V only = load(0);
                    store_tile<1, 1>(&only, epilogue, place);
                }
            }
            row += count;
        }
    }

    /// Each line is `together` rows.
    void run_lines(std::byte* scratch, const Plane& sums, Index row, Interval columns, Index lines,
                   Index together) const {
        Plane* const planes = reinterpret_cast<Plane*>(scratch + planes_);
        Plane* next = planes;
        for (const Port& port : ports_) {
            *next = port.kind == Port::Kind::sums ? sums
                    : port.buffer >= 0 ? Plane{scratch + port.buffer + columns.begin * port.size, 0, port.size}
                                       : port.from(row, columns.begin);
            next++->pitch *= together;
        }
        kernel_->plane_loop(*kernel_, planes, lines, together * columns.size(), Stores::plain, nullptr);
    }

    WEFT_PLANNING void run_any_layout(std::byte* scratch, Plane sums, Interval rows, Interval columns) const {
        const std::size_t inner = row_axes_.size() - 1;
        Shape corner = row_axes_;
        corner.push_back(columns.begin);
        while (rows.begin < rows.end) {
            Index rest = rows.begin;
            for (std::size_t axis = inner; axis > 0; rest /= row_axes_[axis--])
                corner[axis] = rest % row_axes_[axis];
            corner[0] = rest;
            const Index lines = local::min(local::min(rows.size(), row_axes_[inner] - corner[inner]), most_lines_);
            // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor always makes it
            runner_->run(scratch, corner, lines, columns.size(), sums);
            sums.address += lines * sums.pitch;
            rows.begin += lines;
        }
    }

    const Kernel* kernel_ = nullptr;
    const Movers* movers_;
    Index width_; // the columns of all groups
    Index most_lines_;
    Shape row_axes_;
    List<Port> ports_;
    List<std::size_t> fetched_;
    List<std::size_t> addends_;
    ClampedSum sum_;            // it has no terms unless the kernels can compute the epilogue
    bool in_place_ = false;     // then packs must not overlap
    bool has_own_loop_ = false; // then the kernel is never run
    bool has_lines_ = true;
    Index joined_rows_ = 1; // a power of two
    Index planes_ = 0;
    std::optional<PlaneRunner> runner_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
