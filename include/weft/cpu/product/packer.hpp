#pragma once

// Packs the right operand of a GEMM into panels.
//
// Packed whole, it is one group after another. A group is its blocks of K in order, and a block its panels in order,
// with the last one as many vectors wide as it needs and filled with zeros.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/product/product.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A matrix whose K runs over the rows, the columns and the channels of a window. Strides are in words.
struct RightOperand {
    const std::byte* address;
    Index column_stride;
    Index channels;
    Index channel_stride;
    Index taps_across = 1;
    Index across_stride = 0;
    Index down_stride = 0;
    bool is_bytes = false; ///< then the strides are in bytes, and four rows of them make a row of words
};

inline void pack_bytes(const Multiplier& code, const RightOperand& right, Interval k_range, Interval columns,
                       std::byte* to) {
    const Index full = code.panel_columns();
    const Index apart = right.channel_stride;
    for (Index k = 0; k < k_range.size(); ++k) {
        for (Index panel = 0; panel * full < columns.size(); ++panel) {
            const Index count = local::min(full, columns.size() - panel * full);
            const Index width = round_up(count, code.lanes);
            const std::byte* from = right.address + 4 * (k_range.begin + k) * apart + columns.begin + panel * full;
            const std::array<const std::byte*, 4> rows{from, from + apart, from + 2 * apart, from + 3 * apart};
            for (const std::byte* row : rows)
                prefetch(reinterpret_cast<std::uintptr_t>(row) + static_cast<std::uintptr_t>(16 * apart));
            std::byte* words = to + panel * k_range.size() * panel_bytes + 4 * k * width;
            for (Index at = 4 * merge_line<1, 4>(words, rows.data(), count); at < 4 * width; ++at)
                words[at] = at < 4 * count ? from[at % 4 * apart + at / 4] : std::byte{0};
        }
    }
}

/// Packs `columns` of the words `k_range`, one panel after the other.
[[gnu::noinline]] inline void pack_panels(const Multiplier& code, const RightOperand& right, Interval k_range,
                                          Interval columns, std::byte* to) {
    if (right.is_bytes) {
        pack_bytes(code, right, k_range, columns, to);
        return;
    }
    const Index full = code.panel_columns();
    const Index whole = columns.size() / full;
    const Index pitch = k_range.size() * full * code.size;
    // Rows that are contiguous are read once, from end to end.
    const bool by_rows = right.column_stride == 1 && code.widen == nullptr && k_range.end <= right.channels;
    for (Index k = 0; by_rows && k < k_range.size(); ++k) {
        const std::byte* from =
            right.address + ((k_range.begin + k) * right.channel_stride + columns.begin) * code.size;
        const auto later =
            reinterpret_cast<std::uintptr_t>(from) + static_cast<std::uintptr_t>(8 * right.channel_stride * code.size);
        for (Index panel = 0; panel < whole; ++panel) {
#pragma GCC unroll 4
            for (Index at = 0; at < panel_bytes; at += vector_bytes) {
                prefetch(later + static_cast<std::uintptr_t>(panel * panel_bytes + at));
                simd::store(to + panel * pitch + k * panel_bytes + at,
                            simd::load<simd::Vector<std::uint32_t>>(from + panel * panel_bytes + at));
            }
        }
    }
    for (Index panel = by_rows ? whole : 0; panel * full < columns.size(); ++panel) {
        const Index count = local::min(full, columns.size() - panel * full);
        const Index width = round_up(count, code.lanes);
        if (count < width)
            std::memset(to + panel * pitch, 0, static_cast<std::size_t>(k_range.size() * width * code.size));
        for (Index k = k_range.begin; k < k_range.end;) {
            const Index tap = k / right.channels;
            const Index channel = k % right.channels;
            const Index steps = local::min(k_range.end - k, right.channels - channel);
            const Index offset = tap / right.taps_across * right.down_stride +
                                 tap % right.taps_across * right.across_stride + channel * right.channel_stride +
                                 (columns.begin + panel * full) * right.column_stride;
            code.copy_plane(to + panel * pitch + (k - k_range.begin) * width * code.size,
                            right.address + offset * code.size, {steps, width, right.channel_stride},
                            {count, 1, right.column_stride});
            k += steps;
        }
    }
}

/// Packs every group of `columns` columns.
WEFT_PLANNING inline void pack_whole(const Multiplier& code, const RightOperand& right, const KBlocks& blocks,
                                     Index groups, Index columns, std::byte* to) {
    const Index width = round_up(columns, code.lanes);
    const Index tasks = groups * blocks.count();
    parallel_for(tasks, threads_for(groups * width * blocks.total(), 4 * code.size, tasks), [&](Index task, int) {
        const Index group = task / blocks.count();
        const KBlock block = blocks[task % blocks.count()];
        pack_panels(code, right, {block.start, block.start + block.size()}, {group * columns, (group + 1) * columns},
                    to + (group * blocks.total() + block.start) * width * code.size);
    });
}

/// The weights of a node in one form, which `fill(address)` writes: once if they are a layer's own, and else each time.
template <class Fill>
Source packed_form(const ProductNode& node, Index key, Index bytes, const Fill& fill) {
    const auto pack = [&] {
        const Pool::Lifetime lifetime = node.packed != nullptr ? Pool::Lifetime::lasting : Pool::Lifetime::passing;
        Source memory{make_recycled<const HostBuffer>(static_cast<std::size_t>(bytes), lifetime), Layout(Shape{bytes}),
                      DType::u8};
        fill(memory.host_address());
        return memory;
    };
    // The panels follow the registers, and a layer may meet the code of several instruction sets.
#if defined(WEFT_SIMD_BYTE_DOT)
    constexpr Index instruction_set = simd::register_bytes + 1;
#else
    constexpr Index instruction_set = simd::register_bytes;
#endif
    return node.packed != nullptr ? node.packed->get(key * 256 + instruction_set, pack) : pack();
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
