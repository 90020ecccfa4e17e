#pragma once

// Views of a user's own `cl_mem`, and the `cl_mem` of a tensor.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/source.hpp>
#include <weft/core/view.hpp>
#include <weft/interop/foreign.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/driver.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The widest vector that a kernel loads or stores.
inline constexpr std::size_t vector_bytes = 16;

template <class Value>
Value buffer_property(cl_mem buffer, cl_mem_info name) {
    Value value{};
    constexpr std::size_t size = sizeof(Value); // NOLINT(bugprone-sizeof-expression): it may be a handle
    driver::check(driver::Thunk<decltype(::clGetMemObjectInfo), "clGetMemObjectInfo">::call(
                      buffer, name, size, static_cast<void*>(&value), nullptr),
                  "asking about a buffer");
    return value;
}

/// A reference to a user's buffer. It is released, and never goes to the pool.
class ForeignBuffer : public Storage {
public:
    ForeignBuffer(cl_mem buffer, driver::Context& its_context, DType type) : buffer_(buffer, true) {
        handle = buffer;
        context = &its_context;
        if (const std::size_t bytes = buffer_property<std::size_t>(buffer, CL_MEM_SIZE); bytes % vector_bytes != 0)
            gapless_run = static_cast<Index>(bytes / size_of(type));
        its_context.count_buffers(1);
    }

    ForeignBuffer(const ForeignBuffer&) = delete;
    ForeignBuffer& operator=(const ForeignBuffer&) = delete;

    ~ForeignBuffer() {
        context_of(*this).count_buffers(-1);
        if (driver::is_forked)
            buffer_() = nullptr;
    }

private:
    weft_clhpp::Buffer buffer_;
};

inline void check_usable(cl_mem buffer, const driver::Context& context, bool is_const) {
    if (buffer_property<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
        fail<ValueError>("from_buffer: the memory object is an image or a pipe, not a buffer");
    if (buffer_property<cl_context>(buffer, CL_MEM_CONTEXT) != context.handle()())
        fail<ValueError>("from_buffer: the buffer belongs to another context than the one in use; call "
                         "wf::opencl::set_queue or set_context first");
    const cl_mem_flags flags = buffer_property<cl_mem_flags>(buffer, CL_MEM_FLAGS);
    if (!is_const && (flags & CL_MEM_READ_ONLY) != 0)
        fail<ValueError>("from_buffer: the buffer is CL_MEM_READ_ONLY; say from_buffer<const T>");
    if (is_const && (flags & CL_MEM_WRITE_ONLY) != 0)
        fail<ValueError>("from_buffer: the buffer is CL_MEM_WRITE_ONLY, so a read-only view could do nothing");
    // A device may work in that very memory.
    if ((flags & CL_MEM_USE_HOST_PTR) != 0 &&
        buffer_property<std::uintptr_t>(buffer, CL_MEM_HOST_PTR) % vector_bytes != 0)
        fail<ValueError>("from_buffer: the buffer's host pointer is not aligned to ", vector_bytes, " bytes");
}

/// Throws ShapeError unless every element lies within `bytes`. The sums are in floating point, so they cannot overflow.
inline void check_inside(const Shape& shape, const Shape& strides, Index offset, DType type, std::size_t bytes) {
    long double first = static_cast<long double>(offset);
    long double last = first;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        (strides[axis] < 0 ? first : last) +=
            static_cast<long double>(shape[axis] - 1) * static_cast<long double>(strides[axis]);
    const std::size_t capacity = bytes / size_of(type);
    if (first < 0 || last >= static_cast<long double>(capacity))
        fail<ShapeError>("from_buffer: shape ", shape, " with strides ", strides, " at offset ", offset,
                         " does not fit a buffer of ", capacity, " ", name_of(type), " elements");
}

inline Source source_of_buffer(cl_mem buffer, DType type, bool is_const, const Shape& shape, const Shape& given_strides,
                               Index offset) {
    check_shape("from_buffer", shape);
    const Shape strides = given_strides.empty() ? Layout(shape).strides() : given_strides;
    if (strides.size() != shape.size())
        fail<ShapeError>("from_buffer: shape ", shape, " needs ", shape.size(), " strides, not ", strides);
    if (element_count(shape) == 0)
        return {nullptr, Layout(shape), type};
    if (buffer == nullptr)
        fail<ValueError>("from_buffer: the buffer is null, for shape ", shape);
    driver::Context& context = driver::Context::current();
    if (part_dtype(type) == DType::f64)
        context.check_double();
    check_usable(buffer, context, is_const);
    check_inside(shape, strides, offset, type, buffer_property<std::size_t>(buffer, CL_MEM_SIZE));

    // A sub-buffer is read through its parent, so that overlaps with the parent and with its siblings are seen.
    if (cl_mem parent = buffer_property<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
        const std::size_t origin = buffer_property<std::size_t>(buffer, CL_MEM_OFFSET);
        if (origin % size_of(type) != 0)
            fail<ValueError>("from_buffer: the sub-buffer starts at byte ", origin, ", in the middle of an element");
        check_usable(parent, context, is_const);
        offset += static_cast<Index>(origin / size_of(type));
        buffer = parent;
    }
    return {std::make_shared<const ForeignBuffer>(buffer, context, type), Layout(shape, strides, offset), type};
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::opencl {
inline namespace WEFT_ISA {

struct BufferOptions {
    std::int64_t offset = 0; ///< of the first element, in elements
    Shape strides = {};      ///< in elements; row-major if there are none
};

/// Where the first element of a tensor or a view lies.
struct BufferPosition {
    cl_mem buffer;       ///< null if there are no elements
    std::int64_t offset; ///< in elements
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// A view of a buffer or a sub-buffer of the context in use, which it retains. `T` must be const for
/// `CL_MEM_READ_ONLY`. Throws ShapeError if the elements do not fit it, and ValueError for another context's.
template <detail::ViewElement T>
[[nodiscard]] View<T, OpenCL> from_buffer(cl_mem buffer, const Shape& shape, const BufferOptions& options = {}) {
    return detail::Access::make<View<T, OpenCL>>(detail::ocl::source_of_buffer(
        buffer, detail::dtype_of<std::remove_const_t<T>>, std::is_const_v<T>, shape, options.strides, options.offset));
}

/// The buffer of a tensor or a view, whose `strides()` apply. It may be larger than they need. Once the last tensor
/// or view of it is gone, weft uses it for something else, even if the caller has retained it.
template <Expression E>
[[nodiscard]] BufferPosition as_buffer(E&& x) {
    detail::check_not_temporary<E>();
    const detail::Source& source = detail::lent_source<OpenCL>(x);
    if (x.size() == 0)
        return {nullptr, 0};
    return {static_cast<cl_mem>(source.storage().handle), source.layout.offset()};
}

} // namespace WEFT_ABI
} // namespace weft::opencl
