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
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// An Evaluator's `run_small`.
template <class T>
[[gnu::noinline]] bool multiply_small(const Node& node, std::span<const HostInput> inputs, std::byte* result) {
    using V = simd::Vector<T>;
    constexpr Index lanes = sizeof(V) / sizeof(T);
    constexpr Index longest = 16;
    const Source& left = *inputs[0].source;
    const Source& right = *inputs[1].source;
    if (node.shape.size() != 2 || static_cast<const ProductNode&>(node).packed != nullptr || left.type != dtype_of<T> ||
        right.type != dtype_of<T>)
        return false;
    const Index rows = node.shape[0];
    const Index columns = node.shape[1];
    const Index k_size = left.shape()[1];
    if (rows > longest || columns > longest || k_size > longest || rows * columns > small_count)
        return false;

    std::array<T, small_count + lanes> sums;
    std::array<V, longest> panel;
    const T* const a = reinterpret_cast<const T*>(inputs[0].origin) + left.layout.offset();
    const T* const b = reinterpret_cast<const T*>(inputs[1].origin) + right.layout.offset();
    const Index a_pitch = left.layout.strides()[0];
    const Index a_step = left.layout.strides()[1];
    const Index b_pitch = right.layout.strides()[0];
    const Index b_step = right.layout.strides()[1];
    for (Index first = 0; first < columns; first += lanes) {
        const Index width = local::min(columns - first, lanes);
        for (Index k = 0; k < k_size; ++k) {
            V& line = panel[static_cast<std::size_t>(k)] = V{};
            const T* const from = b + k * b_pitch + first * b_step;
            if (simd::has_lane_masks && b_step == 1) {
                line = simd::load_masked<V>(reinterpret_cast<const std::byte*>(from), simd::first_lanes(width));
                continue;
            }
            for (Index column = 0; column < width; ++column)
                std::memcpy(reinterpret_cast<std::byte*>(&line) + column * Index{sizeof(T)}, from + column * b_step,
                            sizeof(T));
        }
        for (Index row = 0; row < rows; ++row) {
            V sum{};
            for (Index k = 0; k < k_size; ++k)
                sum = simd::PlainWords<T>::multiply_add(simd::splat(a[row * a_pitch + k * a_step]),
                                                        panel[static_cast<std::size_t>(k)], sum);
            // A row's lanes beyond its end may only fall on what is written later.
            if (first == 0)
                std::memcpy(sums.data() + row * columns, &sum, sizeof(V));
            else
                std::memcpy(sums.data() + row * columns + first, &sum, static_cast<std::size_t>(width) * sizeof(T));
        }
    }
    simd::copy_few(result, reinterpret_cast<const std::byte*>(sums.data()), rows * columns * Index{sizeof(T)});
    return true;
}

/// Returns false, and writes nothing, unless the pass is such a product.
template <class T>
WEFT_PLANNING bool run_small_product(const Pass& pass) {
    const Stage& stage = pass.stages[0];
    const std::array<HostInput, 2> inputs{host_input(*stage.feeds[0].source), host_input(*stage.feeds[1].source)};
    alignas(T) std::array<std::byte, small_count * sizeof(T)> sums;
    if (pass.targets.size() != 1 || !multiply_small<T>(static_cast<const Node&>(*stage.step), inputs, sums.data()))
        return false;
    if (pass.stages.size() == 1) {
        write_small(pass.targets[0], sums.data());
        return true;
    }
    const Epilogue epilogue(pass);
    return run_small_map(kernel_of(*pass.stages[1].step), {epilogue.inputs.begin(), epilogue.inputs.size()},
                         epilogue.targets[0], sums.data());
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
