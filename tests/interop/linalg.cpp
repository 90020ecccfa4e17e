#include "support/backends.hpp"

#include <weft/io.hpp>
#include <weft/linalg.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace la = wf::linalg;

namespace {

using Doubles = wf::Tensor<double>;

/// The cases that data/make_linalg.py wrote, of `Count` arrays each.
template <std::size_t Count>
std::vector<std::array<Doubles, Count>> numpy_cases(const std::string& name) {
    const Doubles flat = wf::load_npy<double>(WEFT_TEST_DIR "/interop/data/linalg_" + name + ".npy");
    std::vector<std::array<Doubles, Count>> cases;
    for (const double* next = flat.data(); next != flat.data() + flat.size();) {
        for (Doubles& array : cases.emplace_back()) {
            test::Dims shape(static_cast<std::size_t>(*next++));
            for (std::int64_t& extent : shape)
                extent = static_cast<std::int64_t>(*next++);
            array = wf::empty<double>(shape);
            std::copy_n(next, array.size(), array.data());
            next += array.size();
        }
    }
    REQUIRE(!cases.empty());
    return cases;
}

/// Whether the shapes are the same, and the elements within a fraction of the largest.
bool agrees(const test::Array& actual, const test::Array& expected, test::Real tolerance = 1e-12L) {
    test::Real largest = 0;
    for (const test::Real value : expected.values)
        largest = std::max(largest, std::abs(value));
    return actual.shape == expected.shape &&
           std::ranges::equal(actual.values, expected.values,
                              [&](test::Real x, test::Real y) { return std::abs(x - y) <= tolerance * largest; });
}

bool agrees(const Doubles& actual, const Doubles& expected) {
    return agrees(test::elements(actual), test::elements(expected));
}

/// For vectors, whose signs are arbitrary.
bool agrees_in_size(const Doubles& actual, const Doubles& expected) {
    const auto size = [](test::Real value) { return std::abs(value); };
    return agrees(test::transform(test::elements(actual), size), test::transform(test::elements(expected), size),
                  1e-10L);
}

/// `left diag(weights) right` for each matrix, by plain loops. It uses as many vectors as there are weights.
test::Array weighted_product(const Doubles& left, const Doubles& weights, const Doubles& right) {
    const test::Array l = test::elements(left);
    const test::Array w = test::elements(weights);
    const test::Array r = test::elements(right);
    test::Dims shape = l.shape;
    shape.back() = r.shape.back();
    return test::generate(shape, [&](const test::Dims& at) {
        test::Real total = 0;
        test::Dims in_left = at;
        test::Dims in_right = at;
        test::Dims in_weights(at.begin(), at.end() - 1);
        for (std::int64_t k = 0; k < w.shape.back(); ++k) {
            in_left.back() = in_right[at.size() - 2] = in_weights.back() = k;
            total += l.at(in_left) * w.at(in_weights) * r.at(in_right);
        }
        return total;
    });
}

Doubles swapped(const Doubles& a) {
    return wf::moveaxis(a, -1, -2);
}

bool has_orthonormal_columns(const Doubles& q) {
    const Doubles ones = test::tensor<double>(test::constant({q.shape()[q.rank() - 2]}, 1));
    const test::Array gram = weighted_product(swapped(q), ones, q);
    return agrees(gram,
                  test::generate(gram.shape, [](const test::Dims& at) { return at.back() == at[at.size() - 2]; }));
}

void check_svd(const Doubles& a, bool full_matrices) {
    const auto [u, s, vh] = la::svd(a, {.full_matrices = full_matrices});
    CHECK(agrees(weighted_product(u, s, vh), test::elements(a)));
    CHECK(has_orthonormal_columns(u));
    CHECK(has_orthonormal_columns(swapped(vh)));
    CHECK(u.shape().back() == (full_matrices ? a.shape()[a.rank() - 2] : s.shape().back()));
    CHECK(vh.shape()[a.rank() - 2] == (full_matrices ? a.shape().back() : s.shape().back()));
}

Doubles hilbert(std::int64_t size) {
    return test::tensor<double>(test::generate(
        {size, size}, [](const test::Dims& at) { return 1 / static_cast<test::Real>(at[0] + at[1] + 1); }));
}

} // namespace

TEST_CASE("solve, inv and det are NumPy's") {
    for (const auto& [a, b, x] : numpy_cases<3>("solve")) {
        INFO(a.shape() << " and " << b.shape());
        CHECK(agrees(la::solve(a, b), x));
    }
    for (const auto& [a, inverse, determinant] : numpy_cases<3>("inv")) {
        INFO(a.shape());
        CHECK(agrees(la::inv(a), inverse));
        CHECK(agrees(la::det(a), determinant));
    }
}

TEST_CASE("cholesky and eigh are NumPy's, and read one triangle") {
    for (const auto& [a, upper, factor, values, vectors] : numpy_cases<5>("symmetric")) {
        INFO(a.shape() << (upper() != 0 ? " upper" : " lower"));
        const la::TriangleOptions options{.upper = upper() != 0};
        CHECK(agrees(la::cholesky(a, options), factor));
        const auto [w, v] = la::eigh(a, options);
        CHECK(agrees(w, values));
        CHECK(agrees_in_size(v, vectors));
        CHECK(agrees(weighted_product(v, w, swapped(v)), weighted_product(vectors, values, swapped(vectors))));
    }
}

TEST_CASE("qr is NumPy's, signs included") {
    for (const auto& [a, q, r, whole_q, whole_r] : numpy_cases<5>("qr")) {
        INFO(a.shape());
        const auto reduced = la::qr(a);
        const auto complete = la::qr(a, {.mode = la::QrMode::complete});
        const auto only_r = la::qr(a, {.mode = la::QrMode::r});
        CHECK(agrees(reduced.q, q));
        CHECK(agrees(reduced.r, r));
        CHECK(agrees(complete.q, whole_q));
        CHECK(agrees(complete.r, whole_r));
        CHECK(agrees(only_r.r, r));
        CHECK(only_r.q.shape() == wf::Shape{0});
    }
}

TEST_CASE("svd is NumPy's") {
    for (const auto& [a, u, s, vh] : numpy_cases<4>("svd")) {
        INFO(a.shape());
        const auto thin = la::svd(a, {.full_matrices = false});
        CHECK(agrees(thin.s, s));
        CHECK(agrees_in_size(thin.u, u));
        CHECK(agrees_in_size(thin.vh, vh));
        CHECK(agrees(la::svd(a, {.compute_uv = false}).s, s));
        check_svd(a, false);
        check_svd(a, true);
    }
}

TEST_CASE("svd is right for matrices on which Eigen's divide and conquer is not") {
    const auto stripes = [](const test::Dims& at) { return at[0] % 6 == at[1] % 3; };
    check_svd(test::tensor<double>(test::generate({37, 37}, stripes)), false);
    std::mt19937 engine(955); // NOLINT(bugprone-random-generator-seed): it gives the matrix
    const auto bidiagonal = [&](const test::Dims& at) {
        return at[1] == at[0] || at[1] == at[0] + 1 ? engine() % 3 : 0;
    };
    check_svd(test::tensor<double>(test::generate({16, 21}, bidiagonal)), false);
}

TEST_CASE("lstsq is NumPy's, at any rank") {
    for (const auto& [a, b, rcond, x, residuals, rank, s] : numpy_cases<7>("lstsq")) {
        INFO(a.shape() << " and " << b.shape() << ", rank " << rank());
        const auto fit = rcond.size() == 0 ? la::lstsq(a, b) : la::lstsq(a, b, {.rcond = rcond(0)});
        CHECK(agrees(fit.x, x));
        CHECK(agrees(fit.residuals, residuals));
        CHECK_ELEMENTS(fit.rank, test::elements(rank));
        CHECK(agrees(fit.s, s));
    }
}

TEST_CASE("lstsq broadcasts leading axes") {
    // The best multiple of a constant column gives the mean.
    const auto fit = la::lstsq(Doubles{{{1}, {1}}, {{2}, {2}}}, test::tensor<double>({{2, 1, 2, 1}, {1, 3, 4, 8}}));
    CHECK(agrees(test::elements(fit.x), {{2, 2, 1, 1}, {2, 1, 6, 3}}));
    CHECK(agrees(test::elements(fit.residuals), {{2, 2, 1}, {2, 2, 8, 8}}));
    CHECK_ELEMENTS(fit.rank, test::constant({2, 2}, 1));
}

TEST_CASE("norm is NumPy's, in every order and along any axes") {
    for (const auto& [array, its_order, its_axes, expected, kept_shape] : numpy_cases<5>("norm")) {
        const Doubles& x = array;
        const Doubles& order = its_order;
        const test::Dims axes(its_axes.begin(), its_axes.end());
        INFO(x.shape() << ", order " << (order.size() == 0 ? 2 : order(0)) << ", axes " << test::to_text(axes));
        const auto norm = [&](const auto&... rest) {
            return order.size() == 0   ? la::norm(x, wf::_, rest...)
                   : order.size() == 1 ? la::norm(x, order(0), rest...)
                                       : la::norm(x, std::string(order.begin(), order.end()), rest...);
        };
        CHECK(agrees(axes.empty() ? norm() : norm(axes), expected));
        const Doubles kept = axes.empty() ? norm(wf::keepdims) : norm(axes, wf::keepdims);
        CHECK(agrees(test::elements(kept), {{kept_shape.begin(), kept_shape.end()}, test::elements(expected).values}));
    }
}

TEST_CASE("linalg takes any expression, and gives double only for double") {
    const wf::Tensor<int> a = {{1, 2}, {3, 4}};
    const auto determinant = la::det(wf::transpose(a) + 1);
    STATIC_REQUIRE(std::is_same_v<decltype(determinant), const wf::Tensor<float>>);
    CHECK(determinant() == -2);
    CHECK_ELEMENTS(la::inv(a), {{2, 2}, {-2, 1, 1.5, -0.5}});
    STATIC_REQUIRE(std::is_same_v<decltype(la::solve(a, Doubles())), Doubles>);
    STATIC_REQUIRE(std::is_same_v<decltype(la::svd(wf::Tensor<wf::half>()).s), wf::Tensor<float>>);
}

TEST_CASE("a singular matrix is named, even if rounding hides it, and a badly scaled one is not singular") {
    const Doubles batch = {{{1, 0}, {0, 1}}, {{1, 2}, {2, 4}}};
    CHECK_ERROR(wf::ValueError, "inv: the matrix at (1,) is singular", la::inv(batch));
    CHECK_ELEMENTS(la::det(batch), test::list({1, 0}));
    const Doubles digits = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    CHECK_ERROR(wf::ValueError, "solve: the matrix is singular", la::solve(digits, Doubles{1, 2, 3}));
    CHECK_ERROR(wf::ValueError, "cholesky: the matrix at (1,) is not positive definite", la::cholesky(batch));
    for (std::uint32_t seed = 1; seed <= 40; ++seed) {
        const std::int64_t size = 3 + seed % 10;
        const auto factor = [&](const test::Dims& shape) {
            return test::tensor<double>(test::noise(shape, -9, 9, seed));
        };
        const Doubles ones = test::tensor<double>(test::constant({size - 1}, 1));
        const test::Array deficient = weighted_product(factor({size, size - 1}), ones, factor({size - 1, size}));
        CHECK_THROWS_AS(la::inv(test::tensor<double>(deficient)), wf::ValueError);
    }

    for (const double gap : {0x1p-51, 0x1p-52}) {
        const Doubles nearly = {{1, 1}, {1, 1 + gap}};
        CHECK(la::det(nearly)() == Approx(gap).epsilon(1e-12).scale(0));
        CHECK_ELEMENTS(la::solve(nearly, Doubles{0, gap}), test::list({-1, 1}));
    }
    CHECK(la::det(hilbert(12))() == Approx(2.6e-78).epsilon(0.2).scale(0));
    CHECK(la::inv(hilbert(10))(0, 0) == Approx(100).epsilon(1e-3));
    CHECK(la::solve(Doubles{{1e-150, 2e-150}, {3e150, 4e150}}, Doubles{5e-150, 11e150})(1) == Approx(2));
    const Doubles wide = {{1e200, 0, 0}, {0, 1e200, 0}, {0, 0, 1e-300}};
    CHECK(la::det(wide)() == Approx(1e100));
}

TEST_CASE("a batch of small systems gives what each gives alone") {
    for (const std::int64_t size : {1, 2, 3, 4, 8}) {
        Doubles a = test::tensor<double>(test::noise({67, size, size}, -9999, 9999));
        const Doubles b = test::tensor<double>(test::noise({67, size, 2}, -9, 9));
        a(0, 0, 0) = size == 1 ? 1 : 0;
        a(1, 0, 0) = 1e12;
        const Doubles inverses = la::inv(a);
        const Doubles solutions = la::solve(a, b);
        for (int item = 0; item < 67; ++item) {
            CHECK(agrees(test::elements(slice(inverses, item)), test::elements(la::inv(slice(a, item)))));
            CHECK(agrees(test::elements(slice(solutions, item)),
                         test::elements(la::solve(slice(a, item), slice(b, item)))));
        }
    }
    Doubles a = test::tensor<double>(test::noise({37, 3, 3}, -9999, 9999));
    std::copy_n(Doubles{1, 2, 3, 4, 5, 6, 7, 8, 9}.data(), 9, &a(35, 0, 0));
    CHECK_ERROR(wf::ValueError, "inv: the matrix at (35,) is singular", la::inv(a));
}

TEST_CASE("linalg propagates an element that is not finite, or names it") {
    const Doubles good = {{1, 0}, {0, 1}};
    const Doubles bad = {{1, 0}, {std::numeric_limits<double>::quiet_NaN(), 1}};
    const std::string rule = ": needs finite elements, but a has nan at (1, 0)";
    CHECK(std::isnan(la::solve(bad, good)(1, 0)));
    CHECK(std::isnan(la::inv(bad)(1, 0)));
    CHECK(std::isnan(la::det(bad)()));
    CHECK_ELEMENTS(la::norm(bad, 2, 1), test::list({1, std::nan("")}));
    CHECK_ELEMENTS(la::norm(bad, 0, 1), test::list({1, 2}));
    CHECK_ERROR(wf::ValueError, "norm: needs finite elements, but x has nan at (1, 0)", la::norm(bad, "nuc"));
    CHECK_ERROR(wf::ValueError, "cholesky" + rule, la::cholesky(bad));
    CHECK_ERROR(wf::ValueError, "qr" + rule, la::qr(bad));
    CHECK_ERROR(wf::ValueError, "svd" + rule, la::svd(bad));
    CHECK_ERROR(wf::ValueError, "eigh" + rule, la::eigh(bad));
    CHECK_ERROR(wf::ValueError, "lstsq" + rule, la::lstsq(bad, good));
    const Doubles endless = {1, -std::numeric_limits<double>::infinity()};
    CHECK_ERROR(wf::ValueError, "lstsq: needs finite elements, but b has -inf at (1,)", la::lstsq(good, endless));
    CHECK(la::norm(endless)() == std::numeric_limits<double>::infinity());
}

TEST_CASE("linalg refuses shapes and orders that have no meaning") {
    const auto ones = [](const test::Dims& shape) { return test::tensor<double>(test::constant(shape, 1)); };
    CHECK_ERROR(wf::ShapeError, "inv: needs square matrices, but a has shape (2, 3)", la::inv(ones({2, 3})));
    CHECK_ERROR(wf::ShapeError, "svd: needs at least two axes, but a has shape (3,)", la::svd(ones({3})));
    CHECK_ERROR(wf::ShapeError, "solve: a has shape (2, 2), so b must be (2,) or (..., 2, k), not (3,)",
                la::solve(ones({2, 2}), ones({3})));
    CHECK_THROWS_AS(la::solve(ones({2, 1, 1}), ones({3, 1, 1})), wf::ShapeError);
    CHECK_THROWS_AS(la::lstsq(ones({1, 1}), ones({})), wf::ShapeError);
    CHECK_THROWS_AS(la::lstsq(ones({1, 1}), ones({1}), {.rcond = std::nan("")}), wf::ValueError);
    CHECK_THROWS_AS(la::norm(ones({2, 2, 2}), 2.0), wf::ShapeError);
    CHECK_THROWS_AS(la::norm(ones({2, 2}), 1.0, {0, -2}), wf::ShapeError);
    CHECK_THROWS_AS(la::norm(ones({2, 2}), 3.0), wf::ValueError);
    CHECK_THROWS_AS(la::norm(ones({2, 2}), "max"), wf::ValueError);
    CHECK_THROWS_AS(la::norm(ones({2}), "fro"), wf::ValueError);
}

TEST_CASE("the manual's linear algebra") {
#include "linalg/intro.inc"
    CHECK(agrees(x, Doubles{1, 2}));
    CHECK(agrees(values, Doubles{1, 3}));
    CHECK(agrees(s, Doubles{3, 1}));
    CHECK(agrees(test::elements(lengths), test::constant({2, 1}, std::sqrt(5.0L))));
}

TEST_CASE("solve_ex and inv_ex mark the singular matrices, and solve the rest") {
    // A batch of 2 is solved matrix by matrix, and one of 40 across the lanes.
    for (const std::int64_t count : {2, 40}) {
        Doubles a = broadcast_to(Doubles{{2, 0}, {2, 4}}, {count, 2, 2});
        slice(a, 1) = Doubles{{1, 2}, {2, 4}};
        const auto unless_second = [&](const test::Array& item, const test::Dims& shape) {
            return test::generate(shape, [&](const test::Dims& at) {
                return at[0] == 1 ? std::numeric_limits<test::Real>::quiet_NaN() : item.at(at);
            });
        };
        const test::Array second = test::generate({count}, [](const test::Dims& at) { return at[0] == 1; });
        const auto [x, singular] = la::solve_ex(a, Doubles{2, 10});
        CHECK_ELEMENTS(x, unless_second(test::list({1, 2}), {count, 2}));
        CHECK_ELEMENTS(singular, second);
        const la::Solved<double> inverses = la::inv_ex(a);
        CHECK_ELEMENTS(inverses.result + 0.0, unless_second({{2, 2}, {0.5, 0, -0.25, 0.25}}, {count, 2, 2}));
        CHECK_ELEMENTS(inverses.singular, second);
    }
    CHECK_ELEMENTS(la::solve_ex(wf::ones<double>({2, 2}), wf::ones<double>({3, 2, 1})).singular, test::list({1, 1, 1}));
}

TEST_CASE("pinv inverts what it can") {
    // A matrix of rank 1 has its transpose, over the sum of its squares, for a pseudo-inverse.
    const Doubles a{{{1, 2, 3}, {2, 4, 6}}, {{0, 4, 0}, {0.5, 0, 0}}};
    CHECK(agrees(la::pinv(a), Doubles{{{1 / 70.0, 2 / 70.0}, {2 / 70.0, 4 / 70.0}, {3 / 70.0, 6 / 70.0}},
                                      {{0, 2}, {0.25, 0}, {0, 0}}}));
    CHECK(agrees(la::pinv(slice(a, 1), {.rcond = 0.2}), Doubles{{0, 0}, {0.25, 0}, {0, 0}}));
    CHECK(la::pinv(wf::zeros<double>({0, 3})).shape() == wf::Shape{3, 0});
    CHECK_THROWS_AS(la::pinv(a, {.rcond = -1}), wf::ValueError);
}

TEST_CASE("eig finds complex eigenvalues, and vectors of length 1") {
    using Number = std::complex<double>;
    // The second matrix is the first after a change of units, which only balancing undoes.
    const Doubles a{{{1, -2, 0}, {2, 1, 0}, {4, 5, 3}}, {{1, -2e-12, 0}, {2e12, 1, 0}, {4e24, 5e12, 3}}};
    const auto [values, vectors] = la::eig(a);
    const wf::Tensor<Number> alone = la::eigvals(a);
    for (int item = 0; item < 2; ++item) {
        for (const Number wanted : {Number(1, 2), Number(1, -2), Number(3)}) {
            const auto is_wanted = [&](Number value) { return std::abs(value - wanted) < 1e-13; };
            CHECK(std::ranges::count_if(slice(values, item), is_wanted) == 1);
            CHECK(std::ranges::count_if(slice(alone, item), is_wanted) == 1);
        }
        for (int k = 0; k < 3; ++k) {
            double squares = 0;
            for (int row = 0; row < 3; ++row) {
                Number misfit = -values(item, k) * vectors(item, row, k);
                for (int column = 0; column < 3; ++column)
                    misfit += a(item, row, column) * vectors(item, column, k);
                CHECK(std::abs(misfit) < 1e-13);
                squares += std::norm(vectors(item, row, k));
            }
            CHECK(std::abs(squares - 1) < 1e-14);
        }
    }
    static_assert(std::is_same_v<decltype(la::eigvals(wf::Tensor<float>())), wf::Tensor<std::complex<float>>>);
    CHECK(la::eig(wf::zeros<double>({2, 0, 0})).eigenvalues.shape() == wf::Shape{2, 0});
    CHECK_THROWS_AS(la::eig(wf::zeros<double>({2, 3})), wf::ShapeError);
}
