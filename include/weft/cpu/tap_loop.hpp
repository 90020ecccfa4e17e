#pragma once

// To the rings, a tap loop is a stencil like any other, with a port for each place in its window. Only its kernel
// differs: it looks its ports up in a list.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/kernel.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/tap_loop.hpp>

#include <cstddef>
#include <limits>
#include <memory>
#include <utility>

namespace weft::detail::inline WEFT_ISA {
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
    /// The most that the rings leave room for. Wide sums then take several registers, whose additions overlap.
    static constexpr std::size_t lane_count = simd::register_bytes;

    using Sum = typename Rule::Sum;
    using Factor = typename Rule::Factor;
    using Domain = simd::PackDomain<lane_count>;
    using Outcome = simd::Pack<outcome_t<Rule>, lane_count>;

    struct Tap {
        Index port;
        Factor weight;
    };

    struct OutcomeReader {
        using domain = Domain;

        const Outcome& outcome;

        template <class>
        [[nodiscard]] WEFT_INLINE Outcome input(std::size_t /*port*/) const {
            return outcome;
        }

        static constexpr int next_slot() { return -1; }
    };

    template <class FactorOf>
    WEFT_INLINE auto sweep(std::byte* const* ports, std::size_t position, const FactorOf& factor_of) const {
        simd::Pack<Sum, lane_count> sum = Domain::literal(Rule::identity);
        for (const Tap& tap : taps_)
            sum = Rule{}(sum, Domain::template load<T>(ports[tap.port] + position * sizeof(T)), factor_of(tap));
        return sum;
    }

    WEFT_INLINE Outcome outcome_at(std::byte* const* ports, std::size_t position) const {
        if constexpr (Rule::searches) {
            using Bits = unsigned_t<sizeof(Factor)>;
            Outcome found = Domain::literal(std::numeric_limits<Factor>::lowest());
            for (Bits bit = Bits{1} << (8 * sizeof(Bits) - 1); bit != 0; bit /= 2) {
                const Outcome trial = primitive<Op::add, Factor>(found, static_cast<Factor>(bit));
                const auto sum = sweep(ports, position, [&](const Tap& /*tap*/) { return trial; });
                found = choose<Factor>(primitive<Op::less_equal, Sum>(sum, limit_), trial, found);
            }
            return found;
        } else {
            return sweep(ports, position, [](const Tap& tap) { return Domain::literal(tap.weight); });
        }
    }

    [[gnu::flatten, gnu::noinline]] static void run(const Kernel& kernel, std::byte* const* ports, Index count) {
        const TapKernel& self = static_cast<const TapKernel&>(kernel);
        const Finish finish = self.finish_;
        std::byte* const output = ports[self.output_];
        for (std::size_t position = 0; position < static_cast<std::size_t>(count); position += lane_count) {
            const Outcome outcome = self.outcome_at(ports, position);
            OutcomeReader reader{outcome};
            Domain::store(output + position * sizeof(typename Finish::value_type), finish.template evaluate<0>(reader));
        }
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

private:
    Source input_;
    Compiled kernel_;
};

} // namespace cpu

template <>
struct TapLoops<Cpu> {
    template <class T, class Rule, class Finish>
    static Source make(const Step& step, const Source& input, const TapList& list, const Finish& finish) {
        return {std::make_shared<const cpu::TapNode<cpu::TapKernel<T, Rule, Finish>>>(step, input, list, finish),
                Layout(step.shape), dtype_of<typename Finish::value_type>};
    }
};

} // namespace weft::detail::inline WEFT_ISA
