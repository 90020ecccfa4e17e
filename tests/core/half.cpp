#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

using test::Array;
using test::Real;
using test::type;

namespace {

template <class T>
Array every_value() {
    return test::transform(test::iota({65536}),
                           [](Real bits) { return test::decode(type<T>, static_cast<std::uint16_t>(bits)); });
}

template <class T>
wf::Tensor<T> every_pattern() {
    wf::Tensor<T> patterns = wf::empty<T>({65536});
    for (int bits = 0; bits < 65536; ++bits)
        patterns(bits).bits = static_cast<std::uint16_t>(bits);
    return patterns;
}

/// Each value of `T`, the tie after it, and the nearest `Wide` on either side of that tie.
template <class T, class Wide>
Array around_every_tie() {
    const Real last_gap = std::ldexp(Real{1}, type<T>.max_exponent - type<T>.digits);
    const std::vector<Real> values = every_value<T>().values;
    std::vector<Real> result = test::edge_values(type<Wide>).values;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i]))
            continue;
        const Real next = std::isfinite(values[i + 1]) ? values[i + 1] : values[i] + std::copysign(last_gap, values[i]);
        const Wide tie = static_cast<Wide>((values[i] + next) / 2);
        result.insert(result.end(), {values[i], tie, std::nextafter(tie, Wide{0}), std::nextafter(tie, 2 * tie)});
    }
    return test::list(result);
}

template <class B, class T>
void check_widening() {
    CHECK_ELEMENTS(wf::cast<float>(wf::to<B>(every_pattern<T>())), every_value<T>());
}

template <class B, class T, class Wide>
void check_narrowing() {
    const Array values = around_every_tie<T, Wide>();
    CHECK_ELEMENTS(wf::cast<T>(test::tensor<Wide, B>(values)), test::cast(type<T>, type<Wide>, values));
}

template <class T>
void check_scalars() {
    CHECK_ELEMENTS(every_pattern<T>(), every_value<T>());
    const Array values = around_every_tie<T, double>();
    const Array rounded = test::transform(values, [](Real x) { return static_cast<float>(T(static_cast<double>(x))); });
    CHECK_ELEMENTS(rounded, test::cast(type<T>, type<double>, values));
}

} // namespace

TEST_CASE("half and bfloat16 have the usual bit patterns") {
    CHECK(wf::half(1).bits == 0x3c00);
    CHECK(wf::half(-65504).bits == 0xfbff);
    CHECK(wf::half(0x1p-24).bits == 0x0001);
    CHECK(wf::bfloat16(1).bits == 0x3f80);
    CHECK(wf::bfloat16(-std::numeric_limits<float>::infinity()).bits == 0xff80);
}

TEST_CASE("single numbers convert exactly, and round half to even") {
    check_scalars<wf::half>();
    check_scalars<wf::bfloat16>();
}

BACKEND_TEST_CASE("all 65536 patterns widen exactly") {
    check_widening<B, wf::half>();
    check_widening<B, wf::bfloat16>();
}

BACKEND_TEST_CASE("narrowing rounds half to even, once, at every tie") {
    check_narrowing<B, wf::half, float>();
    check_narrowing<B, wf::bfloat16, float>();
    if (!test::has_doubles<B>())
        return;
    check_narrowing<B, wf::half, double>();
    check_narrowing<B, wf::bfloat16, double>();
}

BACKEND_TEST_CASE("arithmetic on half is in float, and is rounded when it is stored") {
    const wf::Tensor<wf::half, B> a = {60000, 2048};
    const wf::Tensor<wf::half, B> stored = (a + a + 2 + 2) / 2;
    CHECK_ELEMENTS(stored, test::list({60000, 2050}));
}

TEST_CASE("numeric_limits gives the values of numpy.finfo") {
    using Half = std::numeric_limits<wf::half>;
    using Brain = std::numeric_limits<wf::bfloat16>;
    STATIC_REQUIRE((Half::max() == 65504 && Half::lowest() == -65504 && Half::epsilon() == 0x1p-10F));
    STATIC_REQUIRE((Half::min() == 0x1p-14F && Half::denorm_min() == 0x1p-24F && Half::max_exponent == 16));
    STATIC_REQUIRE((Brain::max() == 0x1.fep127F && Brain::min() == 0x1p-126F && Brain::epsilon() == 0x1p-7F));
    STATIC_REQUIRE((Half::infinity().bits == 0x7c00 && Half::quiet_NaN().bits == 0x7e00));
    STATIC_REQUIRE((Brain::infinity().bits == 0x7f80 && Brain::quiet_NaN().bits == 0x7fc0));
}
