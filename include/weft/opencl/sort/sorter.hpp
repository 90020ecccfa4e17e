#pragma once

// A merge sort. One kernel sorts tiles in local memory, which finishes rows that fit in a tile. Longer rows have their
// tiles merged in pairs, unless so few elements are wanted that the best of each tile can be sorted again instead.
// On a GPU, very long rows of keys of up to 32 bits get a radix sort, or a radix selection if few elements are wanted.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/opencl/embedded/sort_items.hpp>
#include <weft/opencl/embedded/sort_keys.hpp>
#include <weft/opencl/embedded/sort_merge.hpp>
#include <weft/opencl/embedded/sort_radix.hpp>
#include <weft/opencl/embedded/sort_search.hpp>
#include <weft/opencl/embedded/sort_select.hpp>
#include <weft/opencl/embedded/sort_splits.hpp>
#include <weft/opencl/embedded/sort_tiles.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <algorithm>
#include <array>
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

class RowSort {
public:
    RowSort(const SortRows& rows, const CodeArguments& code, Index keep, const Source* indices, const Source* values)
        : rows_(rows), code_(code), keep_(keep), indices_(indices), values_(values),
          item_bytes_(rows.length >= Index{0xffffffff} ? 16
                      : code.size == 8                 ? 12
                                                       : 8) {}

    /// From `long_row` elements on, going by digits takes fewer passes than merging.
    WEFT_PLANNING void run(Index long_row = Index{1} << 18U) const {
        const driver::DeviceInfo& device = driver::Context::current().device();
        const bool is_long = device.description.is_gpu && device.has_local_memory && !device.cuts_loops_short &&
                             item_bytes_ == 8 && rows_.length >= long_row && keep_ > run_length;
        const bool selects = is_long && keep_ <= rows_.length / 16;
        if (is_long && !selects && device.local_bytes >= radix_local_bytes && sort_by_digits())
            return;
        Source items = selects ? select() : Source(); // or else the elements themselves
        for (Index width = selects ? keep_ : rows_.length;;) {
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
    static constexpr Index radix_group = 256;
    static constexpr Index radix_run = 15;
    static constexpr std::uint64_t radix_local_bytes = 41 << 10U;

    [[nodiscard]] Index run_bytes() const { return run_length * round_up(item_bytes_, 8); }

    [[nodiscard]] Launch start(const char* kernel) const {
        return {text("#define RUN 9\n", item_bytes_ > 8 ? "#define WIDE\n" : "",
                     item_bytes_ == 12 ? "#define SHORT_INDICES\n" : ""),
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
        return allocate<OpenCL>("sort", DType::u32, {round_up(count, 32), item_bytes_ / 4});
    }

    Launch& pass_rows(Launch& launch) const {
        pass_array(pass_code(launch, code_), &rows_.elements);
        pass_array(launch.number(rows_.length).number(keep_), values_);
        pass_array(launch, indices_);
        return launch;
    }

    /// False, with nothing launched, if the kernels do not allow their group.
    [[nodiscard]] WEFT_PLANNING bool sort_by_digits() const {
        const auto step = [](int number) {
            return Launch(text("#define RUN ", radix_run, "\n#define STEP ", number, "\n"),
                          {embedded::sort_keys_cl, embedded::sort_items_cl, embedded::sort_radix_cl});
        };
        const std::array<Launch, 3> steps{step(0), step(1), step(2)};
        if (std::ranges::any_of(steps, [](const Launch& launch) { return launch.group_limit() < radix_group; }))
            return false;
        const Index tiles = divide_up(rows_.length, radix_group * radix_run);
        const Source counts = allocate<OpenCL>("sort", DType::u32, {rows_.count, radix_group, tiles});
        const Source totals = allocate<OpenCL>("sort", DType::u32, {rows_.count, radix_group});
        Source items;
        for (std::uint32_t byte = 0; byte < code_.size; ++byte) {
            const Source moved = byte + 1 < code_.size ? allocate_items(rows_.count * rows_.length) : Source();
            for (std::size_t number = 0; number < steps.size(); ++number) {
                Launch launch = steps[number];
                pass_rows(launch).buffer(items).buffer(moved).buffer(counts).buffer(totals);
                launch.number(static_cast<int>(tiles)).number(static_cast<int>(8 * byte));
                launch.run(rows_.count * (number == 1 ? radix_group : tiles) * radix_group, radix_group);
            }
            items = moved;
        }
        return true;
    }

    /// The items that are wanted of each row, in no order.
    [[nodiscard]] WEFT_PLANNING Source select() const {
        constexpr Index search_words = 4 + 256;
        const Source searches = allocate<OpenCL>("sort", DType::u32, {rows_.count, search_words});
        Source items = allocate_items(rows_.count * keep_);
        const Index busy = divide_up(8 * Index{driver::Context::current().device().compute_units}, rows_.count);
        const auto step = [&](int shift, bool chooses) {
            Launch launch = start(embedded::sort_select_cl);
            const Index group = local::min<Index>(launch.group_limit(), 256);
            const Index groups = chooses ? 1 : busy;
            pass_rows(launch).buffer(searches).buffer(items).number(static_cast<int>(groups)).number(shift);
            launch.number(int{chooses}).run(rows_.count * groups * group, group);
        };
        step(64, true);
        for (int shift = 56; shift >= 0; shift -= 8) {
            step(shift, false);
            step(shift, true);
        }
        step(-8, false);
        return items;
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
    Index item_bytes_; // in global memory
};

inline void sort(const SortRows& rows, const CodeArguments& code, Index keep, const Source* indices,
                 const Source* values) {
    RowSort(rows, code, keep, indices, values).run();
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
    Launch launch(code.size == 8 ? "#define WIDE\n" : "", {embedded::sort_keys_cl, embedded::sort_search_cl});
    const driver::DeviceInfo& device = driver::Context::current().device();
    const Index length = row.layout.dense_size();
    const Index count = places.layout.dense_size();
    const Index key_bytes = code.size == 8 ? 8 : 4;
    const Index most = local::min<Index>(static_cast<Index>(device.local_bytes) / 2, 16 << 10U);
    const Index cached = device.has_local_memory && count >= 64 * length && length * key_bytes <= most ? length : 0;
    pass_array(pass_code(launch, code), &row);
    pass_array(launch.number(row.layout.dense_size()), needles.elements);
    pass_array(launch, needles.after_ties);
    pass_array(launch.number(needles.only_element).number(int{needles.all_after_ties}), &places);
    launch.number(count).number(static_cast<int>(cached)).local_memory(local::max<Index>(cached, 1) * key_bytes);
    run_each(launch, divide_up(count, local::max<Index>(cached / 32, 1)));
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
