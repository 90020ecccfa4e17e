#pragma once

#include "support/images.hpp"

#include <algorithm>

namespace test {

/// The standards' formulas, without rounding.
struct ExactYuv {
    im::YuvOptions options;
    Real kr = options.standard == im::ColorStandard::bt601 ? 0.299L : 0.2126L;
    Real kb = options.standard == im::ColorStandard::bt601 ? 0.114L : 0.0722L;
    bool limited = options.range == im::ColorRange::limited;
    Real black = limited ? 16 : 0;
    Real luma_gain = limited ? 219 / 255.0L : 1;
    Real chroma_gain = limited ? 112 / 255.0L : 0.5L;

    /// From 4:2:0. A result that is truncated lies half a level lower on average.
    [[nodiscard]] Array rgb(const Array& y, const Array& uv) const {
        return generate({y.shape[0], y.shape[1], 3}, [&](const Dims& at) {
            const Real luma = std::max<Real>(y.at({at[0], at[1]}) - black, 0) / luma_gain;
            const Real b = luma + (uv.at({at[0] / 2, at[1] / 2, 0}) - 128) * (1 - kb) / chroma_gain;
            const Real r = luma + (uv.at({at[0] / 2, at[1] / 2, 1}) - 128) * (1 - kr) / chroma_gain;
            return stored(at[2] == 0 ? r : at[2] == 2 ? b : (luma - kr * r - kb * b) / (1 - kr - kb));
        });
    }

    [[nodiscard]] Array yuv(const Array& rgb) const {
        return generate(rgb.shape, [&](const Dims& at) {
            const Real r = rgb.at({at[0], at[1], 0});
            const Real b = rgb.at({at[0], at[1], 2});
            const Real luma = kr * r + (1 - kr - kb) * rgb.at({at[0], at[1], 1}) + kb * b;
            return stored(at[2] == 0
                              ? black + luma * luma_gain
                              : 128 + chroma_gain * (at[2] == 1 ? (b - luma) / (1 - kb) : (r - luma) / (1 - kr)));
        });
    }

    [[nodiscard]] Real stored(Real x) const {
        return std::clamp<Real>(options.rounding == wf::Rounding::toward_zero ? x - 0.5L : x, 0, 255);
    }
};

} // namespace test
