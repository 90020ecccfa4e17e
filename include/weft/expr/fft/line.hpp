#pragma once

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// The transform of one line. A real one takes `length` real numbers to half a spectrum, or the reverse.
struct Line {
    Index length = 1;
    bool is_inverse = false;
    bool is_real = false;

    [[nodiscard]] bool reads_reals() const { return is_real && !is_inverse; }
    [[nodiscard]] bool writes_reals() const { return is_real && is_inverse; }
    [[nodiscard]] Index inputs() const { return writes_reals() ? length / 2 + 1 : length; }
    [[nodiscard]] Index outputs() const { return reads_reals() ? length / 2 + 1 : length; }
    /// Whether pairs of real numbers can be transformed as complex ones: see `real_butterfly`.
    [[nodiscard]] bool is_packed() const { return is_real && length % 2 == 0; }
    /// The length of the complex transform that does the work.
    [[nodiscard]] Index points() const { return is_packed() ? length / 2 : length; }
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
