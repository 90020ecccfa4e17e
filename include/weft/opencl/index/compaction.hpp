#pragma once

// Compaction on a device: count each block of the mask, scan the counts, read their total, and write the blocks.

#include <weft/core/config.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/embedded/compaction.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/indexer.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline Launch& pass_blocks(Launch& launch, const MaskBlocks& blocks) {
    launch.buffer(blocks.mask).number(blocks.mask.layout.offset()).number(blocks.mask.layout.dense_size());
    return launch.number(blocks.length).buffer(blocks.starts);
}

WEFT_PLANNING inline MaskBlocks count_mask(const Source& mask) {
    constexpr Index widest_tile = 16 * 256;
    MaskBlocks blocks{mask};
    const Index size = mask.layout.dense_size();
    if (size == 0)
        return blocks;
    blocks.length = round_up(divide_up(size, 2 * busy_groups()), widest_tile);
    blocks.count = divide_up(size, blocks.length);
    blocks.starts = allocate<OpenCL>("nonzero", DType::i64, {blocks.count + 1});

    Launch counting("#define COUNT\n", {embedded::compaction_cl});
    const Index counters = fitting_group(counting, 8);
    pass_blocks(counting, blocks).local_memory(8 * counters).run(blocks.count * counters, counters);
    Launch scan("#define SCAN\n", {embedded::compaction_cl});
    const Index scanners = fitting_group(scan, 8);
    scan.buffer(blocks.starts)
        .number(static_cast<int>(blocks.count))
        .local_memory(8 * scanners)
        .run(scanners, scanners);
    blocks.total = read_back<Index>(blocks.starts, blocks.count);
    return blocks;
}

WEFT_PLANNING inline void compact(const MaskBlocks& blocks, const Source& target, const Source& data, Index divisor,
                                  Index extent) {
    if (blocks.total == 0)
        return;
    Launch launch(define_type("UNIT", integer_dtype(size_of(target.type), false)), {embedded::compaction_cl});
    const Index group = fitting_group(launch, 8 + 32);
    pass_blocks(launch, blocks).local_memory(8 * group).local_memory(32 * group);
    launch.buffer(target).number(target.layout.offset()).number(target.layout.strides()[0]);
    launch.buffer(data).number(data.layout.offset()).number(divisor).number(extent).run(blocks.count * group, group);
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
