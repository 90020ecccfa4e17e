#include "support/backends.hpp"
#include "support/philox.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

using std::uint32_t;
using std::uint64_t;
using test::Array;
using test::Dims;
using test::joined;
using test::philox;
using test::Real;
using test::Words;
using wf::range;

namespace {

// The known answers for philox4x32-10 that come with Random123, by D. E. Shaw Research.
static_assert(philox(0, 0, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
static_assert(philox(~0ULL, ~0ULL, ~0ULL) == Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
static_assert(philox(0x85a308d3243f6a88, 0x0370734413198a2e, 0x299f31d0a4093822) ==
              Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});

constexpr uint64_t seed = 0x299f31d0a4093822;
constexpr uint64_t stream = 0x0370734413198a2e;
constexpr wf::random::Options options{.seed = seed, .stream = stream};

template <class Draw>
Array expected(std::int64_t count, const Draw& draw, uint64_t start = 0) {
    return test::generate({count}, [&](const Dims& i) {
        return static_cast<Real>(draw(philox(start + static_cast<uint64_t>(i[0]), stream, seed)));
    });
}

/// Pearson's statistic over 100 bins, for numbers that `to_unit` should spread evenly over [0, 1). It exceeds 160 once
/// in ten thousand times.
template <class ToUnit>
double chi_square(const Array& sample, const ToUnit& to_unit) {
    std::vector<double> counts(100);
    for (const Real x : sample.values)
        ++counts.at(static_cast<std::size_t>(100 * to_unit(static_cast<double>(x))));
    const double each = static_cast<double>(sample.values.size()) / 100;
    double statistic = 0;
    for (const double count : counts)
        statistic += (count - each) * (count - each) / each;
    return statistic;
}

} // namespace

BACKEND_TEST_CASE("Philox gives its published answers") {
    const wf::Tensor<uint64_t, B> positions = {0, ~0ULL, 0x85a308d3243f6a88};
    const wf::Tensor<uint64_t, B> streams = {0, ~0ULL, stream};
    const wf::Tensor<uint64_t, B> seeds = {0, ~0ULL, seed};
    const wf::Tensor<int, B> words = {{0}, {1}, {2}, {3}};
    const auto word_at = [](auto position, auto key, auto high, auto word) {
        const auto block = wf::detail::philox::block_at(position, key, high);
        return where(word < 2, where(word == 0, block.w0, block.w1), where(word == 2, block.w2, block.w3)) & ~0U;
    };
    CHECK_ELEMENTS(wf::map(word_at, positions, seeds, streams, words),
                   {{4, 3},
                    {0x6627e8d5, 0x408f276d, 0xd16cfe09, 0xe169c58d, 0x41c83b0e, 0x94fdcceb, 0xbc57ac4c, 0xa20bc7c6,
                     0x5001e420, 0x9b00dbd8, 0x6d5451fd, 0x24126ea1}});
}

BACKEND_TEST_CASE("uniform and integers scale the words of each position") {
    const std::int64_t n = 77;
    const std::vector<Array> drawn = test::elements_of_each(wf::random::uniform<float, B>(n, options),
                                                            wf::random::integers<int, B>(-3, 997, {n}, options),
                                                            wf::random::integers<uint64_t, B>(n, options));
    CHECK_ELEMENTS(drawn[0], expected(n, [](Words w) { return std::ldexp(w[0] >> 8U, -24); }));
    CHECK_ELEMENTS(drawn[1], expected(n, [](Words w) { return std::floor(std::ldexp(w[0], -32) * 1000) - 3; }));
    CHECK_ELEMENTS(drawn[2], expected(n, [](Words w) { return joined(w[0], w[1]); }));
    if (!test::has_doubles<B>())
        return;
    const Array doubles = test::elements(wf::random::uniform<double, B>({n}, -4, 4, options));
    CHECK_ELEMENTS(doubles, expected(n, [](Words w) { return std::ldexp(joined(w[0], w[1]) >> 12U, -49) - 4; }));
}

BACKEND_TEST_CASE("normal has the bits that the CPU gives it alone") {
    if (!test::has_doubles<B>())
        return;
    wf::Tensor<float, B> floats;
    wf::Tensor<double, B> doubles;
    wf::assign(std::tie(floats, doubles), wf::random::normal<float>(100000, options),
               wf::random::normal<double>(100000, options));
    CHECK_ELEMENTS(floats, test::elements(wf::random::normal<float>(100000, options)));
    CHECK_ELEMENTS(doubles, test::elements(wf::random::normal<double>(100000, options)));
}

TEST_CASE("normal is Box and Muller's transform") {
    const std::int64_t n = 100000;
    const Array exact = expected(n, test::box_muller);
    const auto worst_error = [&](const Array& actual) {
        Real worst = 0;
        for (std::size_t i = 0; i < exact.values.size(); ++i)
            worst = std::fmax(worst, std::fabs(actual.values[i] - exact.values[i]));
        return worst;
    };
    CHECK(worst_error(test::elements(wf::random::normal<double>(n, options))) < 4e-15);
    CHECK(worst_error(test::elements(wf::random::normal(n, options))) < 2e-6);
}

TEST_CASE("normal keeps its precision where the radius is smallest") {
    std::int64_t position = 0;
    const auto block = [&] { return test::philox(static_cast<std::uint64_t>(position), options.stream, options.seed); };
    while (block()[0] < 0xFFFFF000U)
        ++position;
    const Real drawn = wf::item(slice(wf::random::normal(position + 1, options), position));
    CHECK(std::fabs(drawn / test::box_muller(block()) - 1) < 1e-5);
}

TEST_CASE("a slice of random numbers is the slice of the whole") {
    const auto lazy = wf::random::normal({40, 50}, {.seed = 1});
    CHECK_ELEMENTS(slice(transpose(lazy), range(3, 40, 7), range(30, 2, -3)),
                   test::elements(slice(transpose(eval(lazy)), range(3, 40, 7), range(30, 2, -3))));
    const std::int64_t far = (std::int64_t{1} << 40U) - 2;
    CHECK_ELEMENTS(slice(wf::random::integers<uint32_t>(far + 5, options), range(far, wf::_)),
                   expected(5, [](Words w) { return w[0]; }, far));
}

TEST_CASE("random numbers have their distributions") {
    const std::int64_t n = 200000;
    for (int key = 0; key < 3; ++key) {
        CHECK(chi_square(test::elements(wf::random::uniform({n}, 2, 5, {.seed = key})),
                         [](double x) { return (x - 2) / 3; }) < 160);
        CHECK(chi_square(test::elements(wf::random::normal({n}, 1, 2, {.stream = key})),
                         [](double x) { return std::erfc((1 - x) / std::sqrt(8.0)) / 2; }) < 160);
        // A remainder would make the lowest third of this range twice as likely.
        CHECK(chi_square(test::elements(wf::random::integers({n}, -(1LL << 62U), 1ULL << 63U, {.seed = key})),
                         [](double x) { return (x * 0x1p-62 + 1) / 3; }) < 160);
    }
    const Array a = test::elements(wf::random::normal(n, {.seed = 1}));
    const Array b = test::elements(wf::random::normal(n, {.seed = 1, .stream = 1}));
    Real across = 0;
    Real along = 0;
    for (std::size_t i = 1; i < a.values.size(); ++i) {
        across += a.values[i] * b.values[i];
        along += a.values[i] * a.values[i - 1];
    }
    CHECK(std::fabs(across) < 4 * std::sqrt(n));
    CHECK(std::fabs(along) < 4 * std::sqrt(n));
}

TEST_CASE("random numbers stay inside their bounds") {
    const auto bounds = [](const Array& sample) {
        Array result = test::list({sample.values[0], sample.values[0]});
        for (const Real x : sample.values)
            result.values = {std::fmin(result.values[0], x), std::fmax(result.values[1], x)};
        return result;
    };
    CHECK_ELEMENTS(bounds(test::elements(wf::random::uniform({999}, 1, 1 + 0x1p-22, {.seed = 0}))),
                   test::list({1, 1 + 0x1p-23}));
    CHECK_ELEMENTS(bounds(test::elements(wf::random::uniform({9}, 3, 3, {.seed = 0}))), test::list({3, 3}));
    CHECK_ELEMENTS(bounds(test::elements(wf::random::uniform<wf::half>({9999}, 0.9001, 1, {.seed = 0}))),
                   test::list({1844 * 0x1p-11, 1 - 0x1p-11}));
    CHECK_ELEMENTS(bounds(test::elements(wf::random::uniform<wf::bfloat16>({9999}, -2, -1, {.seed = 0}))),
                   test::list({-2, -1 - 0x1p-7}));
    const float most = std::numeric_limits<float>::max();
    CHECK_ELEMENTS(bounds(test::elements(wf::random::normal({999}, 0, most, {.seed = 0}))), test::list({-most, most}));
    CHECK_ELEMENTS(bounds(test::elements(wf::random::integers({999}, -7, -2, {.seed = 0}))), test::list({-7, -3}));
}

TEST_CASE("random numbers refuse bad arguments") {
    using wf::ValueError;
    CHECK_ERROR(ValueError, "uniform: cannot draw float from 1 to 0", wf::random::uniform({2}, 1, 0));
    CHECK_ERROR(ValueError, "uniform: cannot draw half from 0 to 1e+05", wf::random::uniform<wf::half>({2}, 0, 1e5));
    CHECK_ERROR(ValueError, "uniform: there is no half from 2049 to 2050",
                wf::random::uniform<wf::half>({2}, 2049, 2050));
    CHECK_ERROR(ValueError, "normal: cannot draw float with mean 0 and deviation -1", wf::random::normal({2}, 0, -1));
    CHECK_ERROR(ValueError, "integers: the range from 5 to 5 is empty", wf::random::integers({2}, 5, 5));
    CHECK_ERROR(ValueError, "integers: 256 does not fit uint8", wf::random::integers<std::uint8_t>({2}, 0, 257));
    CHECK_ERROR(wf::ShapeError, "normal: shape (-1,) has a negative extent", wf::random::normal(-1));
}

TEST_CASE("each call without a seed or a stream draws its own numbers, and keeps them") {
    const auto draw = [](const wf::random::Options& given) { return wf::random::integers({2}, given); };
    const auto unseeded = draw({});
    CHECK(test::elements(unseeded).values != test::elements(draw({})).values);
    CHECK_ELEMENTS(unseeded, test::elements(unseeded));
    CHECK_ELEMENTS(draw({.seed = 0}), test::elements(draw({.stream = 0})));
}
