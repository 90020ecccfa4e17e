#pragma once

// Pooling on the CPU. A piece of a row of windows goes through the first-level cache in three steps: the input's rows
// are combined into one line, whose padding holds the identity; that line is combined along itself; and the states are
// finished.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/reduce/window_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/reduce/window_fold.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class WindowLoop {
public:
    WEFT_PLANNING WindowLoop(const WindowKernel& kernel, const void* formula, const SlidingWindows& windows,
                             const Source& input, const Source& target)
        : kernel_(kernel), formula_(formula), windows_(windows), across_(windows.axes[2]), input_(input),
          target_(target), column_bytes_(windows.inner * kernel.state_size) {
        const Slide& slide = across_.slide;
        // A piece spans several windows, since its neighbours combine the columns that they share with it again.
        const Index columns = local::max(line_bytes / column_bytes_, 4 * slide.reach());
        piece_ = local::clamp(columns / slide.stride, Index{1}, across_.places);
        const Index line = span(piece_) * column_bytes_ + 3 * WindowKernel::slack * kernel.state_size;
        scratch_.reserve(line);
        states_offset_ = scratch_.reserve(line);
    }

    WEFT_PLANNING void run() {
        const Index pieces = divide_up(across_.places, piece_);
        const Index total = windows_.outer * windows_.axes[0].places * windows_.axes[1].places * pieces;
        const Index taps = windows_.axes[0].slide.taps * windows_.axes[1].slide.taps + across_.slide.taps;
        const int threads = threads_for(total * span(piece_), taps * column_bytes_, total);
        const HostBuffer memory(static_cast<std::size_t>(threads * scratch_.size() + 8 * counts()));
        make_tables(reinterpret_cast<std::int32_t*>(memory.data() + threads * scratch_.size()));
        const Index tasks = local::min(total, Index{threads == 1 ? 1 : 4 * threads});
        parallel_for(tasks, threads, [&](Index task, int slot) {
            run_pieces(share_of(total, task, tasks), pieces, memory.data() + slot * scratch_.size());
        });
    }

private:
    friend class WindowBands;

    static constexpr Index line_bytes = 8192;

    /// The input's rows that a row of windows reads.
    struct Row {
        TapGrid grid;
        std::int32_t divisor;
    };

    /// The columns under some adjacent windows.
    [[nodiscard]] Index span(Index places) const { return (places - 1) * across_.slide.stride + across_.slide.reach(); }

    [[nodiscard]] Index counts() const { return across_.places * windows_.inner + WindowKernel::slack; }

    /// The memory holds twice `counts()`.
    void make_tables(std::int32_t* table) {
        staged_ = count_columns(table, false);
        divisors_ = windows_.counts_padding ? count_columns(table + counts(), true) : staged_;
    }

    const std::byte* count_columns(std::int32_t* table, bool with_padding) const {
        for (Index place = 0; place < across_.places; ++place)
            std::fill_n(table + place * windows_.inner, windows_.inner,
                        static_cast<std::int32_t>(across_.taps_inside(place, with_padding).size()));
        std::fill_n(table + across_.places * windows_.inner, WindowKernel::slack, 1);
        return reinterpret_cast<const std::byte*>(table);
    }

    [[nodiscard]] Row row_at(Index item, Index z, Index y) const {
        const WindowAxis& deep = windows_.axes[0];
        const WindowAxis& down = windows_.axes[1];
        const Interval planes = deep.taps_inside(z);
        const Interval rows = down.taps_inside(y);
        const bool padded = windows_.counts_padding;
        const Index divisor = deep.taps_inside(z, padded).size() * down.taps_inside(y, padded).size();
        const Index pitch = across_.extent * windows_.inner * kernel_.input_size;
        const Index plane = item * deep.extent + deep.start(z) + planes.begin * deep.slide.dilation;
        const Index first = plane * down.extent + down.start(y) + rows.begin * down.slide.dilation;
        return {{input_.host_address() + (planes.size() * rows.size() == 0 ? 0 : first * pitch), rows.size(),
                 down.slide.dilation * pitch, planes.size(), deep.slide.dilation * down.extent * pitch},
                static_cast<std::int32_t>(divisor)};
    }

    void run_pieces(Interval share, Index pieces, std::byte* scratch) const {
        const Index height = windows_.axes[1].places;
        const Index depth = windows_.axes[0].places;
        Index number = share.begin / pieces;
        std::array<Index, 3> at{number / height / depth, number / height % depth, number % height};
        for (Index left = share.size(), place = share.begin % pieces * piece_; left > 0; place = 0, ++number) {
            const Row row = row_at(at[0], at[1], at[2]);
            for (; place < across_.places && left > 0; place += piece_, --left)
                run_piece(row, number, {place, local::min(place + piece_, across_.places)}, scratch);
            if (++at[2] == height)
                at = at[1] + 1 == depth ? std::array<Index, 3>{at[0] + 1, 0, 0}
                                        : std::array<Index, 3>{at[0], at[1] + 1, 0};
        }
    }

    void run_piece(const Row& row, Index number, Interval places, std::byte* scratch) const {
        const Index inner = windows_.inner;
        const Slide& slide = across_.slide;
        const Index count = places.size() * inner;
        fold_rows(row.grid, across_.start(places.begin), span(places.size()), scratch);

        std::byte* states = scratch + states_offset_;
        const TapGrid columns{scratch, slide.taps, slide.dilation * column_bytes_};
        if (slide.taps == 1 && slide.stride == 1) {
            states = scratch;
        } else if (slide.stride == 1) {
            kernel_.fold_states(columns, states, count, 1, 0);
        } else if (slide.stride == 2 && inner == 1) {
            kernel_.fold_states(columns, states, 2 * count - 1, 1, 0);
            kernel_.halve(states, count);
        } else {
            kernel_.fold_states(columns, states, inner, places.size(), slide.stride * column_bytes_);
        }

        const Index first = places.begin * inner;
        kernel_.finish(formula_, states,
                       {static_cast<std::int32_t>(row.grid.taps * row.grid.groups), staged_ + 4 * first},
                       {row.divisor, divisors_ + 4 * first},
                       target_.host_address() + (number * across_.places * inner + first) * kernel_.result_size, count);
    }

    /// Writes the states of `columns` columns from `start` on, each of which may lie outside the input.
    void fold_rows(TapGrid grid, Index start, Index columns, std::byte* line) const {
        const Index inner = windows_.inner;
        const Index before = local::clamp(-start, Index{0}, columns);
        const Index end = grid.taps * grid.groups == 0 ? before : local::clamp(across_.extent - start, before, columns);
        if (before > 0)
            kernel_.fill(line, before * inner);
        if (end > before) {
            grid.first += (start + before) * inner * kernel_.input_size;
            fold_inside(grid, (end - before) * inner, line + before * column_bytes_);
        }
        if (end < columns)
            kernel_.fill(line + end * column_bytes_, (columns - end) * inner);
    }

    /// The last pack of a line runs on into the next. Only where the input ends does it go through copies.
    void fold_inside(const TapGrid& grid, Index width, std::byte* states) const {
        constexpr Index slack = WindowKernel::slack;
        const Index size = kernel_.input_size;
        const Index last = (grid.groups - 1) * grid.group_pitch + (grid.taps - 1) * grid.pitch;
        const std::byte* const end = input_.host_address() + input_.layout.dense_size() * size;
        const Index whole = round_up(width, slack) * size <= end - grid.first - last ? width : width & -slack;
        kernel_.fold_elements(grid, states, whole, 1, 0);
        if (whole == width)
            return;
        std::array<std::byte, slack * sizeof(double)> elements{};
        std::byte* const total = states + whole * kernel_.state_size;
        std::byte* const next = total + slack * kernel_.state_size;
        for (Index tap = 0; tap < grid.groups * grid.taps; ++tap) {
            const Index offset = tap / grid.taps * grid.group_pitch + tap % grid.taps * grid.pitch + whole * size;
            std::memcpy(elements.data(), grid.first + offset, static_cast<std::size_t>((width - whole) * size));
            kernel_.fold_elements({elements.data(), 1, 0}, tap == 0 ? total : next, slack, 1, 0);
            if (tap > 0)
                kernel_.fold_states({total, 2, next - total}, total, slack, 1, 0);
        }
    }

    const WindowKernel& kernel_;
    const void* formula_;
    const SlidingWindows& windows_;
    const WindowAxis& across_;
    const Source& input_;
    const Source& target_;
    Index column_bytes_;
    Index piece_ = 1; // windows
    ScratchPlan scratch_;
    Index states_offset_ = 0;
    const std::byte* staged_ = nullptr;
    const std::byte* divisors_ = nullptr;
};

/// Pooling over two axes, a band of lines at a time.
class WindowBands {
public:
    explicit WindowBands(const WindowLoop& loop) : loop_(loop) {
        tables_.assign(static_cast<std::size_t>(2 * loop.counts()), 0);
        loop_.make_tables(tables_.begin());
    }

    WEFT_PLANNING static BandedPass prepare(const WindowLoop& loop) {
        const SlidingWindows& windows = loop.windows_;
        const auto& [deep, down, across] = windows.axes;
        if (deep.extent != 1 || deep.places != 1)
            return {};
        BandedPass banded{make_recycled<const WindowBands>(loop), &run};
        if (loop.input_.layout.offset() == 0)
            banded.images = {windows.outer, down.extent, across.extent, windows.inner};
        banded.result = {windows.outer, down.places, across.places, windows.inner};
        banded.is_result_dense = true;
        banded.down = down.slide;
        const Index registers = divide_up(element_count(banded.result) * loop.kernel_.state_size, simd::register_bytes);
        banded.steps = static_cast<double>(registers * (4 * down.slide.taps * across.slide.stride + 16));
        banded.scratch_bytes = loop.scratch_.size();
        return banded;
    }

private:
    static void run(const void* plan, const Band& band, std::byte* scratch) {
        const WindowLoop& loop = static_cast<const WindowBands*>(plan)->loop_;
        const Index pieces = divide_up(loop.across_.places, loop.piece_);
        loop.run_pieces({band.lines.begin * pieces, band.lines.end * pieces}, pieces, scratch);
    }

    WindowLoop loop_;
    List<std::int32_t> tables_;
};

} // namespace cpu

template <>
struct WindowFolds<Cpu> {
    template <class T, class R, class Finish>
    static void run(const SlidingWindows& windows, const Finish& finish, const Source& input, const Source& target) {
        cpu::WindowLoop(cpu::CompiledWindows<T, R, Finish>::kernel, &finish, windows, input, target).run();
    }

    template <class T, class R, class Finish>
    static BandedPass prepare_bands(const SlidingWindows& windows, const Finish& finish, const Source& input,
                                    const Source& target) {
        return cpu::WindowBands::prepare({cpu::CompiledWindows<T, R, Finish>::kernel, &finish, windows, input, target});
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
