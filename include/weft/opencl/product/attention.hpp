#pragma once

// The device's FusedAttention hook (expr/backend.hpp), with kernels_cl/attention.cl and the kernels that follow it.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/attention.hpp>
#include <weft/opencl/embedded/attention.hpp>
#include <weft/opencl/embedded/attention_tensor.hpp>
#include <weft/opencl/embedded/attention_tiled.hpp>
#include <weft/opencl/embedded/quick_fma.hpp>
#include <weft/opencl/embedded/short_float.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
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
          has_mask_(inputs.size() > 3), sum_(target.type == DType::f64 ? DType::f64 : DType::f32) {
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
        // A few queries with many keys would leave most of the device idle.
        const auto parts_for = [&](Index items) {
            return local::min(2 * tile_group * Index{device.compute_units} / items, problem_.keys / 128);
        };
        const auto tiles_of = [&](Index queries) {
            return problem_.batches * divide_up(problem_.queries, queries) * divide_up(problem_.width, tile_width());
        };
        if (device.has_tensor_cores && suits_tensor_cores()) {
            const Index items = 32 * tiles_of(16);
            // The warps of a group share the keys in their cache, but a few warps are better spread out.
            const Index group = items >= tile_group * Index{device.compute_units} ? tile_group : 32;
            run_in_parts(start(Method::tensor_cores), items, group, parts_for(items));
            return;
        }
        const bool has_tiles = device.description.is_gpu && device.has_local_memory && !device.cuts_loops_short &&
                               device.local_bytes >= 32768 && sum_ == DType::f32;
        if (has_tiles && start(Method::tiles).group_limit() >= tile_group) {
            const Index items = tile_group * tiles_of(32);
            run_in_parts(start(Method::tiles), items, tile_group, parts_for(items));
            return;
        }
        const Launch launch = start(Method::alone);
        const Index items = problem_.batches * problem_.queries * divide_up(problem_.width, 32);
        const Index longest = device.cuts_loops_short ? local::max<Index>(32768 / (problem_.depth + 40), 1) : 4096;
        run_in_parts(launch, items, local::min<Index>(launch.group_limit(), 32), divide_up(problem_.keys, longest));
    }

private:
    enum class Method : std::uint8_t { alone, tiles, tensor_cores, merge };

    static constexpr Index tile_group = 128;

    [[nodiscard]] Index tile_width() const { return problem_.width <= 32 ? 32 : problem_.width <= 64 ? 64 : 128; }

    /// Whether the operands are of one 16-bit type or may be rounded to one, and all lie in aligned runs of 8.
    [[nodiscard]] bool suits_tensor_cores() const {
        const DType type = operands_[0].type;
        const auto has_runs = [&](std::size_t operand) {
            const AttentionProblem::Matrices& matrices = problem_.of[operand];
            Index steps = matrices.offset | matrices.down | operands_[operand].shape().back();
            for (const Index step : matrices.batch)
                steps |= step;
            return matrices.across == 1 && steps % 8 == 0 &&
                   operands_[operand].storage().gapless_run == std::numeric_limits<Index>::max();
        };
        return (rule_.is_in_half ? type == DType::f32 : is_short_float(type) && sum_ == DType::f32) &&
               operands_[1].type == type && operands_[2].type == type && problem_.keys > 0 && problem_.depth > 0 &&
               has_runs(0) && has_runs(1) && has_runs(2) && has_runs(4);
    }

    [[nodiscard]] bool needs_wide_indices() const {
        // A part has 64 keys or more, unless loops must be short. The partial sums also bound the work-items.
        const Index parts = driver::Context::current().device().cuts_loops_short ? problem_.keys : problem_.keys / 64;
        const double sums = static_cast<double>(problem_.batches) * static_cast<double>(problem_.queries + 32) *
                            static_cast<double>(problem_.width + 128) * static_cast<double>(parts + 1);
        return sums > static_cast<double>(narrow_index_limit) || problem_.depth > narrow_index_limit ||
               std::ranges::any_of(
                   operands_, [](const Source& operand) { return footprint(operand.layout).end > narrow_index_limit; });
    }

    [[nodiscard]] Launch start(Method method) const {
        const bool is_tiled = method == Method::tiles || method == Method::tensor_cores;
        const int mask_use = !has_mask_ ? 0 : operands_[3].type == DType::boolean ? 1 : 2;
        const bool hides = rule_.style == AttentionRule::Style::hides && (rule_.is_causal || has_mask_);
        std::string definitions =
            text(sum_ == DType::f64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define LOWEST (-DBL_MAX)"
                                    : "#define LOWEST (-FLT_MAX)",
                 "\n#define INDEX ", is_wide_ ? "long" : "int", "\n#define T ", c_type(sum_), "\n#define TILED ",
                 int{is_tiled}, "\n#define MERGES ", int{method == Method::merge}, "\n#define WIDTH ",
                 is_tiled ? tile_width() : 0, "\n#define STYLE ", static_cast<int>(rule_.style), "\n#define MASK_USE ",
                 mask_use, "\n#define HIDES ", int{hides}, "\n#define ROUNDS ", int{rule_.is_in_half},
                 "\n#define IS_BFLOAT ", int{operands_[0].type == DType::bf16}, "\n#define RESULT ",
                 c_type(operands_[4].type), "\n#define NARROW(value) ",
                 c_conversion(operands_[4].type, sum_, "(value)"), "\n");
        constexpr std::array<const char*, 4> names{"QUERY", "KEY", "VALUE", "MASK"};
        for (std::size_t i = 0; i < names.size(); ++i) {
            const DType own = i == 3 && !has_mask_ ? sum_ : operands_[i].type;
            definitions += text("#define ", names[i], " ", c_type(own), "\n#define WIDEN_", names[i], "(value) ",
                                c_conversion(sum_, own, "(value)"), "\n");
        }
        if (sum_ == DType::f64)
            driver::Context::current().check_double();
        if (!is_tiled)
            return {definitions, {embedded::short_float_cl, embedded::quick_fma_cl, embedded::attention_cl}};
        return {definitions,
                {embedded::short_float_cl, embedded::quick_fma_cl, embedded::attention_cl,
                 method == Method::tiles ? embedded::attention_tiled_cl : embedded::attention_tensor_cl}};
    }

    void run_in_parts(const Launch& launch, Index items, Index group, Index parts) {
        const Index length = local::max<Index>(divide_up(problem_.keys, local::max<Index>(parts, 1)), 1);
        problem_.part_length = length < 64 ? length : round_up(length, 64);
        problem_.parts = local::max<Index>(divide_up(problem_.keys, problem_.part_length), 1);
        narrow_ = narrowed(problem_);
        const Index rows = problem_.batches * problem_.queries;
        const Source partial = problem_.parts == 1
                                   ? Source()
                                   : allocate_for<OpenCL>(WorkKeeper::Purpose::temporary, "attention", sum_,
                                                          {rows, problem_.parts, problem_.width + 2});
        pass(launch, partial).run(items * problem_.parts, group);
        if (problem_.parts > 1) {
            const Launch merge = pass(start(Method::merge), partial);
            merge.run(rows * problem_.width, local::min<Index>(merge.group_limit(), 64));
        }
    }

    [[nodiscard]] Launch pass(Launch launch, const Source& partial) const {
        for (const Source& operand : operands_)
            launch.buffer(operand);
        launch.buffer(partial);
        is_wide_ ? launch.structure(problem_) : launch.structure(narrow_);
        sum_ == DType::f64 ? launch.number(rule_.scale) : launch.number(static_cast<float>(rule_.scale));
        return launch;
    }

    AttentionRule rule_;
    std::array<Source, 5> operands_; // as the kernel numbers them
    bool has_mask_;
    DType sum_;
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
