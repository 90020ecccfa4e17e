#pragma once

// Divides the length of a transform into the radices of its stages.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/fft/butterfly.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// The radices whose butterflies are unrolled, from the greatest. Any other radix is a prime.
using UnrolledRadices = std::integer_sequence<Index, 16, 13, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2>;

/// Calls `use(Constant<radix>())` if that radix is unrolled.
template <class Use, Index... Radices>
bool with_unrolled(Index radix, const Use& use, std::integer_sequence<Index, Radices...> /*radices*/) {
    return ((radix == Radices && (use(Constant<Radices>()), true)) || ...);
}

/// What is left of `n` without its prime factors up to `limit`.
constexpr Index rough_part(Index n, Index limit) {
    for (Index factor = 2; factor <= limit && n > 1; ++factor) {
        while (n % factor == 0)
            n /= factor;
    }
    return n;
}

/// The time that a stage takes for each point, in about the time of two instructions.
constexpr double stage_cost(Index radix) {
    constexpr Row<double, 17> unrolled{{0, 0, 3.5, 4.5, 4.6, 6, 6, 7.5, 6.2, 8, 7.6, 10, 0, 11.5, 0, 0, 8.4}};
    return radix <= 16 ? unrolled[radix] : static_cast<double>(radix) + 6;
}

struct Radices {
    Row<Index, 48> stages{};
    Index count = 0;
    double cost = 0; ///< of all the stages, for each point

    void add(Index radix) {
        stages[count++] = radix;
        cost += stage_cost(radix);
    }
};

/// Adds the cheapest stages for `n`, whose prime factors are at most 5, with no radix above `most`.
WEFT_PLANNING inline void search_radices(Index n, Index most, Radices& partial, Radices& best) {
    if (partial.cost >= best.cost)
        return;
    if (n == 1)
        best = partial;
    for (const Index radix : {16, 10, 9, 8, 6, 5, 4, 3, 2}) {
        if (radix > most || n % radix != 0)
            continue;
        const double cost = partial.cost;
        partial.add(radix);
        search_radices(n / radix, radix, partial, best);
        --partial.count;
        partial.cost = cost;
    }
}

/// The stages for a length whose prime factors are small. No composite radix exceeds `most`.
WEFT_PLANNING inline Radices radices_of(Index n, Index most) {
    Radices partial;
    Index rough = rough_part(n, 5);
    n /= rough;
    for (Index prime = 7; rough > 1; prime += 2) {
        for (; rough % prime == 0; rough /= prime)
            partial.add(prime);
    }
    Radices best;
    best.cost = max_v<double>;
    search_radices(n, most, partial, best);
    return best;
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
