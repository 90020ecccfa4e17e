#include "support/backends.hpp"

#include <weft/interop/eigen.hpp>

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace {

using RowMajorXd = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Whether both have each element at the same address.
template <class Matrix>
bool same_places(const wf::View<const double>& view, const Matrix& matrix) {
    bool same = view.shape() == wf::Shape{matrix.rows(), matrix.cols()};
    for (std::int64_t i = 0; same && i < matrix.rows(); ++i) {
        for (std::int64_t j = 0; j < matrix.cols(); ++j)
            same = same && &view(i, j) == matrix.data() + i * matrix.rowStride() + j * matrix.colStride() &&
                   view(i, j) == matrix(i, j);
    }
    return same;
}

} // namespace

TEST_CASE("a view with any strides is an Eigen map of either storage order, and comes back the same") {
    const auto memory = test::tensor<double>(test::iota({201}));
    for (const wf::Shape& shape : {wf::Shape{3, 4}, wf::Shape{1, 4}, wf::Shape{9, 1}, wf::Shape{0, 2}}) {
        for (const int down : {-9, -1, 0, 1, 4}) {
            for (const int across : {-3, -1, 0, 1, 3}) {
                CAPTURE(shape, down, across);
                const auto view = wf::borrow(memory.data() + 100, shape, {down, across});
                const auto by_rows = wf::as_eigen(view);
                const auto by_columns = wf::as_eigen<Eigen::MatrixXd>(view);
                const bool is_copied =
                    view.size() > 0 && ((down == 0 && shape[0] > 1) || (across == 0 && shape[1] > 1));
                CHECK(same_places(view, by_rows) != is_copied);
                CHECK(same_places(view, by_columns) != is_copied);
                CHECK(same_places(wf::from_eigen(by_rows), by_rows));
                CHECK(same_places(wf::from_eigen(by_columns), by_columns));
                CHECK(by_rows == by_columns);

                // Eigen's own algorithms follow the strides too.
                const Eigen::MatrixXd product =
                    by_columns * Eigen::MatrixXd(Eigen::MatrixXd::Identity(shape[1], shape[1]));
                for (std::int64_t k = 0; k < product.size(); ++k)
                    CHECK(product(k % shape[0], k / shape[0]) == view(k % shape[0], k / shape[0]));
            }
        }
    }
}

TEST_CASE("Eigen writes through a map, which keeps the elements alive") {
    wf::Tensor<double> a = {{1, 2, 3}, {4, 5, 6}};
    wf::as_eigen(a) *= 2;
    wf::as_eigen<Eigen::VectorXd>(wf::slice(a, wf::_, 1)) = Eigen::Vector2d(-1, -2);
    CHECK_ELEMENTS(a, {{2, 3}, {2, -1, 6, 8, -2, 12}});
    CHECK(same_places(a, wf::as_eigen<Eigen::MatrixXd>(a)));
    CHECK(same_places(a, Eigen::Ref<RowMajorXd>(wf::as_eigen(a))));
    STATIC_REQUIRE((decltype(wf::as_eigen(std::as_const(a)))::Flags & Eigen::LvalueBit) == 0);

    auto map = wf::as_eigen(a);
    a = wf::Tensor<double>();
    const wf::Tensor<double> next = {{0, 0, 0}, {0, 0, 0}}; // it would take the memory of a freed one
    CHECK(map(1, 2) == 12);
    wf::Tensor<double> other = {{7, 7, 7}, {7, 7, 7}};
    const double* const address = map.data();
    map = wf::as_eigen(other);
    CHECK(map.data() == address);
    CHECK(map(1, 2) == 7);
}

TEST_CASE("a map's type fixes its extents, and whether one axis is a row or a column") {
    wf::Tensor<double> v = {1, 2, 3};
    CHECK(wf::as_eigen(v).rows() == 3);
    CHECK(wf::as_eigen<Eigen::RowVectorXd>(v).cols() == 3);
    CHECK(wf::as_eigen<Eigen::Array3d>(wf::flip(v, 0))(0) == 3);
    CHECK_ERROR(wf::ShapeError, "as_eigen: the Eigen type has 2 rows, but the shape is (3,)",
                wf::as_eigen<Eigen::Vector2d>(v));
    CHECK_ERROR(wf::ShapeError, "as_eigen: the Eigen type has 1 columns, but the shape is (2, 2)",
                wf::as_eigen<Eigen::VectorXd>(wf::empty<double>({2, 2})));
    CHECK_ERROR(wf::ShapeError, "as_eigen: needs one or two axes, but the shape is (1, 1, 1)",
                wf::as_eigen(wf::empty<double>({1, 1, 1})));
}

TEST_CASE("Eigen's matrices, blocks, transposes, rows and diagonals are viewed in place") {
    Eigen::MatrixXd m(3, 4);
    m << 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11;
    RowMajorXd r = m;
    CHECK(same_places(wf::from_eigen(m), m));
    CHECK(same_places(wf::from_eigen(r), r));
    CHECK(same_places(wf::from_eigen(m.array()), m));
    CHECK(same_places(wf::from_eigen(r.block(1, 1, 2, 3)), r.block(1, 1, 2, 3)));
    CHECK(same_places(wf::transpose(wf::from_eigen(m.transpose())), m));
    CHECK_ELEMENTS(wf::from_eigen(m.row(1)), test::list({4, 5, 6, 7}));
    CHECK_ELEMENTS(wf::from_eigen(r.col(1)), test::list({1, 5, 9}));
    CHECK_ELEMENTS(wf::from_eigen(m.diagonal()), test::list({0, 5, 10}));
    CHECK(wf::from_eigen(Eigen::MatrixXd(0, 3)).shape() == wf::Shape{0, 3});
    STATIC_REQUIRE(std::is_same_v<decltype(wf::from_eigen(std::as_const(m))), wf::View<const double>>);
    STATIC_REQUIRE(std::is_same_v<decltype(wf::from_eigen(std::as_const(m).col(0))), wf::View<const double>>);

    // Two views of one matrix overlap, although each was made apart.
    wf::from_eigen(m.rightCols(3)) = wf::from_eigen(m.leftCols(3));
    CHECK_ELEMENTS(wf::from_eigen(m), {{3, 4}, {0, 0, 1, 2, 4, 4, 5, 6, 8, 8, 9, 10}});
}

TEST_CASE("a temporary Eigen matrix is taken over") {
    Eigen::MatrixXd m = Eigen::MatrixXd::Constant(2, 2, 5);
    const double* const address = m.data();
    const auto moved = wf::from_eigen(std::move(m));
    const auto fixed = wf::from_eigen(Eigen::Vector4d(1, 2, 3, 4));
    CHECK(moved.data() == address);
    CHECK_ELEMENTS(moved, test::constant({2, 2}, 5));
    CHECK_ELEMENTS(fixed, test::list({1, 2, 3, 4}));
}

TEST_CASE("16-bit floats are Eigen's own") {
    std::array<wf::half, 1> halves{wf::half(1.5F)};
    std::array<wf::bfloat16, 1> brains{wf::bfloat16(-2.5F)};
    const auto map = wf::as_eigen(wf::borrow(halves.data(), {1}));
    CHECK(static_cast<float>(map(0, 0)) == 1.5F);
    CHECK(wf::from_eigen(map).data() == halves.data());
    CHECK(static_cast<float>(wf::as_eigen(wf::borrow(brains.data(), {1}))(0, 0)) == -2.5F);
}

TEST_CASE("complex matrices pass both ways") {
    using Number = std::complex<double>;
    Eigen::MatrixXcd m(2, 2);
    m << Number(1, 2), Number(0, -1), Number(3, 0), Number(-2, 5);
    const wf::Tensor<Number> gram = matmul(conj(transpose(wf::from_eigen(m))), wf::from_eigen(m));
    CHECK(wf::as_eigen(gram).isApprox(m.adjoint() * m));
}

TEST_CASE("the manual's Eigen matrix") {
#include "interop/eigen.inc"
    CHECK_ELEMENTS(wf::from_eigen(m), {{2, 3}, {8, 10, 2, 2, 4, 8}});
}

TEST_CASE("a broadcast reaches an Eigen::Ref with its own elements") {
    wf::Tensor<double> a = {5, 6, 7};
    const auto fives = wf::as_eigen<Eigen::VectorXd>(wf::broadcast_to(wf::slice(a, 0), {3}));
    const Eigen::Ref<const Eigen::VectorXd, 0, Eigen::InnerStride<>> ref = fives;
    CHECK(ref(0) + ref(1) + ref(2) == 15);
    CHECK_THROWS_AS(wf::as_eigen(wf::borrow(a.data(), {3}, {0})), wf::ValueError);
}
