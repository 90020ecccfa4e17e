#include "support/products.hpp"
#include "support/backends.hpp"
#include "support/einsum.hpp"
#include "support/guarded.hpp"
#include "support/scattered.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

using test::Array;
using test::Dims;
using test::einsum_of;
using test::Real;

namespace {

template <class B>
wf::Tensor<float, B> product_operand(const Dims& shape, std::int64_t seed = 0) {
    return test::tensor<float, B>(test::sixteenths(shape, seed));
}

/// The sums in these tests are exact in any order. Only the sign of a zero may differ.
template <wf::Expression E>
bool is_product(const E& actual, const Array& expected) {
    return test::greatest_error(test::elements(actual), expected) == 0;
}

/// Extents around the sizes of registers, tiles and blocks.
std::int64_t product_extent(test::Random& random, std::int64_t most) {
    const std::int64_t limit = random.pick<std::int64_t>({1, 4, 17, 33, 70, 260, most, most});
    return random.between(limit / 2 + 1, limit);
}

template <class T, class B>
void check_random_matmul(test::Random& random, const Dims& left, const Dims& right, std::int64_t least = -4) {
    const Array a = test::noise(left, least, 4, static_cast<std::uint32_t>(random.bits()));
    const Array b = test::noise(right, least, 4, static_cast<std::uint32_t>(random.bits()));
    const wf::View<const T, B> x = test::scattered<T, B>(random, a);
    const wf::View<const T, B> y = test::scattered<T, B>(random, b);
    CAPTURE(x.shape(), x.strides(), y.shape(), y.strides());
    CHECK(is_product(wf::matmul(x, y), test::matrix_product(a, b)));
}

} // namespace

BACKEND_TEST_CASE("products give NumPy's results") {
    test::JoinedResults numpy(test::elements(wf::load_npy<float>(WEFT_TEST_DIR "/ops/data/products.npy")));
    const auto left = [](const Dims& shape) { return product_operand<B>(shape, 0); };
    const auto right = [](const Dims& shape) { return product_operand<B>(shape, 1); };
    using Pairs = std::vector<std::pair<Dims, Dims>>;
    for (const auto& [a, b] : Pairs{{{3}, {3}},
                                    {{2, 3}, {3}},
                                    {{3}, {2, 3, 4}},
                                    {{2, 1, 3, 4}, {3, 4, 2}},
                                    {{2, 0}, {0, 3}},
                                    {{0, 2, 3}, {3, 2}}})
        CHECK(is_product(wf::matmul(left(a), right(b)), numpy.next()));
    for (const auto& [a, b] :
         Pairs{{{}, {2, 3}}, {{2, 3}, {}}, {{5}, {5}}, {{2, 3, 4}, {4}}, {{4}, {2, 4, 3}}, {{2, 3, 4}, {2, 4, 3}}})
        CHECK(is_product(wf::dot(left(a), right(b)), numpy.next()));
    CHECK(is_product(wf::tensordot(left({2, 3, 4}), right({3, 4, 2})), numpy.next()));
    CHECK(is_product(wf::tensordot(left({2, 3}), right({2}), 0), numpy.next()));
    CHECK(is_product(wf::tensordot(left({2, 3, 4}), right({4, 2}), 1), numpy.next()));
    CHECK(is_product(wf::tensordot(left({3, 4, 2}), right({4, 3, 2}), {{1, 0}, {0, 1}}), numpy.next()));
    CHECK(is_product(wf::tensordot(left({3, 2}), right({4, 2, 3}), {0}, {-1}), numpy.next()));
    CHECK(is_product(wf::outer(left({2, 2}), right({3})), numpy.next()));

    const auto check_einsum = [&](const std::string& subscripts, const std::vector<Dims>& shapes) {
        std::vector<wf::View<const float, B>> operands;
        operands.reserve(shapes.size());
        for (const Dims& shape : shapes)
            operands.emplace_back(product_operand<B>(shape, std::ssize(operands)));
        CAPTURE(subscripts);
        CHECK(test::greatest_error(einsum_of<B>(subscripts, operands), numpy.next()) == 0);
    };
    check_einsum("ii", {{3, 3}});
    check_einsum("ii->i", {{3, 3}});
    check_einsum("ba", {{2, 3}});
    check_einsum("aB", {{2, 3}});
    check_einsum("...ii -> ...i", {{2, 3, 3}});
    check_einsum("i...->...", {{3, 2, 2}});
    check_einsum("iji->", {{2, 3, 2}});
    check_einsum("", {Dims{}});
    check_einsum("ij,jk", {{2, 3}, {3, 4}});
    check_einsum("i,i", {{5}, {5}});
    check_einsum("i,j", {{2}, {3}});
    check_einsum(",ij", {{}, {2, 3}});
    check_einsum("bij, bjk -> bki", {{2, 3, 4}, {2, 4, 2}});
    check_einsum("...ij,...jk", {{2, 1, 2, 3}, {3, 3, 2}});
    check_einsum("i...j,j...->i...", {{2, 3, 2, 4}, {4, 1}});
    check_einsum("ij,ij->i", {{2, 1}, {2, 3}});
    check_einsum("ij,jk->ik", {{2, 0}, {0, 3}});
    check_einsum("ij,jk,kl", {{2, 3}, {3, 4}, {4, 2}});
    check_einsum("bn,anm,bm->ba", {{2, 3}, {2, 3, 4}, {2, 4}});
}

TEST_CASE("matmul crosses its blocks in rows, columns and K together") {
    test::Random random(6);
    check_random_matmul<float, wf::Cpu>(random, {731, 401}, {401, 531});
    for (const Dims& extents : {Dims{1, 5000, 70}, Dims{70, 5000, 1}, Dims{3, 40, 5000}, Dims{5000, 40, 3}})
        check_random_matmul<float, wf::Cpu>(random, {extents[0], extents[1]}, {extents[1], extents[2]});
}

TEST_CASE("a batch of small matrices lies across the lanes, and so does its epilogue") {
    test::Random random(8);
    for (int round = 0; round < 20; ++round) {
        const Dims left{random.between(1, 3), random.between(8, 150), random.between(1, 6), random.between(1, 6)};
        const Dims right{random.one_in(3) ? 1 : left[1], left[3], random.between(1, 6)};
        check_random_matmul<float, wf::Cpu>(random, left, right);
        check_random_matmul<std::int64_t, wf::Cpu>(random, left, right);
    }
    const Array a = test::noise({300, 3, 3}, -4, 4);
    wf::Tensor<float> x = test::tensor<float>(a);
    CHECK(test::contains(wf::explain(wf::matmul(x, x) + x), "across the lanes"));
    x = wf::matmul(x, x) + x;
    CHECK(is_product(x, test::transform(test::matrix_product(a, a), a, std::plus<>())));
}

BACKEND_TEST_CASE("matmul takes half, double and integers") {
    test::Random random(7);
    for (int round = 0; round < (test::on_cpu<B> ? 12 : 1); ++round) {
        const Dims left{product_extent(random, 90), product_extent(random, 500)};
        const Dims right{left[1], product_extent(random, 90)};
        check_random_matmul<wf::half, B>(random, left, right);
        check_random_matmul<std::int32_t, B>(random, left, right);
        if constexpr (test::on_cpu<B>) {
            check_random_matmul<double, B>(random, left, right);
            check_random_matmul<std::int64_t, B>(random, left, right);
        }
    }
    const wf::Tensor<std::uint8_t, B> bytes = {{200, 100}, {3, 4}};
    const wf::Tensor<std::int8_t, B> signs = {{-1, 1}, {-1, 2}};
    static_assert(std::is_same_v<wf::value_type_t<decltype(wf::matmul(bytes, signs))>, std::int16_t>);
    static_assert(std::is_same_v<wf::value_type_t<decltype(wf::einsum("", bytes, signs, bytes))>, std::int16_t>);
    CHECK_ELEMENTS(wf::matmul(bytes, signs), Array({2, 2}, {-300, 400, -7, 11}));
    CHECK_ELEMENTS(wf::matmul(bytes, bytes), Array({2, 2}, {40300 % 256, 20400 % 256, 612 % 256, 316 % 256}));
}

TEST_CASE("einsum multiplies in an order that keeps its temporaries small") {
    const wf::Tensor<float> matrix = wf::ones<float>({300, 300});
    const wf::Tensor<float> vector = wf::ones<float>({300});
    CHECK(test::contains(wf::explain(wf::einsum("ij,jk,k", matrix, matrix, vector)), " 1200 bytes of temporaries"));
    CHECK(test::contains(wf::explain(wf::einsum("i,j,ij", vector, vector, matrix)), " 1200 bytes of temporaries"));
}

BACKEND_TEST_CASE("products take lazy and broadcast operands") {
    const wf::Tensor<float, B> row = {1, 2, 3};
    CHECK_ELEMENTS(wf::matmul(wf::broadcast_to(row, {2, 3}), wf::reshape(wf::arange<float>(6), {3, 2})),
                   Array({2, 2}, {16, 22, 16, 22}));
    CHECK_ELEMENTS(wf::dot(row + 1, row), Array({}, {20}));
}

BACKEND_TEST_CASE("a long dot product does not stall as a serial sum would") {
    const wf::View<const float, B> ones = wf::broadcast_to(wf::ones<float, B>({1}), {(1 << 24) + (1 << 20)});
    CHECK(wf::item(wf::dot(ones, ones)) == (1 << 24) + (1 << 20));
}

BACKEND_TEST_CASE("the map around a product is its epilogue, and repeating it costs nothing") {
    const Array product = test::matrix_product(test::sixteenths({2, 35, 20}, 0), test::sixteenths({20, 70}, 1));
    const Array bias = test::sixteenths({70}, 2);
    const Array skip = test::sixteenths({2, 35, 70}, 3);
    const wf::Tensor<float, B> a = product_operand<B>({2, 35, 20}, 0);
    const wf::Tensor<float, B> b = product_operand<B>({20, 70}, 1);
    const wf::Tensor<float, B> c = test::tensor<float, B>(bias);
    const wf::Tensor<float, B> d = test::tensor<float, B>(skip);
    const auto layer = [&](const auto& sums, float scale) { return wf::maximum(sums * scale + c, 0) + d; };
    const std::string one_pass = std::string("1 pass on ") + (test::on_cpu<B> ? "Cpu" : "OpenCL") + ", 0 bytes of temp";
    CHECK(test::contains(wf::explain(layer(wf::matmul(a, b), 1)), one_pass));
    CHECK(test::contains(wf::explain(layer(wf::dot(a, b), 1)), one_pass));
    CHECK(test::contains(wf::explain(layer(wf::einsum("bsd,de->bse", a, b), 1)), one_pass));

    wf::Tensor<float, B> result = layer(wf::matmul(a, b), 3);
    const wf::Stats cost = test::cost_of([&] { result = layer(wf::matmul(a, b), 2); });
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
    CHECK(is_product(result, test::generate(product.shape, [&](const Dims& at) {
                         return std::max<Real>(2 * product.at(at) + bias.at(at), 0) + skip.at(at);
                     })));
}

BACKEND_TEST_CASE("a product may overlap its target, which may have any strides") {
    const Array values = test::noise({150, 150}, -3, 3);
    const Array square = test::matrix_product(values, values);
    const wf::Tensor<float, B> original = test::tensor<float, B>(values);
    wf::Tensor<float, B> a = original;
    a = wf::matmul(a, a);
    CHECK(is_product(a, square));
    a = original;
    a += wf::matmul(a, original);
    CHECK(is_product(a, test::transform(values, square, std::plus<>())));
    a = original;
    a += wf::matmul(original, original);
    CHECK(is_product(a, test::transform(values, square, std::plus<>())));
    a = original;
    wf::transpose(a) = wf::matmul(original, a);
    CHECK(is_product(a, test::permuted(square, {1, 0})));
}

TEST_CASE("a product touches nothing beyond its operands") {
    const test::GuardedPages left(1);
    const test::GuardedPages right(1);
    const test::GuardedPages target(1);
    for (const Dims& n : {Dims{5, 3, 7}, Dims{1, 19, 21}, Dims{21, 19, 1}, Dims{17, 1, 17}}) {
        wf::View<float> a = wf::borrow(left.end<float>() - n[0] * n[1], {n[0], n[1]});
        wf::View<float> b = wf::borrow(right.end<float>() - n[1] * n[2], {n[1], n[2]});
        wf::View<float> c = wf::borrow(target.end<float>() - n[0] * n[2], {n[0], n[2]});
        a = 1;
        b = 2;
        c = wf::matmul(a, b);
        CHECK_ELEMENTS(c, test::constant({n[0], n[2]}, static_cast<Real>(2 * n[1])));
    }
}

TEST_CASE("the bits of a product do not depend on the number of threads") {
    for (const Dims& n : {Dims{300, 700, 200}, Dims{1, 3000, 900}, Dims{900, 3000, 1}, Dims{5, 100'000, 5}}) {
        const wf::Tensor<float> a = wf::random::normal<float>({n[0], n[1]}, {.seed = 1});
        const wf::Tensor<float> b = wf::random::normal<float>({n[1], n[2]}, {.seed = 2});
        const auto on_threads = [&](int count) {
            const test::Threads threads(count);
            return test::elements(wf::matmul(a, b));
        };
        CHECK_ELEMENTS(on_threads(2), on_threads(1));
        CHECK_ELEMENTS(on_threads(5), on_threads(1));
    }
}

TEST_CASE("products say what does not fit") {
    using wf::ShapeError;
    using wf::ValueError;
    const wf::Tensor<float> a = wf::zeros<float>({2, 3});
    const auto zeros = [](const wf::Shape& shape) { return wf::zeros<float>(shape); };
    CHECK_ERROR(ShapeError, "matmul: cannot multiply (2, 3) by (2, 3), since 3 columns meet 2 rows", wf::matmul(a, a));
    CHECK_ERROR(ShapeError, "matmul: each operand needs an axis, but the shapes are (2, 3) and ()",
                wf::matmul(a, zeros({})));
    CHECK_ERROR(ShapeError, "matmul: cannot broadcast (2,) with (3,)", wf::matmul(zeros({2, 1, 1}), zeros({3, 1, 1})));
    CHECK_ERROR(ShapeError, "dot: axis 1 of (2, 3) and axis 0 of (2, 3) differ in extent", wf::dot(a, a));
    CHECK_ERROR(ShapeError, "tensordot: cannot sum over 3 axes of (2, 3) and (2, 3)", wf::tensordot(a, a, 3));
    CHECK_ERROR(ShapeError, "tensordot: the lists of axes (0, 1) and (0,) differ in length",
                wf::tensordot(a, a, {{0, 1}, {0}}));
    CHECK_ERROR(ShapeError, "tensordot: axes (0, 0) name an axis twice", wf::tensordot(a, a, {{0, 0}, {0, 1}}));

    CHECK_ERROR(ValueError, "einsum: \"ij\" must have one term for each of the 2 operands", wf::einsum("ij", a, a));
    CHECK_ERROR(ValueError, "einsum: \"ij,ij\" must have one term for each of the 1 operands", wf::einsum("ij,ij", a));
    CHECK_ERROR(ValueError, "einsum: a term has letters and at most one \"...\", but \"i2\" has '2' in \"i2\"",
                wf::einsum("i2", a));
    CHECK_ERROR(ValueError, "einsum: the output of \"ij->ii\" has a label twice", wf::einsum("ij->ii", a));
    CHECK_ERROR(ValueError, "einsum: the output of \"ij->k\" has a label that no operand has", wf::einsum("ij->k", a));
    CHECK_ERROR(ValueError, "einsum: the output of \"...j->j\" needs \"...\" for the axes that have no label",
                wf::einsum("...j->j", a));
    for (const char* subscripts : {"..ij", "...i...j", "ij->i->j", "ij-i", "ij->i,j"})
        CHECK_THROWS_AS(wf::einsum(subscripts, a), ValueError);
    CHECK_ERROR(ShapeError, "einsum: the term \"ijk\" does not name each axis of shape (2, 3)", wf::einsum("ijk", a));
    CHECK_ERROR(ShapeError, "einsum: the diagonal \"ii\" needs equal extents, but the shape is (2, 3)",
                wf::einsum("ii", a));
    CHECK_ERROR(ShapeError, "einsum: in \"ij,jk\", axis 0 of shape (2, 3) cannot broadcast with an earlier extent of 3",
                wf::einsum("ij,jk", a, a));
    CHECK_THROWS_AS(wf::einsum("abcde,fghij", zeros({1, 1, 1, 1, 1}), zeros({1, 1, 1, 1, 1})), ShapeError);
}

TEST_CASE("thin matrices with a long K are multiplied along it") {
    // Some have several parts of K, and each ends in part of a register. The last three have a vector.
    for (const test::Dims& sizes : {test::Dims{1, 2, 33001, 3},
                                    {2, 5, 700, 6},
                                    {1, 3, 515, 1},
                                    {1, 1, 4201, 3},
                                    {2, 1, 9, 4101},
                                    {1, 70, 4101, 1}}) {
        const test::Array a = test::noise({sizes[0], sizes[2], sizes[1]}, -9, 9);
        const test::Array b = test::noise({sizes[2], sizes[3]}, -9, 9, 2);
        const test::Array bias = test::noise({sizes[3]}, 1, 9, 3);
        const test::Array expected = test::generate({sizes[0], sizes[1], sizes[3]}, [&](const test::Dims& at) {
            test::Real sum = bias.at({at[2]});
            for (std::int64_t k = 0; k < sizes[2]; ++k)
                sum += a.at({at[0], k, at[1]}) * b.at({k, at[2]});
            return sum;
        });
        const auto product = matmul(swapaxes(test::tensor<float>(a), 1, 2), test::tensor<float>(b));
        CHECK_ELEMENTS(product + test::tensor<float>(bias), expected);
        const bool has_vector = (sizes[1] == 1 || sizes[3] == 1) && sizes[2] != 515;
        CHECK(test::contains(wf::explain(product), has_vector ? "streamed matrix" : "K across the lanes"));
    }
}
