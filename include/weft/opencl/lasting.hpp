#pragma once

// Memory for tables that the device keeps from one statement to the next.

#include <weft/core/config.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The layout must be dense.
inline Source lasting_memory(const Layout& layout, DType type) {
    const std::size_t bytes = static_cast<std::size_t>(element_count(layout.shape())) * size_of(type);
    return {make_recycled<const DeviceBuffer>(bytes, Pool::Lifetime::lasting), layout, type};
}

/// It waits for the copy, which a recording does not repeat.
inline Source lasting_copy(void* elements, const Layout& layout, DType type) {
    const ObserverScope once(nullptr);
    const Source table = lasting_memory(layout, type);
    Engine<OpenCL>::upload(table, {make_recycled<const BorrowedStorage>(elements), layout, type}).wait();
    return table;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
