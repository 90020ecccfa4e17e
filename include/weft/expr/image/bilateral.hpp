#pragma once

// The bilateral filter's weights depend on every channel of two pixels, which no tap loop expresses.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Each weight is 2 to the power of `spatial + range * distance^2`, where the distance is the sum of the absolute
/// differences of the channels. The centre, whose weight is 1, is not among the taps.
struct BilateralWindow {
    struct Tap {
        std::int32_t row; ///< from the top of the window
        std::int32_t column;
        float spatial;
    };

    /// The input has this many columns to spare on its right, so that a whole register can be loaded anywhere.
    static constexpr Index spare_columns = 15;

    Index radius;
    float range;
    List<Tap> taps;
};

template <class B>
struct BilateralRoutine {
    BilateralWindow window;

    void run(std::span<const Source> inputs, const Source& target) const {
        Bilateral<B>::run(window, inputs[0], target);
    }

    [[nodiscard]] std::string method() const { return text("a weighted mean of ", window.taps.size() + 1, " taps"); }
};

} // namespace WEFT_ABI
} // namespace weft::detail
