#pragma once

// Host memory that spares a device's copies time, or the copies themselves.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Stands for a backend where memory is allocated.
struct PageLocked {};

template <>
struct Engine<PageLocked> {
    static std::shared_ptr<const Storage> allocate(std::size_t bytes) { return ocl::allocate_locked(bytes); }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::opencl {
inline namespace WEFT_ISA {

struct HostViewOptions {
    bool overwrites = false; ///< every element will be written, so the view may start with any values
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// An uninitialised host tensor in page-locked memory, which the device in use copies to and from at the full speed of
/// its bus. Assigning it another shape, or copying it, gives ordinary memory. Throws DeviceError if there is too
/// little.
template <detail::Element T>
[[nodiscard]] Tensor<T> page_locked(const Shape& shape) {
    return detail::Access::make<Tensor<T>>(
        detail::allocate<detail::PageLocked>("page_locked", detail::dtype_of<T>, shape));
}

/// The elements of a device's tensor or view as a view on the host, which is writable if `x` is. It waits for the
/// device, and copies nothing if that shares the host's memory. Until the view and all its copies are gone, any other
/// use of the tensor throws DeviceError.
template <detail::InMemory E>
    requires std::same_as<backend_t<E>, OpenCL>
[[nodiscard]] auto host_view(E&& x, const HostViewOptions& options = {}) {
    using T = std::remove_const_t<detail::element_t<E>>;
    return detail::Access::make<View<std::conditional_t<detail::Writable<E>, T, const T>>>(
        detail::ocl::map_to_host(detail::Access::source(x), !options.overwrites, detail::Writable<E>));
}

} // namespace WEFT_ABI
} // namespace weft::opencl
