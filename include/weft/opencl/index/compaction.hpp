#pragma once

// Compaction on a device: count each block of the mask, scan the counts, read their total, and write the blocks.

#include <weft/core/config.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/embedded/compaction.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A partial specialisation, so that only the files that use it compile it.
template <std::same_as<OpenCL> B>
class Compaction<B> {
public:
    WEFT_PLANNING explicit Compaction(Source mask) : mask_(std::move(mask)) {
        const Index size = mask_.layout.dense_size();
        if (size == 0)
            return;
        block_ = round_up(divide_up(size, 2 * ocl::busy_groups()), widest_tile);
        blocks_ = divide_up(size, block_);
        starts_ = allocate<B>("nonzero", DType::i64, {blocks_ + 1});

        ocl::Launch counting("#define COUNT\n", {embedded::compaction_cl});
        const Index counters = ocl::fitting_group(counting, 8);
        pass_blocks(counting).local_memory(8 * counters).run(blocks_ * counters, counters);

        ocl::Launch scan("#define SCAN\n", {embedded::compaction_cl});
        const Index scanners = ocl::fitting_group(scan, 8);
        scan.buffer(starts_).number(static_cast<int>(blocks_)).local_memory(8 * scanners).run(scanners, scanners);
        count_ = ocl::read_back<Index>(starts_, blocks_);
    }

    [[nodiscard]] Index count() const { return count_; }

    template <std::size_t Size>
    void write_elements(const Source& data, const Source& target) const {
        write(target, data, 1, mask_.layout.dense_size());
    }

    void write_coordinates(const Shape& shape, std::span<const Source> targets) const {
        const Layout dense(shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            write(targets[axis], {}, dense.strides()[axis], shape[axis]);
    }

private:
    static constexpr Index widest_tile = 16 * 256;

    ocl::Launch& pass_blocks(ocl::Launch& launch) const {
        launch.buffer(mask_).number(mask_.layout.offset()).number(mask_.layout.dense_size());
        return launch.number(block_).buffer(starts_);
    }

    WEFT_PLANNING void write(const Source& target, const Source& data, Index divisor, Index extent) const {
        if (count_ == 0)
            return;
        ocl::Launch launch(ocl::define_type("UNIT", integer_dtype(size_of(target.type), false)),
                           {embedded::compaction_cl});
        const Index group = ocl::fitting_group(launch, 8 + 32);
        pass_blocks(launch).local_memory(8 * group).local_memory(32 * group);
        launch.buffer(target).number(target.layout.offset()).number(target.layout.strides()[0]);
        launch.buffer(data).number(data.layout.offset()).number(divisor).number(extent).run(blocks_ * group, group);
    }

    Source mask_;
    Source starts_; // of each block in the result, and then the end
    Index block_ = 0;
    Index blocks_ = 0;
    Index count_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
