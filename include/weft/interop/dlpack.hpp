#pragma once

// Shares host memory with NumPy, PyTorch and whatever else speaks DLPack. Needs dlpack.h, version 0.6 or later.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/interop/foreign.hpp>

// A framework's own copy of the header serves as well, if it came first.
#if !defined(DLPACK_DLPACK_H_)
#include <dlpack/dlpack.h>
#endif

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `DLManagedTensor` or `DLManagedTensorVersioned`. Headers before DLPack 1.0 lack the second, so it is never named.
template <class M>
concept ManagedTensor = std::same_as<decltype(M::dl_tensor), DLTensor>;

template <class M>
concept VersionedTensor = ManagedTensor<M> && requires(M managed) { managed.version.major; };

// These too are missing from older headers.
inline constexpr std::uint32_t dlpack_major_version = 1;
inline constexpr std::uint64_t dlpack_read_only = 1;
inline constexpr std::uint64_t dlpack_copied = 2;
inline constexpr std::uint8_t dlpack_bool = 6;
inline constexpr std::uint8_t dlpack_complex = 5;

constexpr DLDataType dlpack_type(DType type) {
    std::uint8_t code = is_signed_integer(type) ? kDLInt : kDLUInt;
    if (is_float(type))
        code = type == DType::bf16 ? kDLBfloat : kDLFloat;
    if (is_complex(type))
        code = dlpack_complex;
    return {type == DType::boolean ? dlpack_bool : code, static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

/// Throws ValueError if weft has no such type.
inline DType type_of_dlpack(const DLDataType& given) {
    for (std::size_t number = 0; number < element_sizes.size(); ++number) {
        const DLDataType known = dlpack_type(static_cast<DType>(number));
        if (known.code == given.code && known.bits == given.bits && given.lanes == 1)
            return static_cast<DType>(number);
    }
    fail<ValueError>("from_dlpack: weft has no element type with code ", given.code, ", ", given.bits, " bits and ",
                     given.lanes, " lanes");
}

inline Source source_of_dlpack(const DLTensor& tensor, DType type, const std::shared_ptr<const void>& owner) {
    const DLDeviceType device = tensor.device.device_type;
    if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
        fail<ValueError>("from_dlpack: the tensor is on a device of type ", static_cast<int>(device),
                         "; move it to the host first");
    if (const DType given = type_of_dlpack(tensor.dtype); given != type)
        fail<ValueError>("from_dlpack: the elements are ", name_of(given), ", not ", name_of(type));
    const std::size_t rank = static_cast<std::size_t>(tensor.ndim);
    if (rank > max_rank)
        fail<ShapeError>("from_dlpack: a tensor has 0 to ", max_rank, " axes, not ", tensor.ndim);
    if (rank > 0 && tensor.shape == nullptr)
        fail<ValueError>("from_dlpack: the shape is null, for ", rank, " axes");

    const Shape shape = std::span(tensor.shape, rank);
    check_shape("from_dlpack", shape);
    const Shape strides = tensor.strides == nullptr ? Layout(shape).strides() : Shape(std::span(tensor.strides, rank));
    const void* first = tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
    return foreign_source("from_dlpack", first, type, shape, strides, owner);
}

struct DlpackDeleter {
    template <ManagedTensor Managed>
    void operator()(Managed* managed) const {
        if (managed->deleter != nullptr)
            managed->deleter(managed);
    }
};

template <ManagedTensor Managed>
using DlpackImport = std::unique_ptr<Managed, DlpackDeleter>;

/// What a consumer is given, and all that it points to.
template <ManagedTensor Managed>
struct DlpackExport {
    Managed managed;
    LentOrigin owner;
    Shape shape;
    Shape strides;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// A view of a `DLManagedTensor` or a `DLManagedTensorVersioned` in host memory, which it takes over: the deleter is
/// called once, when the last view or expression that reads it is gone. Throws ValueError, and leaves the tensor to the
/// caller, unless `T` is its element type, and const if it is marked read-only.
template <detail::ViewElement T, detail::ManagedTensor Managed>
[[nodiscard]] View<T> from_dlpack(Managed* managed) {
    if (managed == nullptr)
        detail::fail<ValueError>("from_dlpack: the tensor is null");
    if constexpr (detail::VersionedTensor<Managed>) {
        if (managed->version.major != detail::dlpack_major_version)
            detail::fail<ValueError>("from_dlpack: weft reads major version ", detail::dlpack_major_version, ", not ",
                                     managed->version.major);
        if (!std::is_const_v<T> && (managed->flags & detail::dlpack_read_only) != 0)
            detail::fail<ValueError>("from_dlpack: the tensor is read-only; say from_dlpack<const T>");
    }
    const auto owner = std::make_shared<detail::DlpackImport<Managed>>();
    detail::Source source =
        detail::source_of_dlpack(managed->dl_tensor, detail::dtype_of<std::remove_const_t<T>>, owner);
    owner->reset(managed); // only now that nothing can throw
    return detail::Access::make<View<T>>(std::move(source));
}

/// A new `DLManagedTensor` or `DLManagedTensorVersioned` that shares ownership of the elements of a host tensor or
/// view, until its deleter is called. A flipped view is copied. Only the versioned one can be read-only, or say so of a
/// copy.
template <detail::ManagedTensor Managed = DLManagedTensor, Expression E>
[[nodiscard]] Managed* to_dlpack(E&& x) {
    detail::Source source = detail::lent_source<Cpu>(x);
    // PyTorch aborts on a negative stride.
    const bool is_copied = detail::has_stride(source.layout, [](detail::Index stride) { return stride < 0; });
    if constexpr (!detail::IsTensor<E>) {
        if (is_copied)
            source = detail::evaluate_new<value_type_t<E>, Cpu>(x);
    }
    static_assert(detail::VersionedTensor<Managed> || detail::Writable<E>,
                  "weft: DLManagedTensor cannot say read-only; say to_dlpack<DLManagedTensorVersioned>, or copy the "
                  "elements with wf::eval");
    using Export = detail::DlpackExport<Managed>;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below
    Export* const exported = new Export{{}, source.origin, source.shape(), source.layout.strides()};
    for (std::size_t axis = 0; axis < x.rank(); ++axis)
        exported->strides[axis] = std::abs(exported->strides[axis]); // any that is still negative is never taken
    Managed& managed = exported->managed;
    managed.dl_tensor = {x.size() == 0 ? nullptr : source.host_address(),
                         {kDLCPU, 0},
                         static_cast<int>(x.rank()),
                         detail::dlpack_type(source.type),
                         &exported->shape[0],
                         &exported->strides[0],
                         0};
    managed.manager_ctx = exported;
    managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
    if constexpr (detail::VersionedTensor<Managed>) {
        managed.version = {detail::dlpack_major_version, 0};
        managed.flags = (detail::Writable<E> ? 0 : detail::dlpack_read_only) | (is_copied ? detail::dlpack_copied : 0);
    }
    return &managed;
}

} // namespace WEFT_ABI
} // namespace weft

#include <weft/core/restore_macros.hpp>
