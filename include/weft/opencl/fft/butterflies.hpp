#pragma once

// Traces the butterflies of expr/fft/butterfly.hpp. Each trace reads and gives the two parts of each point in turn.

#include <weft/core/config.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/radices.hpp>
#include <weft/opencl/fft/sweep.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

template <class T>
struct TracedButterflies {
    struct Value {
        std::uint32_t instruction;

        friend Value operator+(Value a, Value b) { return apply<Op::add>(a, b); }
        friend Value operator-(Value a, Value b) { return apply<Op::subtract>(a, b); }
        friend Value operator*(Value a, Value b) { return apply<Op::multiply>(a, b); }
        friend Value operator-(Value a) { return apply<Op::negate>(a); }
    };

    using Point = fourier::Point<Value>;

    template <Op op, class... Values>
    static Value apply(Values... values) {
        return {SymbolDomain::apply<op>(Symbol<T>{{}, values.instruction}...).instruction};
    }

    static Value constant(double number) { return {SymbolDomain::literal(static_cast<T>(number)).instruction}; }
    static Value multiply_add(Value a, Value b, Value c) { return apply<Op::quick_fma>(a, b, c); }

    static Trace of_radix(Index radix) {
        return on_points(radix, [radix](Point* x) {
            if (radix % 2 == 1 && radix != 9) {
                fourier::Row<fourier::Point<double>, greatest_device_prime> roots;
                fourier::Row<Point, greatest_device_prime> pairs;
                for (Index k = 0; k < radix; ++k)
                    roots[k] = fourier::unit_root(k, radix);
                return fourier::odd_butterfly<TracedButterflies>(x, 1, pairs.items, radix / 2, roots.items);
            }
            const auto run = [x]<Index Radix>(fourier::Constant<Radix> /*radix*/) {
                if constexpr (Radix % 2 == 0 || Radix == 9) {
                    fourier::Row<Point, Radix> points;
                    for (Index k = 0; k < Radix; ++k)
                        points[k] = x[k];
                    fourier::butterfly<TracedButterflies, Radix>(points);
                    for (Index k = 0; k < Radix; ++k)
                        x[k] = points[k];
                }
            };
            fourier::with_unrolled(radix, run, fourier::UnrolledRadices());
        });
    }

    /// Its points are the low one, the high one and the twiddle.
    static Trace of_reals() {
        return on_points(3, [](Point* x) { fourier::real_butterfly<TracedButterflies>(x[0], x[1], x[2]); });
    }

private:
    template <class Change>
    static Trace on_points(Index count, const Change& change) {
        return trace_of([&] {
            fourier::Row<Point, greatest_device_prime> x;
            std::size_t inputs = 0;
            for (Index k = 0; k < count; ++k)
                x[k] = {{traced_input<T>(inputs++).instruction}, {traced_input<T>(inputs++).instruction}};
            change(x.items);
            std::vector<std::uint32_t> results;
            for (Index k = 0; k < count; ++k)
                results.insert(results.end(), {x[k].re.instruction, x[k].im.instruction});
            return results;
        });
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
