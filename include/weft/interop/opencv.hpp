#pragma once

// Shares elements with `cv::Mat`. Needs OpenCV's core module.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/interop/foreign.hpp>

#include <opencv2/core.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// OpenCV's depth for an element type, or -1 if it has none.
constexpr int mat_depth(DType type) {
    switch (type) {
    case DType::u8:
        return CV_8U;
    case DType::i8:
        return CV_8S;
    case DType::u16:
        return CV_16U;
    case DType::i16:
        return CV_16S;
    case DType::i32:
        return CV_32S;
    case DType::f16:
        return CV_16F;
    case DType::f32:
        return CV_32F;
    case DType::f64:
        return CV_64F;
#if CV_VERSION_MAJOR >= 5
    case DType::boolean:
        return CV_Bool;
    case DType::u32:
        return CV_32U;
    case DType::u64:
        return CV_64U;
    case DType::i64:
        return CV_64S;
    case DType::bf16:
        return CV_16BF;
#endif
    default:
        return -1;
    }
}

template <class T>
constexpr void check_mat_element() {
    static_assert(mat_depth(dtype_of<std::remove_const_t<T>>) >= 0,
                  "weft: before OpenCV 5, a cv::Mat cannot hold bool, uint32, 64-bit integers or bfloat16");
}

/// Gives a Mat a reference count whose end releases weft's storage. Any new memory is OpenCV's own.
class MatLender final : public cv::MatAllocator {
public:
    using Owner = LentOrigin;

    static void attach(cv::Mat& mat, const Owner& owner) {
        // It is never destroyed, so that a Mat may outlive `main`.
        static const MatLender* const lender = new MatLender;
        std::unique_ptr<Owner> share = std::make_unique<Owner>(owner);
        mat.u = new cv::UMatData(lender);
        mat.u->data = mat.u->origdata = mat.data;
        mat.u->size = static_cast<std::size_t>(mat.dataend - mat.data);
        mat.u->userdata = share.release();
        mat.u->refcount = 1;
    }

    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* step, cv::AccessFlag access,
                           cv::UMatUsageFlags usage) const override {
        return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, access, usage);
    }

    bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
        return cv::Mat::getStdAllocator()->allocate(data, access, usage);
    }

    void deallocate(cv::UMatData* data) const override {
        if (data == nullptr)
            return;
        delete static_cast<Owner*>(data->userdata);
        delete data;
    }
};

inline Source source_of_mat(const cv::Mat& mat, DType type) {
    if (mat.dims == 0 && mat.empty())
        return {nullptr, Layout({0, 0}), type};
    if (mat.depth() != mat_depth(type))
        fail<ValueError>("from_mat: the Mat is ", cv::typeToString(mat.type()), ", which does not hold ",
                         name_of(type));
    Shape shape;
    Shape strides;
    for (int axis = 0; axis < mat.dims; ++axis) {
        shape.push_back(mat.size[axis]);
        strides.push_back(to_index(mat.step[axis] / size_of(type)));
    }
    if (mat.channels() > 1) {
        shape.push_back(mat.channels());
        strides.push_back(1);
    }
    return foreign_source("from_mat", mat.data, type, shape, strides, std::make_shared<const cv::Mat>(mat));
}

inline cv::Mat mat_of_source(const Source& source) {
    Shape shape = source.shape();
    Shape strides = source.layout.strides();
    while (shape.size() < 2) {
        shape.push_back(1);
        strides.push_back(1);
    }
    const bool has_channels = shape.size() == 3;
    if (has_channels && (shape.back() < 1 || shape.back() > CV_CN_MAX))
        fail<ShapeError>("as_mat: a Mat has 1 to ", CV_CN_MAX, " channels, but the shape is ", shape);
    const std::size_t dims = shape.size() - (has_channels ? 1 : 0);
    const bool is_empty = element_count(shape) == 0;

    std::array<int, max_rank> sizes{};
    std::array<std::size_t, max_rank> steps{};
    Index dense = 1; // the stride that would leave no gap after the axes to the right
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (!fits<int>(shape[axis]))
            fail<ShapeError>("as_mat: the extents of a Mat must fit int, but the shape is ", source.shape());
        const Index stride = shape[axis] == 1 || is_empty ? dense : strides[axis];
        if (axis + 1 >= dims ? stride != dense : stride < dense)
            fail<ValueError>("as_mat: a Mat needs contiguous rows in ascending order, but shape ", source.shape(),
                             " has strides ", source.layout.strides(), "; copy it first with wf::eval");
        sizes[axis] = static_cast<int>(shape[axis]);
        steps[axis] = static_cast<std::size_t>(stride) * size_of(source.type);
        dense = stride * shape[axis];
    }

    const int type = CV_MAKETYPE(mat_depth(source.type), has_channels ? sizes[2] : 1);
    if (is_empty)
        return {static_cast<int>(dims), sizes.data(), type};
    cv::Mat mat(static_cast<int>(dims), sizes.data(), type, source.host_address(), steps.data());
    MatLender::attach(mat, source.origin);
    return mat;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// A view of a Mat or a region of one, with an axis for each of its dimensions and, if it has several channels, a last
/// one for those. It shares the Mat's reference count. `T` may be const. Throws ValueError unless it is the Mat's type.
template <detail::ViewElement T>
[[nodiscard]] View<T> from_mat(const cv::Mat& mat) {
    detail::check_mat_element<T>();
    return detail::Access::make<View<T>>(detail::source_of_mat(mat, detail::dtype_of<std::remove_const_t<T>>));
}

/// A Mat that shares ownership of the elements of a host tensor or view. Rank 3 is (rows, columns, channels); other
/// ranks have one channel, and rank 1 is a column. OpenCV has no read-only Mat, so do not write to that of a read-only
/// view. Throws ValueError unless each row is contiguous and the rows ascend.
template <Expression E>
[[nodiscard]] cv::Mat as_mat(const E& x) {
    detail::check_mat_element<value_type_t<E>>();
    return detail::mat_of_source(detail::lent_source<Cpu>(x));
}

} // namespace WEFT_ABI
} // namespace weft

#include <weft/core/restore_macros.hpp>
