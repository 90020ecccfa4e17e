#pragma once

// One sum, difference, product or quotient of two halves that is stored as a half. A float has more than twice their
// digits, so rounding by way of it gives what rounding once gives, and a processor's own half arithmetic may stand in.
// That does not hold for a longer formula.

#include <weft/core/config.hpp>
#include <weft/core/half.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/short_float.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/primitive.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Calls `store` with the value of each formula.
template <class List, class Reader, class Store>
WEFT_INLINE void evaluate_pack(const List& formulas, Reader& reader, const Store& store) {
    formulas.template apply<0>(reader, store);
}

#if defined(WEFT_SIMD_HALF_ARITHMETIC)
template <class F, class Reader, class Store>
    requires requires { F::float_primitive; }
WEFT_INLINE void evaluate_pack(const FormulaList<Call<Cast<half>, Call<F, Input<half>, Input<half>>>>& /*formulas*/,
                               Reader& reader, const Store& store) {
    using Halves = decltype(reader.template input<half>(0));
    static_assert(Halves::count == 1);
    store(Halves{{},
                 {{simd::apply_to_halves<F::float_primitive>(reader.template input<half>(0).registers[0],
                                                             reader.template input<half>(1).registers[0])}}});
}
#endif

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
