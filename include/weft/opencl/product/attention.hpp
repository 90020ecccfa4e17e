#pragma once

// The device's FusedAttention hook (expr/backend.hpp), with kernels_cl/attention.cl.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/attention.hpp>
#include <weft/opencl/embedded/attention.hpp>
#include <weft/opencl/embedded/quick_fma.hpp>
#include <weft/opencl/embedded/short_float.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// A kernel's argument.
struct AttentionProblem {
    struct Matrices {
        Index offset = 0;
        Index down = 0;
        Index across = 0;
        std::array<Index, max_rank - 2> batch{};
    };

    Index batches = 1;
    Index queries = 0;
    Index keys = 0;
    Index depth = 0;
    Index width = 0;
    Index query_offset = 0;
    Index parts = 1; ///< into which the keys are split
    Index part_length = 0;
    Index batch_rank = 0;
    std::array<Index, max_rank - 2> batch{};
    std::array<Matrices, 5> of{};
};

class Attention {
public:
    Attention(const AttentionRule& rule, std::span<const Source> inputs, const Source& target)
        : rule_(rule), operands_{inputs[0], inputs[1], inputs[2], inputs.size() > 3 ? inputs[3] : Source(), target},
          has_mask_(inputs.size() > 3) {
        const std::size_t rank = target.shape().size();
        problem_.queries = target.shape()[rank - 2];
        problem_.keys = inputs[1].shape()[rank - 2];
        problem_.depth = inputs[1].shape().back();
        problem_.width = target.shape().back();
        problem_.query_offset =
            rule.is_causal ? local::clamp(rule.query_offset, -problem_.queries, problem_.keys) : problem_.keys;
        Shape batch = leading_axes(target.shape(), rank - 2);
        List<Shape> strides;
        for (std::size_t i = 0; i < operands_.size(); ++i) {
            const Layout layout = i == 3 && !has_mask_ ? Layout(Shape()) : operands_[i].layout;
            strides.push_back(loop_strides(layout, rank));
            problem_.of[i] = {layout.offset(), strides[i][rank - 2], strides[i][rank - 1], {}};
        }
        problem_.batches = element_count(batch);
        merge_axes(batch, strides, 0);
        problem_.batch_rank = static_cast<Index>(batch.size());
        for (std::size_t axis = 0; axis < batch.size(); ++axis) {
            problem_.batch[axis] = batch[axis];
            for (std::size_t i = 0; i < operands_.size(); ++i)
                problem_.of[i].batch[axis] = strides[i][axis];
        }
        is_wide_ = needs_wide_indices();
    }

    void run() {
        const driver::DeviceInfo& device = driver::Context::current().device();
        const bool has_tiles = device.description.is_gpu && device.has_local_memory && !device.cuts_loops_short &&
                               device.local_bytes >= 32768 && operands_[4].type == DType::f32;
        const Index width = problem_.width <= 32 ? 32 : problem_.width <= 64 ? 64 : 128;
        if (has_tiles && start(true, false, width).group_limit() >= tile_group) {
            const Index groups = problem_.batches * divide_up(problem_.queries, 32) * divide_up(problem_.width, width);
            // A few queries with many keys would leave most of the device idle.
            run_in_parts(start(true, false, width), groups * tile_group, tile_group,
                         local::min(2 * Index{device.compute_units} / groups, problem_.keys / 128));
            return;
        }
        const Launch launch = start(false, false, 32);
        const Index items = problem_.batches * problem_.queries * divide_up(problem_.width, 32);
        const Index longest = device.cuts_loops_short ? local::max<Index>(32768 / (problem_.depth + 40), 1) : 4096;
        run_in_parts(launch, items, local::min<Index>(launch.group_limit(), 32), divide_up(problem_.keys, longest));
    }

private:
    static constexpr Index tile_group = 128;

    [[nodiscard]] bool needs_wide_indices() const {
        // A part has 64 keys or more, unless loops must be short. The partial sums also bound the work-items.
        const Index parts = driver::Context::current().device().cuts_loops_short ? problem_.keys : problem_.keys / 64;
        const double sums = static_cast<double>(problem_.batches) * static_cast<double>(problem_.queries + 32) *
                            static_cast<double>(problem_.width + 128) * static_cast<double>(parts + 1);
        return sums > static_cast<double>(narrow_index_limit) || problem_.depth > narrow_index_limit ||
               std::ranges::any_of(
                   operands_, [](const Source& operand) { return footprint(operand.layout).end > narrow_index_limit; });
    }

    [[nodiscard]] Launch start(bool is_tiled, bool merges, Index width) const {
        const DType type = operands_[4].type;
        const int mask_use = !has_mask_ ? 0 : operands_[3].type == DType::boolean ? 1 : 2;
        const bool hides = rule_.style == AttentionRule::Style::hides && (rule_.is_causal || has_mask_);
        std::string definitions =
            text(type == DType::f64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define LOWEST (-DBL_MAX)"
                                    : "#define LOWEST (-FLT_MAX)",
                 "\n#define INDEX ", is_wide_ ? "long" : "int", "\n#define T ", c_type(type), "\n#define TILED ",
                 int{is_tiled}, "\n#define MERGES ", int{merges}, "\n#define WIDTH ", width, "\n#define STYLE ",
                 static_cast<int>(rule_.style), "\n#define MASK_USE ", mask_use, "\n#define HIDES ", int{hides}, "\n");
        constexpr std::array<const char*, 4> names{"QUERY", "KEY", "VALUE", "MASK"};
        for (std::size_t i = 0; i < names.size(); ++i) {
            const DType own = i == 3 && !has_mask_ ? type : operands_[i].type;
            definitions += text("#define ", names[i], " ", c_type(own), "\n#define WIDEN_", names[i], "(value) ",
                                c_conversion(type, own, "(value)"), "\n");
        }
        if (type == DType::f64)
            driver::Context::current().check_double();
        return {definitions, {embedded::short_float_cl, embedded::quick_fma_cl, embedded::attention_cl}};
    }

    void run_in_parts(const Launch& launch, Index items, Index group, Index parts) {
        const Index length = local::max<Index>(divide_up(problem_.keys, local::max<Index>(parts, 1)), 1);
        problem_.part_length = length < 64 ? length : round_up(length, 64);
        problem_.parts = local::max<Index>(divide_up(problem_.keys, problem_.part_length), 1);
        narrow_ = narrowed(problem_);
        const Index rows = problem_.batches * problem_.queries;
        const Source partial =
            problem_.parts == 1 ? Source()
                                : allocate_for<OpenCL>(WorkKeeper::Purpose::temporary, "attention", operands_[4].type,
                                                       {rows, problem_.parts, problem_.width + 2});
        pass(launch, partial).run(items * problem_.parts, group);
        if (problem_.parts > 1) {
            const Launch merge = pass(start(false, true, 32), partial);
            merge.run(rows * problem_.width, local::min<Index>(merge.group_limit(), 64));
        }
    }

    [[nodiscard]] Launch pass(Launch launch, const Source& partial) const {
        for (const Source& operand : operands_)
            launch.buffer(operand);
        launch.buffer(partial);
        is_wide_ ? launch.structure(problem_) : launch.structure(narrow_);
        operands_[4].type == DType::f64 ? launch.number(rule_.scale) : launch.number(static_cast<float>(rule_.scale));
        return launch;
    }

    AttentionRule rule_;
    std::array<Source, 5> operands_; // as the kernel numbers them
    bool has_mask_;
    AttentionProblem problem_;
    Narrowed<AttentionProblem> narrow_{};
    bool is_wide_ = false;
};

inline void attend(const AttentionRule& rule, std::span<const Source> inputs, const Source& target) {
    Attention(rule, inputs, target).run();
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
