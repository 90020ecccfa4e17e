#include "support/backends.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

using test::Array;
using test::Dims;
using test::iota;
using test::list;
using wf::_;
using wf::Border;
using wf::range;

namespace {

/// One group of the results in data/make_shapes.py, in order, and the operands that it uses.
template <class B>
class NumPy {
public:
    wf::Tensor<int, B> a = {{-3, -2, 1}, {6, 13, 22}};
    wf::Tensor<int, B> v = {4, 1, 7};
    wf::Tensor<int, B> cube = test::tensor<int, B>(
        test::transform(iota({2, 3, 4}), [](test::Real i) { return static_cast<int>(i) * 7 % 11; }));

    explicit NumPy(int group) {
        const wf::Tensor<int> file = wf::load_npy<int>(WEFT_TEST_DIR "/ops/data/shapes.npy");
        for (const int* next = file.data(); next != file.data() + file.size();) {
            const int key = next[0];
            const Dims shape(next + 2, next + 2 + next[1]);
            next += 2 + next[1];
            const Array result = test::generate(shape, [&](const Dims&) { return *next++; });
            if (key == group)
                results_.push_back(result);
        }
    }

    const Array& next() { return results_.at(position_++); }

private:
    std::vector<Array> results_;
    std::size_t position_ = 0;
};

} // namespace

// These only change layouts, which the tests of slices cover on the device.
TEST_CASE("adding, dropping and moving axes") {
    NumPy<wf::Cpu> np(1);
    CHECK_ELEMENTS(squeeze(slice(np.cube, range(0, 1), _, range(1, 2))), np.next());
    CHECK_ELEMENTS(squeeze(slice(np.cube, range(0, 1), _, range(1, 2)), -1), np.next());
    CHECK_ELEMENTS(expand_dims(np.a, {0, -2}), np.next());
    CHECK_ELEMENTS(moveaxis(np.cube, 0U, -1), np.next());
    CHECK_ELEMENTS(moveaxis(np.cube, {0, 1}, {2, 0}), np.next());
    CHECK_ELEMENTS(swapaxes(np.cube, std::size_t{0}, -1), np.next());
    CHECK_ELEMENTS(diagonal(np.a), np.next());
    CHECK_ELEMENTS(diagonal(np.a, 2), np.next());
    CHECK_ELEMENTS(diagonal(np.a, -5), np.next());
    CHECK_ELEMENTS(diagonal(np.cube, -1, 2, 0), np.next());
    CHECK_ELEMENTS(ravel(transpose(np.a)), np.next());
    CHECK_ELEMENTS(diagonal(np.a + np.v, 1), np.next());

    diagonal(np.a) = 0;
    slice(ravel(np.a), -1) = 9;
    CHECK_ELEMENTS(np.a, {{2, 3}, {0, -2, 1, 6, 0, 9}});
    STATIC_REQUIRE(std::is_same_v<decltype(squeeze(std::as_const(np.a))), wf::View<const int>>);
}

TEST_CASE("split") {
    NumPy<wf::Cpu> np(2);
    for (const wf::View<int>& part : split(np.cube, 2, -1))
        CHECK_ELEMENTS(part, np.next());
    for (const wf::View<int>& part : split(np.cube, {1, -1, 1U, 9}, 2))
        CHECK_ELEMENTS(part, np.next());
    for (const wf::Expression auto& part : split(np.a + np.v, {1}, 1))
        CHECK_ELEMENTS(part, np.next());
    CHECK(split(np.v, std::vector<int>(12, 1)).size() == 13);
    CHECK(split(np.v, {}).size() == 1);
    split(np.v, 3)[1] = 0;
    CHECK_ELEMENTS(np.v, list({4, 0, 7}));
}

BACKEND_TEST_CASE("triu and tril") {
    NumPy<B> np(3);
    for (const int k : {0, 2, -1})
        CHECK_ELEMENTS(triu(np.cube, k), np.next());
    for (const int k : {-1, 1})
        CHECK_ELEMENTS(tril(np.cube, k), np.next());
    CHECK_ELEMENTS(tril(np.v), np.next());
}

TEST_CASE("meshgrid") {
    NumPy<wf::Cpu> np(4);
    const auto [x, y] = meshgrid(np.v, wf::arange(2));
    CHECK_ELEMENTS(x, np.next());
    CHECK_ELEMENTS(y, np.next());
    const auto [i, j, k] = meshgrid(np.v, slice(np.a, _, 0), np.v, {.indexing = wf::Indexing::ij});
    for (const wf::View<const int>& grid : {i, j, k})
        CHECK_ELEMENTS(grid, np.next());
}

BACKEND_TEST_CASE("tile and repeat") {
    NumPy<B> np(5);
    CHECK_ELEMENTS(tile(np.a, 2), np.next());
    CHECK_ELEMENTS(tile(np.a, {2, 1, 2}), np.next());
    CHECK_ELEMENTS(tile(np.a, {0, 2}), np.next());
    CHECK_ELEMENTS(tile(np.a + np.v, {2, 1}), np.next());
    CHECK_ELEMENTS(repeat(np.a, 2, 0), np.next());
    CHECK_ELEMENTS(repeat(np.a, 2U, -1), np.next());
    CHECK_ELEMENTS(repeat(transpose(np.a), 2), np.next());
    CHECK_ELEMENTS(repeat(slice(np.v, 1), 3), np.next());
    CHECK_ELEMENTS(tile(wf::arange(3), 2) + repeat(np.v, 2), np.next());
}

BACKEND_TEST_CASE("roll") {
    NumPy<B> np(6);
    CHECK_ELEMENTS(roll(np.a, 1), np.next());
    CHECK_ELEMENTS(roll(transpose(np.a), -2), np.next());
    CHECK_ELEMENTS(roll(np.a, -7, 1), np.next());
    CHECK_ELEMENTS(roll(np.cube, {1, 2}, {0, 2}), np.next());
    // Each of these would build several more kernels on a device.
    if constexpr (test::on_cpu<B>) {
        CHECK_ELEMENTS(roll(np.cube, 1, {1, 2, 2}), np.next());
        CHECK_ELEMENTS(roll(np.a + np.v, 1, 0), np.next());
    }
    CHECK_ELEMENTS(roll(wf::Tensor<int, B>(), 1, 0), list({}));
    np.v = roll(np.v, 1, 0);
    CHECK_ELEMENTS(np.v, list({7, 4, 1}));
}

BACKEND_TEST_CASE("pad") {
    NumPy<B> np(7);
    CHECK_ELEMENTS(pad(np.a, 1), np.next());
    CHECK_ELEMENTS(pad(np.a, {2, 1}, {.border = Border::constant(-9)}), np.next());
    CHECK_ELEMENTS(pad(np.a, {{1}, {2}}), np.next());
    CHECK_ELEMENTS(pad(slice(np.a, range(0, 0)), {{1, 0}, {0, 1}}), np.next());
    for (const Border& border : {Border::replicate, Border::mirror, Border::reflect, Border::wrap})
        CHECK_ELEMENTS(pad(np.a, {{3, 0}, {8, 15}}, {border}), np.next());
    if constexpr (test::on_cpu<B>)
        CHECK_ELEMENTS(pad(np.a + np.v, {{0, 1}}, {Border::mirror}), np.next());
}

BACKEND_TEST_CASE("concatenate and stack") {
    NumPy<B> np(8);
    CHECK_ELEMENTS(wf::concatenate({np.a, np.a}), np.next());
    CHECK_ELEMENTS(wf::concatenate({np.a, slice(np.a, _, range(0, 0)), slice(np.a, _, range(1, _)), np.a + np.v}, -1),
                   np.next());
    const auto mixed = concatenate(std::tuple(np.v > 2, np.v, wf::arange<std::int64_t>(2)));
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(mixed)>, std::int64_t>);
    CHECK_ELEMENTS(mixed, np.next());
    const auto sum = np.a + np.v;
    CHECK_ELEMENTS(stack(std::tie(np.a, sum), 1), np.next());
    CHECK_ELEMENTS(stack(std::vector(3, np.a), -1), np.next());
    CHECK_ELEMENTS(wf::stack({slice(np.v, 2), slice(np.v, 0)}), np.next());

    // A list's length is no part of any type.
    std::vector<wf::Tensor<int, B>> many;
    many.reserve(64);
    for (int i = 0; i < 64; ++i)
        many.push_back({2 * i, 2 * i + 1});
    CHECK_ELEMENTS(concatenate(many), iota({128}));
    STATIC_REQUIRE(std::is_same_v<decltype(concatenate(many)), decltype(wf::concatenate({np.v, np.v}))>);

    // Braces do not copy, so the operands are read when the result is evaluated.
    const auto later = wf::concatenate({np.v, np.v});
    np.v = 1;
    CHECK_ELEMENTS(later, test::constant({6}, 1));
    STATIC_REQUIRE(std::is_same_v<wf::value_type_t<decltype(wf::stack({wf::Tensor<wf::half, B>()}))>, wf::half>);
}

TEST_CASE("joins write their target directly") {
    const auto a = test::tensor<int>(iota({64, 50}));
    const auto rows = split(a + a, 64);
    wf::Tensor<int> result = zeros_like(a);
    result = concatenate(rows);
    CHECK_ELEMENTS(result, test::elements(a + a));
    for (const std::string& plan : {explain(concatenate(rows)), explain(tile(a, {2, 2})), explain(pad(a + a, 2))})
        CHECK(test::contains(plan, "1 pass on Cpu, 0 bytes of temporaries"));

    slice(result, range(1, 3)) = wf::concatenate({slice(a, range(0, 1)), slice(a, range(1, 2))});
    CHECK_ELEMENTS(slice(result, range(1, 3)), iota({2, 50}));
    slice(result, _, 0) = wf::concatenate({slice(a, 0), slice(a, 1, range(0, 14))});
    CHECK_ELEMENTS(slice(result, _, 0), iota({64}));
}

TEST_CASE("narrow operands are interleaved") {
    const test::Threads threads(3);
    test::Random random(3);
    for (int round = 0; round < 60; ++round) {
        const std::int64_t rows = round < 2 ? 200000 : random.between(30, 90);
        const std::int64_t widest = round < 2 ? 3 + 4 * round : random.pick({1, 3, 4, 20, 300});
        Dims cuts{random.between(1, widest)};
        for (std::int64_t more = round < 2 ? 3 : random.between(1, 5); more > 0; --more)
            cuts.push_back(cuts.back() + random.between(1, widest));
        INFO(rows << " rows, cut at " << test::to_text(cuts));
        wf::Tensor<std::uint8_t> whole = wf::empty<std::uint8_t>({rows, cuts.back()});
        for (std::uint8_t& byte : whole)
            byte = static_cast<std::uint8_t>(random.bits());
        std::vector<wf::Tensor<std::uint8_t>> parts;
        for (const wf::View<std::uint8_t>& part : split(whole, cuts, 1))
            parts.emplace_back(part);
        CHECK(std::ranges::equal(eval(concatenate(parts, 1)), whole));
        const std::int64_t count = random.between(2, 5);
        const wf::View<const std::uint8_t> repeated = broadcast_to(expand_dims(parts[0], -1), {rows, cuts[0], count});
        CHECK(std::ranges::equal(eval(repeat(parts[0], count, 1)), repeated));
    }
}

BACKEND_TEST_CASE("diff") {
    NumPy<B> np(9);
    CHECK_ELEMENTS(diff(np.cube), np.next());
    CHECK_ELEMENTS(diff(np.cube, 0), np.next());
    CHECK_ELEMENTS(diff(np.cube, 3), np.next());
    CHECK_ELEMENTS(diff(np.cube, 2, 1), np.next());
    CHECK_ELEMENTS(diff(np.cube, 5, 0), np.next());
    CHECK_ELEMENTS(diff(np.a > 0), np.next());
}

TEST_CASE("tensors like another") {
    const wf::Tensor<int> a = {{1, 2, 3}};
    CHECK_ELEMENTS(zeros_like(a + a), test::constant({1, 3}, 0));
    CHECK_ELEMENTS(ones_like(transpose(a)), test::constant({3, 1}, 1));
    CHECK_ELEMENTS(wf::full_like<float>(a, 0.5), test::constant({1, 3}, 0.5));
    STATIC_REQUIRE(std::is_same_v<decltype(empty_like(a > 1)), wf::Tensor<bool>>);
    CHECK_ERROR(wf::ValueError, "full_like: 4294967296 does not fit int32", full_like(a, 1LL << 32U));
}

TEST_CASE("shape functions refuse what does not fit") {
    const wf::Tensor<int> a = wf::zeros<int>({2, 3});
    const wf::Tensor<int> none;
    using wf::ShapeError;
    using wf::ValueError;
    CHECK_ERROR(ShapeError, "squeeze: axis 1 of shape (2, 3) does not have extent 1", squeeze(a, -1));
    CHECK_ERROR(ShapeError, "expand_dims: axis 3 is out of range for a result of rank 3", expand_dims(a, 3));
    CHECK_ERROR(ShapeError, "expand_dims: a tensor has at most 8 axes, but shape (2, 3) would get 9",
                expand_dims(a, {0, 1, 2, 3, 4, 5, 6}));
    CHECK_ERROR(ShapeError, "moveaxis: the source (0, 1) and the destination (0,) differ in length",
                moveaxis(a, {0, 1}, 0));
    CHECK_ERROR(ShapeError, "swapaxes: axis 2 is out of range for shape (2, 3)", swapaxes(a, 0, 2));
    CHECK_ERROR(ShapeError, "diagonal: needs at least 2 axes, but the shape is (0,)", diagonal(none));
    CHECK_ERROR(ShapeError, "diagonal: axes (1, -1) name an axis twice", diagonal(a, 0, 1, -1));
    CHECK_ERROR(ShapeError, "split: axis 1 of shape (2, 3) does not divide into 2 equal sections", split(a, 2, 1));
    CHECK_ERROR(ValueError, "split: needs at least one section, not 0", split(a, 0));
    CHECK_ERROR(ShapeError, "triu: needs at least one axis, but the shape is ()", triu(slice(a, 0, 0)));
    CHECK_ERROR(ShapeError, "meshgrid: each operand has at most one axis, but one has shape (2, 3)", meshgrid(a));
    CHECK_ERROR(ValueError, "tile: cannot repeat -1 times", tile(a, -1));
    CHECK_ERROR(ShapeError, "repeat: shape (2, 3) times (4611686018427387904, 1) has too many elements",
                repeat(a, 1LL << 62U, 0));
    CHECK_ERROR(ShapeError, "roll: the shifts (1, 2, 3) do not pair with the axes (0, 1)", roll(a, {1, 2, 3}, {0, 1}));
    CHECK_ERROR(ValueError, "pad: a width cannot be negative, but one is -1", pad(a, {0, -1}));
    CHECK_ERROR(ShapeError, "pad: there are widths for 3 axes, but the shape is (2, 3)", pad(a, {{1}, {2}, {3}}));
    CHECK_ERROR(ShapeError, "pad: widths are n, {before, after} or a pair for each axis, but their shape is (3,)",
                pad(a, {1, 2, 3}));
    CHECK_ERROR(ShapeError, "pad: axis 0 of shape (0,) is empty, so only a constant can pad it",
                pad(none, 1, {Border::wrap}));
    CHECK_ERROR(ValueError, "pad: Border::valid has nothing to pad with", pad(a, 1, {Border::valid}));
    CHECK_ERROR(ValueError, "pad: the border value 0.5 does not fit int32", pad(a, 1, {Border::constant(0.5)}));
    CHECK_ERROR(ShapeError, "concatenate: cannot join (2, 3) with (3, 2) along axis 0",
                wf::concatenate({a, transpose(a)}));
    CHECK_ERROR(ShapeError, "stack: cannot join (2, 3) with (0,) along axis 2", wf::stack({a, none}, -1));
    CHECK_ERROR(ValueError, "stack: needs at least one operand", stack(std::vector<wf::Tensor<int>>()));
    CHECK_ERROR(ValueError, "diff: the order cannot be negative, but it is -1", diff(a, -1));
}
