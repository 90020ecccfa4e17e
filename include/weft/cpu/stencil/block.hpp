#pragma once

// A 3 x 3 stencil that is alone in its pass needs no line buffer. It reads the image where it lies, and computes four
// rows together, so that the compiler shares the loads and the work on each row between the windows that hold it. The
// first and last columns are gathered into lines, which the plain kernel takes like any others.
//
// This costs four more copies of the stencil's code, so a function asks for it, with a member `shares_rows`.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/stencil/stencil.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class Formula>
class BlockKernel : public CompiledKernel<Formula> {
public:
    explicit BlockKernel(const Formula& formula) : CompiledKernel<Formula>(formula), formula_(formula) {
        this->block_loop = &run_block;
    }

private:
    [[gnu::flatten, gnu::noinline]] static void run_block(const Kernel& kernel, const BlockRows& given) {
        const Formula formula = static_cast<const BlockKernel&>(kernel).formula_;
        const BlockRows block = given;
        const std::size_t last = block.end - lanes;
        // The packs between the first and the last are aligned as the row is.
        for (std::size_t position = block.begin;; position = local::min((position / lanes + 1) * lanes, last)) {
            run_packs(formula, block, position, std::make_index_sequence<BlockRows::rows>());
            if (position == last)
                break;
        }
    }

    static constexpr std::size_t lanes = CompiledKernel<Formula>::lane_count;
    using Domain = simd::PackDomain<lanes>;

    struct Reader {
        using domain = Domain;

        const BlockRows& block;
        std::size_t row;
        std::size_t position;

        template <class T>
        [[nodiscard]] WEFT_INLINE auto input(std::size_t tap) const {
            return Domain::template load<T>(block.inputs[row + tap / 3] +
                                            (position - block.begin + tap % 3 * block.channels) * sizeof(T));
        }

        static constexpr int next_slot() { return -1; }
    };

    /// All are computed before any is stored, since the compiler would load again after a store.
    template <std::size_t... Row>
    WEFT_INLINE static void run_packs(const Formula& formula, const BlockRows& block, std::size_t position,
                                      std::index_sequence<Row...> /*rows*/) {
        std::array readers{Reader{block, Row, position}...};
        const std::array packs{formula.template evaluate<0>(readers[Row])...};
        (Domain::store(block.outputs[Row] + position * sizeof(typename Formula::value_type), packs[Row]), ...);
    }

    Formula formula_;
};

class BlockLoop {
public:
    /// Whether a pass is one such stencil, from contiguous rows to contiguous rows, under a border that repeats pixels.
    WEFT_PLANNING static bool suits(const Pass& pass) {
        const Step& step = *pass.stages[0].step;
        if (pass.stages.size() != 1 || step.shape.size() > 3 || step.shape[0] < block_rows ||
            step.border.mode == BorderMode::constant || step.border.mode == BorderMode::valid)
            return false;
        const Index channels = channels_of(step);
        const auto has_rows = [&](const Source& source) {
            const Shape& strides = source.layout.strides();
            return source.is_memory() && strides[1] == channels && (channels == 1 || strides[2] == 1);
        };
        return channels <= most_channels && (step.shape[1] - 2) * channels >= kernel_of(step).lanes &&
               has_rows(*pass.stages[0].feeds[0].source) && has_rows(pass.targets[0]);
    }

    WEFT_PLANNING explicit BlockLoop(const Pass& pass)
        : step_(pass.stages[0].step), channels_(channels_of(*step_)),
          input_(*pass.stages[0].feeds[0].source, channels_), output_(pass.targets[0], channels_),
          threads_(threads_for(element_count(step_->shape), (4 * input_.pixel + output_.pixel) / channels_,
                               step_->shape[0] / block_rows)) {}

    [[nodiscard]] int threads() const { return threads_; }

    WEFT_PLANNING void run() const {
        const Index strips = local::min(threads_ == 1 ? 1 : 4 * Index{threads_}, step_->shape[0] / block_rows);
        parallel_for(strips, threads_,
                     [&](Index strip, int /*slot*/) { run_strip(share_of(step_->shape[0], strip, strips)); });
    }

private:
    static constexpr Index block_rows = BlockRows::rows;
    static constexpr Index most_channels = 4;
    static constexpr Index band_rows = 64; // whose edges are computed together, while they are still in cache

    struct Rows {
        std::byte* start;
        Index pitch;
        Index pixel;

        Rows(const Source& source, Index channels)
            : start(source.host_address()),
              pitch(source.layout.strides()[0] * static_cast<Index>(size_of(source.type))),
              pixel(channels * static_cast<Index>(size_of(source.type))) {}

        [[nodiscard]] std::byte* at(Index row, Index column = 0) const { return start + row * pitch + column * pixel; }
    };

    /// A column of a band with the pixels above and below it, and room for a last pack.
    using Line = std::array<std::byte, 8 * ((band_rows + 2) * most_channels + simd::register_bytes)>;

    static Index channels_of(const Step& step) { return step.shape.size() == 3 ? step.shape[2] : 1; }

    [[nodiscard]] Index resolved(Index position, std::size_t axis) const {
        return resolve_border(step_->border.mode, position, step_->shape[axis]);
    }

    void run_strip(Interval strip) const {
        std::array<Line, 4> lines{};
        const std::size_t channels = static_cast<std::size_t>(channels_);
        BlockRows block{{}, {}, channels, channels, static_cast<std::size_t>(step_->shape[1] - 1) * channels};
        const Kernel& kernel = kernel_of(*step_);
        for (Index top = strip.begin; top < strip.end; top += band_rows) {
            const Interval band{top, local::min(top + band_rows, strip.end)};
            for (Index next = band.begin; next < band.end; next += block_rows) {
                Index row = local::min(next, band.end - block_rows);
                for (std::size_t i = 0; i < block.inputs.size(); ++i)
                    block.inputs[i] = input_.at(resolved(row + static_cast<Index>(i) - 1, 0));
                for (std::byte*& output : block.outputs)
                    output = output_.at(row++);
                kernel.block_loop(kernel, block);
            }
            run_column(band, 0, lines);
            run_column(band, step_->shape[1] - 1, lines);
        }
    }

    [[gnu::noinline]] void run_column(Interval band, Index column, std::array<Line, 4>& lines) const {
        const Index pixel = input_.pixel;
        std::array<std::byte*, 10> ports{};
        for (std::size_t x = 0; x < 3; ++x) {
            const Index from = resolved(column + static_cast<Index>(x) - 1, 1);
            ports[x] = lines[x].data();
            ports[3 + x] = ports[x] + pixel;
            ports[6 + x] = ports[x] + 2 * pixel;
            copy_pixels(ports[x], 0, input_.at(resolved(band.begin - 1, 0), from), 0, 1, pixel);
            copy_pixels(ports[3 + x], pixel, input_.at(band.begin, from), input_.pitch, band.size(), pixel);
            copy_pixels(ports[3 + x] + band.size() * pixel, 0, input_.at(resolved(band.end, 0), from), 0, 1, pixel);
        }
        ports[9] = lines[3].data();
        const Kernel& kernel = kernel_of(*step_);
        kernel.loop(kernel, ports.data(), round_up(band.size() * channels_, kernel.lanes));
        copy_pixels(output_.at(band.begin, column), output_.pitch, ports[9], output_.pixel, band.size(), output_.pixel);
    }

    WEFT_PLANNING static void copy_pixels(std::byte* to, Index to_pitch, const std::byte* from, Index from_pitch,
                                          Index count, Index bytes) {
        for (Index byte = 0; byte < bytes; ++byte) {
            for (Index i = 0; i < count; ++i)
                to[i * to_pitch + byte] = from[i * from_pitch + byte];
        }
    }

    const Step* step_;
    Index channels_;
    Rows input_;
    Rows output_;
    int threads_;
};

} // namespace cpu

template <class F, class T, class... Numbers>
    requires(F::shares_rows && FormulaList<Numbers...>::inputs == 0)
struct StencilNodes<Cpu, Call<F, Taps<T, 1, 1>, Numbers...>> {
    using Formula = Call<F, Taps<T, 1, 1>, Numbers...>;
    using Compiled = cpu::BlockKernel<Formula>;

    static Source make(Step step, const Formula& formula, std::span<const Source, 1> inputs) {
        static constexpr Evaluator evaluator{&run, &report};
        constexpr DType type = dtype_of<typename Formula::value_type>;
        step.evaluator = &evaluator;
        return {make_recycled<const OwningNode<Node, Formula, Compiled, 1>>(Node(step, type), formula, inputs),
                Layout(step.shape), type};
    }

private:
    static void run(const Pass& pass) {
        if (cpu::BlockLoop::suits(pass))
            cpu::BlockLoop(pass).run();
        else
            Engine<Cpu>::chain_evaluator()->run(pass);
    }

    static PassReport report(const Pass& pass) {
        if (!cpu::BlockLoop::suits(pass))
            return Engine<Cpu>::chain_evaluator()->report(pass);
        const int threads = cpu::BlockLoop(pass).threads();
        return {
            text("in blocks of rows, ", simd::instruction_set, ", ", threads, threads == 1 ? " thread" : " threads")};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
