#pragma once

// A merge sort. One kernel sorts tiles in local memory, which finishes rows that fit in a tile. Longer rows have their
// tiles merged in pairs, unless so few elements are wanted that the best of each tile can be sorted again instead.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/opencl/embedded/sort_items.hpp>
#include <weft/opencl/embedded/sort_keys.hpp>
#include <weft/opencl/embedded/sort_merge.hpp>
#include <weft/opencl/embedded/sort_search.hpp>
#include <weft/opencl/embedded/sort_splits.hpp>
#include <weft/opencl/embedded/sort_tiles.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline Launch& pass_code(Launch& launch, const CodeArguments& code) {
    return launch.number(code.size)
        .number(code.flip)
        .number(code.infinity)
        .number(code.positives)
        .number(code.reversal);
}

/// Passes a buffer, which may be null, and the offset into it.
inline void pass_array(Launch& launch, const Source* array) {
    launch.buffer(array == nullptr ? Source() : *array).number(array == nullptr ? Index{0} : array->layout.offset());
}

inline void run_each(const Launch& launch, Index items) {
    launch.run(items, local::min<Index>(launch.group_limit(), 128));
}

class MergeSort {
public:
    MergeSort(const SortRows& rows, const CodeArguments& code, Index keep, const Source* indices, const Source* values)
        : rows_(rows), code_(code), keep_(keep), indices_(indices), values_(values),
          words_(code.size == 8 || rows.length >= Index{0xffffffff} ? 2 : 1) {}

    WEFT_PLANNING void run() const {
        Source items; // the elements themselves at first
        for (Index width = rows_.length;;) {
            Launch launch = start(embedded::sort_tiles_cl);
            Index group = group_size(launch);
            const Index depth = depth_for(width);
            const bool merges = width > group * depth && keep_ > run_length && 2 * keep_ > group * run_length;
            if (merges)
                group = local::min(group, group_size(start(embedded::sort_merge_cl)));
            const std::uint64_t wanted = static_cast<std::uint64_t>(divide_up(width, depth));
            const Index team = local::min(group, static_cast<Index>(local::bit_ceil(wanted)));
            const Index chunks = divide_up(width, team * depth);
            const Index all_chunks = rows_.count * chunks;
            const Index kept = merges ? group * run_length : keep_;
            const Source best = chunks == 1 ? Source() : allocate_items(all_chunks * kept);
            pass_rows(launch).buffer(items).buffer(best).number(width).number(chunks).number(all_chunks);
            launch.number(static_cast<int>(team)).number(static_cast<int>(depth)).number(static_cast<int>(kept));
            launch.local_memory(group * run_bytes()).run(all_chunks * team, group);
            if (merges)
                merge(best, chunks, group);
            if (merges || chunks == 1)
                return;
            items = best;
            width = chunks * kept;
        }
    }

private:
    static constexpr Index run_length = 9; // RUN in the kernels

    [[nodiscard]] Index run_bytes() const { return run_length * words_ * 8; }

    [[nodiscard]] Launch start(const char* kernel) const {
        return {words_ == 2 ? "#define RUN 9\n#define WIDE\n" : "#define RUN 9\n",
                {embedded::sort_keys_cl, embedded::sort_items_cl, kernel}};
    }

    [[nodiscard]] Index group_size(const Launch& launch) const {
        return driver::fitting_group(driver::Context::current().device(), launch.group_limit(), run_bytes());
    }

    /// The elements that a work-item reads. If its run holds all that are wanted, it is as many as leave the device
    /// busy.
    [[nodiscard]] Index depth_for(Index width) const {
        if (keep_ > run_length)
            return run_length;
        const Index busy = Index{driver::Context::current().device().compute_units} * 1024;
        return run_length * local::clamp<Index>(rows_.count * width / (busy * run_length), 2, 8);
    }

    [[nodiscard]] Source allocate_items(Index count) const {
        return allocate<OpenCL>("sort", DType::u64, {count, words_});
    }

    Launch& pass_rows(Launch& launch) const {
        pass_array(pass_code(launch, code_), &rows_.elements);
        pass_array(launch.number(rows_.length).number(keep_), values_);
        pass_array(launch, indices_);
        return launch;
    }

    /// Merges each row's `tiles` sorted tiles, of which there are at least two.
    WEFT_PLANNING void merge(Source items, Index tiles, Index group) const {
        const Index all_tiles = rows_.count * tiles;
        const Source splits = allocate<OpenCL>("sort", DType::i64, {all_tiles});
        Source spare = tiles > 2 ? allocate_items(all_tiles * group * run_length) : Source();
        for (Index side = 1; side < tiles; side *= 2) {
            Launch split = start(embedded::sort_splits_cl);
            split.buffer(items).buffer(splits).number(tiles).number(all_tiles).number(side);
            run_each(split.number(static_cast<int>(group * run_length)), all_tiles);
            Launch launch = start(embedded::sort_merge_cl);
            pass_rows(launch).buffer(items).buffer(2 * side < tiles ? spare : Source()).buffer(splits);
            launch.number(tiles).number(side).local_memory(group * run_bytes()).run(all_tiles * group, group);
            swap(items, spare);
        }
    }

    SortRows rows_;
    CodeArguments code_;
    Index keep_;
    const Source* indices_;
    const Source* values_;
    Index words_; // of 64 bits in an item
};

inline void sort(const SortRows& rows, const CodeArguments& code, Index keep, const Source* indices,
                 const Source* values) {
    MergeSort(rows, code, keep, indices, values).run();
}

inline void find_middles(const SortRows& rows, const CodeArguments& code, bool skips_nan, const Source& pairs) {
    const Source sorted = allocate<OpenCL>("median", pairs.type, {rows.count, rows.length});
    if (rows.length > 0)
        sort(rows, code, rows.length, nullptr, &sorted);
    Launch launch("#define WIDE\n#define MIDDLES\n", {embedded::sort_keys_cl, embedded::sort_search_cl});
    pass_code(launch, code).buffer(sorted).number(rows.count).number(rows.length);
    pass_array(launch.number(int{skips_nan}), &pairs);
    run_each(launch, rows.count);
}

inline void search(const Source& row, const CodeArguments& code, const Needles& needles, const Source& places) {
    Launch launch("#define WIDE\n", {embedded::sort_keys_cl, embedded::sort_search_cl});
    pass_array(pass_code(launch, code), &row);
    pass_array(launch.number(row.layout.dense_size()), needles.elements);
    pass_array(launch, needles.after_ties);
    pass_array(launch.number(needles.only_element).number(int{needles.all_after_ties}), &places);
    run_each(launch.number(places.layout.dense_size()), places.layout.dense_size());
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
