#pragma once

// One product of small matrices, which runs without a plan.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/map/small.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>

#include <array>
#include <cstddef>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Returns false, and writes nothing, unless the pass is such a product.
template <class T>
[[gnu::noinline]] bool run_small_product(const Pass& pass) {
    using V = simd::Vector<T>;
    constexpr Index lanes = sizeof(V) / sizeof(T);
    constexpr Index longest = 16;
    const ProductNode& node = *static_cast<const ProductNode*>(pass.stages[0].step);
    const Source& left = *pass.stages[0].feeds[0].source;
    const Source& right = *pass.stages[0].feeds[1].source;
    if (node.shape.size() != 2 || node.packed != nullptr || pass.targets.size() != 1 || left.type != dtype_of<T> ||
        right.type != dtype_of<T>)
        return false;
    const Index rows = node.shape[0];
    const Index columns = node.shape[1];
    const Index k_size = left.shape()[1];
    if (rows > longest || columns > longest || k_size > longest || rows * columns > small_count)
        return false;

    // The sums end in a pack of any epilogue.
    std::array<T, small_count + simd::widest_register_bytes> sums;
    std::array<V, longest> panel;
    const T* const a = reinterpret_cast<const T*>(left.host_address());
    const T* const b = reinterpret_cast<const T*>(right.host_address());
    const Shape& a_strides = left.layout.strides();
    const Shape& b_strides = right.layout.strides();
    for (Index first = 0; first < columns; first += lanes) {
        const Index width = columns - first < lanes ? columns - first : lanes;
        for (Index k = 0; k < k_size; ++k) {
            V& line = panel[static_cast<std::size_t>(k)] = V{};
            for (Index column = 0; column < width; ++column)
                line[column] = b[k * b_strides[0] + (first + column) * b_strides[1]];
        }
        for (Index row = 0; row < rows; ++row) {
            V sum{};
            for (Index k = 0; k < k_size; ++k)
                sum = simd::PlainWords<T>::multiply_add(simd::splat(a[row * a_strides[0] + k * a_strides[1]]),
                                                        panel[static_cast<std::size_t>(k)], sum);
            // A row's lanes beyond its end may only fall on what is written later.
            if (first == 0)
                std::memcpy(sums.data() + row * columns, &sum, sizeof(V));
            else
                std::memcpy(sums.data() + row * columns + first, &sum, static_cast<std::size_t>(width) * sizeof(T));
        }
    }
    std::byte* const computed = reinterpret_cast<std::byte*>(sums.data());
    if (pass.stages.size() == 1) {
        write_small(pass.targets[0], computed);
        return true;
    }
    std::memset(sums.data() + rows * columns, 0, simd::widest_register_bytes * sizeof(T));
    const Epilogue epilogue(pass);
    return run_small_map(kernel_of(*pass.stages[1].step), {epilogue.inputs.begin(), epilogue.inputs.size()},
                         epilogue.targets[0], computed);
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
