#pragma once

// Gathers on a device, with kernels_cl/gather.cl.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/embedded/gather.hpp>
#include <weft/opencl/embedded/index_loop.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// How many adjacent elements that share an index can be moved as one aligned unit of up to 16 bytes.
inline Index elements_in_unit(const List<IndexAxis>& loop, Index stride, const Source& data, const Source& target) {
    if (loop[0].index != 0 || loop[0].base != 1)
        return 1;
    Index multiples = Index{16} / static_cast<Index>(size_of(data.type));
    multiples |= loop[0].extent | stride | data.layout.offset() | target.layout.offset();
    for (std::size_t axis = 1; axis < loop.size(); ++axis)
        multiples |= loop[axis].base;
    return multiples & -multiples;
}

WEFT_PLANNING inline void gather(const AxisIndexing& indexing, const Source& data, const Source& indices,
                                 ElementBytes fill, const Source& target) {
    constexpr Index depth = 4;
    constexpr std::array<const char*, 5> unit_types{"uchar", "ushort", "uint", "ulong", "ulong2"};
    const List<IndexAxis> loop = index_loop(indexing, data.layout, target.layout);
    const Index stride = data.layout.strides()[indexing.axis];
    const std::size_t size = size_of(data.type);
    const Index unit = elements_in_unit(loop, stride, data, target);
    loop[0].extent /= unit;
    for (std::size_t axis = 1; axis < loop.size(); ++axis)
        loop[axis].base /= unit;
    for (std::size_t byte = size; byte < fill.size(); ++byte)
        fill[byte] = fill[byte - size];

    const int unit_type = std::countr_zero(static_cast<std::size_t>(unit) * size);
    Launch launch(text(define_loop(loop, indices.type), "#define DEPTH ", depth, "\n#define UNIT ",
                       unit_types[static_cast<std::size_t>(unit_type)], "\n#define FILL ",
                       unit_type == 4 ? "(ulong2)(fill, upper_fill)" : "(UNIT)(fill)", "\n"),
                  {embedded::index_loop_cl, embedded::gather_cl});
    const Index count = target.layout.dense_size() / unit;
    launch.buffer(data).number(data.layout.offset() / unit).buffer(indices).number(indices.layout.offset());
    launch.buffer(target).number(target.layout.offset() / unit).number(count);
    for (const std::uint64_t word : local::bit_cast<std::array<std::uint64_t, 2>>(fill))
        launch.number(word);
    launch.number(indexing.extent()).number(stride / unit).number(static_cast<int>(indexing.mode));
    pass_loop(launch, loop).run(divide_up(count, depth), fitting_group(launch));
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
