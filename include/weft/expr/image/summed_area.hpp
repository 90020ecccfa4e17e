#pragma once

#include <weft/core/config.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A backend may specialise it as a routine from an (H, W) or (H, W, C) image of `T`, whose rows are contiguous, to its
/// running sums along both axes. Otherwise those are two scans.
template <class B, class T, class Sum>
struct SummedAreas {};

template <class B, class T, class Sum>
concept HasSummedAreas = requires { &SummedAreas<B, T, Sum>::run; };

} // namespace WEFT_ABI
} // namespace weft::detail
