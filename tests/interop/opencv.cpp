#include "support/backends.hpp"

#include <weft/interop/opencv.hpp>

#include <array>
#include <cstdint>

namespace {

/// A Mat that OpenCV fills and weft reads, and then the other way round.
template <class T>
void check_mat_depth(int depth) {
    CAPTURE(depth);
    cv::Mat mat;
    cv::Mat(2, 3, CV_8UC2, cv::Scalar(0, 1)).convertTo(mat, depth);
    const wf::View<T> view = wf::from_mat<T>(mat);
    CHECK(view.shape() == wf::Shape{2, 3, 2});
    CHECK(static_cast<float>(view(1, 2, 0)) == 0);
    CHECK(static_cast<float>(view(1, 2, 1)) == 1);
    CHECK(wf::as_mat(view).type() == mat.type());
    CHECK(wf::as_mat(view).data == mat.data);
}

} // namespace

TEST_CASE("every depth of a Mat has its element type") {
    check_mat_depth<std::uint8_t>(CV_8U);
    check_mat_depth<std::int8_t>(CV_8S);
    check_mat_depth<std::uint16_t>(CV_16U);
    check_mat_depth<std::int16_t>(CV_16S);
    check_mat_depth<std::int32_t>(CV_32S);
    check_mat_depth<wf::half>(CV_16F);
    check_mat_depth<float>(CV_32F);
    check_mat_depth<double>(CV_64F);
#if CV_VERSION_MAJOR >= 5
    check_mat_depth<bool>(CV_Bool);
    check_mat_depth<std::uint32_t>(CV_32U);
    check_mat_depth<std::uint64_t>(CV_64U);
    check_mat_depth<std::int64_t>(CV_64S);
    check_mat_depth<wf::bfloat16>(CV_16BF);
#endif
    CHECK_ERROR(wf::ValueError, "from_mat: the Mat is CV_8UC3, which does not hold float",
                wf::from_mat<float>(cv::Mat(1, 1, CV_8UC3)));
}

TEST_CASE("a region of a Mat is written in place, and nothing around it") {
    cv::Mat picture(7, 23, CV_32SC3);
    cv::randu(picture, 0, 100);
    const cv::Mat expected = picture.clone();
    const cv::Rect region(2, 1, 19, 4);
    expected(region) += cv::Scalar::all(10);

    auto view = wf::from_mat<int>(picture(region));
    CHECK(view.shape() == wf::Shape{4, 19, 3});
    CHECK(view.strides() == wf::Shape{69, 3, 1});
    view = view + 10;
    CHECK(cv::norm(picture, expected, cv::NORM_INF) == 0);

    const cv::Mat back = wf::as_mat(view);
    CHECK(back.data == picture(region).data);
    CHECK(cv::norm(back, expected(region), cv::NORM_INF) == 0);
}

TEST_CASE("a Mat of one channel, of many dimensions or of no elements has their shape") {
    const cv::Mat grey = (cv::Mat_<int>({2, 3}, {0, 1, 2, 3, 4, 5}));
    CHECK_ELEMENTS(wf::from_mat<int>(grey), test::iota({2, 3}));
    CHECK_ELEMENTS(wf::from_mat<int>(grey.col(1)), {{2, 1}, {1, 4}});
    CHECK_ELEMENTS(wf::from_mat<int>(grey.diag()), {{2, 1}, {0, 4}});
    CHECK(wf::from_mat<const float>(cv::Mat()).shape() == wf::Shape{0, 0});
    CHECK(wf::as_mat(wf::empty<int>({0, 4, 3})).empty());

    auto blob = test::tensor<int>(test::iota({2, 3, 4, 5}));
    const cv::Mat mat = wf::as_mat(wf::slice(blob, wf::_, wf::range(1, 3)));
    CHECK(mat.dims == 4);
    CHECK(mat.at<int>(std::array{1, 1, 2, 3}.data()) == 113);
    CHECK(wf::from_mat<int>(mat).strides() == blob.strides());
    const cv::Mat column = wf::as_mat(wf::slice(blob, 0, 0, wf::_, 1));
    CHECK(column.size() == cv::Size(1, 4));
    CHECK(column.at<int>(3, 0) == 16);
}

TEST_CASE("a Mat and a view keep each other's elements alive") {
    cv::Mat mat(2, 2, CV_32S, cv::Scalar(7));
    {
        const auto lazy = wf::from_mat<int>(mat) + 1;
        CHECK(mat.u->refcount == 2);
    }
    CHECK(mat.u->refcount == 1);

    mat = wf::as_mat(test::tensor<int>(test::iota({2, 2})));
    cv::Mat row = mat.row(1);
    const void* const address = mat.data;
    mat.create(5, 5, CV_8U);
    const auto next = test::tensor<int>(test::constant({2, 2}, -1)); // it would take the memory of a freed one
    CHECK(row.at<int>(0, 1) == 3);
    row.release();
    CHECK(wf::empty<int>({2, 2}).data() == address); // back in the pool
}

TEST_CASE("OpenCV writes its results into a tensor") {
    const auto a = test::tensor<int>(test::iota({2, 3}));
    const auto b = wf::empty<int>({3, 2});
    cv::transpose(wf::as_mat(a), wf::as_mat(b));
    CHECK_ELEMENTS(b, {{3, 2}, {0, 3, 1, 4, 2, 5}});
}

TEST_CASE("layouts that a Mat cannot describe are refused") {
    auto a = wf::empty<int>({4, 5, 3});
    CHECK_ERROR(wf::ValueError,
                "as_mat: a Mat needs contiguous rows in ascending order, but shape (4, 5) has strides (15, 3); copy it "
                "first with wf::eval",
                wf::as_mat(wf::slice(a, wf::_, wf::_, 0)));
    for (const int axis : {0, 1, 2})
        CHECK_THROWS_AS(wf::as_mat(wf::flip(a, axis)), wf::ValueError);
    CHECK_THROWS_AS(wf::as_mat(wf::broadcast_to(wf::slice(a, 0, 0), {2, 3})), wf::ValueError);
    CHECK_THROWS_AS(wf::as_mat(wf::empty<int>({1, 1, CV_CN_MAX + 1})), wf::ShapeError);
    CHECK_THROWS_AS(wf::as_mat(wf::empty<int>({std::int64_t{1} << 31, 0})), wf::ShapeError);
}

TEST_CASE("the manual's Mat") {
#include "interop/opencv.inc"
    CHECK(patch.shape() == wf::Shape{32, 64, 3});
    CHECK(cv::sum(picture)[2] == 32 * 64 * 10);
    CHECK(top.size() == cv::Size(64, 8));
    CHECK(top.type() == CV_32SC3);
}
