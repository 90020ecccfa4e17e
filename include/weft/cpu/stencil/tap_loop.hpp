#pragma once

// To the pipeline of line buffers, a tap loop is a stencil like any other, with a port for each place in its window.
// Only its kernel differs: it looks its ports up in a list.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/stencil/tap_loop.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T, class Rule, class Finish>
class TapKernel : public Kernel {
public:
    TapKernel(const Shape& radii, const TapList& list, const Finish& finish)
        : Kernel{{}, &run, lane_count}, taps_(list.taps.size()), output_((2 * radii[0] + 1) * (2 * radii[1] + 1)),
          limit_(static_cast<Sum>(list.limit)), finish_(finish) {
        for (const TapList::Tap& tap : list.taps)
            taps_.push_back({tap.row * (2 * radii[1] + 1) + tap.column, static_cast<Factor>(tap.weight)});
    }

private:
    using Sum = typename Rule::Sum;
    using Factor = typename Rule::Factor;

    /// The most lanes that the line buffers leave room for. Wide sums then take several registers, whose additions
    /// overlap.
    static constexpr std::size_t lane_count = simd::register_bytes;

    struct Tap {
        Index port;
        Factor weight;
    };

    template <std::size_t N>
    struct OutcomeReader {
        using domain = simd::PackDomain<N>;

        simd::Pack<outcome_t<Rule>, N> outcome;

        template <class>
        [[nodiscard]] WEFT_INLINE auto input(std::size_t /*port*/) const {
            return outcome;
        }

        static constexpr int next_slot() { return -1; }
    };

    template <std::size_t N, class FactorOf>
    WEFT_INLINE simd::Pack<Sum, N> sweep(std::byte* const* ports, std::size_t position,
                                         const FactorOf& factor_of) const {
        using Domain = simd::PackDomain<N>;
        simd::Pack<Sum, N> sum = Domain::literal(Rule::identity);
        for (const Tap& tap : taps_)
            sum = Rule{}(sum, Domain::template load<T>(ports[tap.port] + position * sizeof(T)), factor_of(tap));
        return sum;
    }

    template <std::size_t N>
    WEFT_INLINE simd::Pack<outcome_t<Rule>, N> outcome_at(std::byte* const* ports, std::size_t position) const {
        using Domain = simd::PackDomain<N>;
        if constexpr (Rule::searches) {
            using Bits = unsigned_t<sizeof(Factor)>;
            simd::Pack<Factor, N> found = Domain::literal(lowest_v<Factor>);
            for (Bits bit = Bits{1} << (8 * sizeof(Bits) - 1); bit != 0; bit /= 2) {
                const simd::Pack<Factor, N> trial = primitive<Op::add, Factor>(found, static_cast<Factor>(bit));
                const simd::Pack<Sum, N> sum = sweep<N>(ports, position, [&](const Tap& /*tap*/) { return trial; });
                found = choose<Factor>(primitive<Op::less_equal, Sum>(sum, limit_), trial, found);
            }
            return found;
        } else {
            return sweep<N>(ports, position, [](const Tap& tap) { return Domain::literal(tap.weight); });
        }
    }

    /// Computes the whole packs of `N` from `position` on, and returns where they end.
    template <std::size_t N>
    WEFT_INLINE std::size_t run_packs(std::byte* const* ports, std::size_t position, std::size_t end) const {
        const Finish finish = finish_;
        std::byte* const output = ports[output_];
        for (; position + N <= end; position += N) {
            OutcomeReader<N> reader{outcome_at<N>(ports, position)};
            simd::PackDomain<N>::store(output + position * sizeof(typename Finish::value_type),
                                       finish.template evaluate<0>(reader));
        }
        return position;
    }

    [[gnu::flatten, gnu::noinline]] static void run(const Kernel& kernel, std::byte* const* ports, Index count) {
        const TapKernel& self = static_cast<const TapKernel&>(kernel);
        std::size_t position = 0;
        // For one register of bytes, finding a tap would cost more than using it.
        if constexpr (sizeof(Sum) == 1)
            position = self.run_packs<4 * lane_count>(ports, position, static_cast<std::size_t>(count));
        self.run_packs<lane_count>(ports, position, static_cast<std::size_t>(count));
    }

    List<Tap> taps_;
    Index output_;
    Sum limit_;
    Finish finish_;
};

template <class Compiled>
class TapNode : public Node {
public:
    template <class Finish>
    TapNode(const Step& step, Source input, const TapList& list, const Finish& finish)
        : Node(step, dtype_of<typename Finish::value_type>), input_(std::move(input)),
          kernel_(step.radii, list, finish) {
        program = &kernel_;
        inputs = {&input_, 1};
        evaluator = Engine<Cpu>::chain_evaluator();
    }
    ~TapNode() { release_inputs(*this); }

private:
    mutable Source input_;
    Compiled kernel_;
};

} // namespace cpu

template <>
struct TapLoops<Cpu> {
    template <class T, class Rule, class Finish>
    static Source make(const Step& step, const Source& input, const TapList& list, const Finish& finish) {
        return {make_recycled<const cpu::TapNode<cpu::TapKernel<T, Rule, Finish>>>(step, input, list, finish),
                Layout(step.shape), dtype_of<typename Finish::value_type>};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
