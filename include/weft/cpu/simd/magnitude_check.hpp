#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// Finds whether any of some floats is NaN, or has a magnitude above a limit. It compares their bits as integers, which
/// also works where the compiler may assume that floats are finite.
template <Float T>
class MagnitudeCheck {
public:
    WEFT_INLINE explicit MagnitudeCheck(T limit) : limit_(local::bit_cast<Bits>(limit)) {}

    WEFT_INLINE void include(Vector<T> v) {
        margins_ |= limit_ - (bits_as<Bits>(v) & std::numeric_limits<Bits>::max());
    }

    [[nodiscard]] WEFT_INLINE bool fails() const { return any_set(margins_ < 0); }

private:
    using Bits = signed_t<sizeof(T)>;

    Vector<Bits> margins_{};
    Bits limit_;
};

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
