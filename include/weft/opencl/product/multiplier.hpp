#pragma once

// Runs a GEMM or a convolution with the kernel that suits its shape and the device.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/pool.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/embedded/product_depthwise.hpp>
#include <weft/opencl/embedded/product_direct.hpp>
#include <weft/opencl/embedded/product_dots.hpp>
#include <weft/opencl/embedded/product_merge.hpp>
#include <weft/opencl/embedded/product_skinny.hpp>
#include <weft/opencl/embedded/product_stages.hpp>
#include <weft/opencl/embedded/product_tensor.hpp>
#include <weft/opencl/embedded/product_tiled.hpp>
#include <weft/opencl/embedded/product_warpgroups.hpp>
#include <weft/opencl/product/aligned_operands.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/problem.hpp>
#include <weft/opencl/product/tiling.hpp>
#include <weft/opencl/product/tuner.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class Multiplier {
public:
    explicit Multiplier(const ProductLauncher& launcher) : launcher_(&launcher) {}

    /// Only a GPU gains from local memory, and only if that is not ordinary memory. Any other device gets the direct
    /// kernel, of which it builds few forms.
    void multiply(Problem& problem) const {
        const ProductGeometry& g = problem.geometry;
        const driver::DeviceInfo& device = launcher_->device();
        const bool is_tiny = g.rows * g.columns <= 256 && g.k_size() <= 64;
        if (launcher_->plans_for_gpu() && !is_tiny) {
            if (g.is_plain() && local::min(g.rows, g.columns) <= 4)
                return skinny(problem);
            if (run_tuned(*launcher_, "product", problem, [&] { return ways_to_multiply(problem); }))
                return;
            Index limit = device.has_local_memory ? static_cast<Index>(device.widest_group) : 0;
            if (const std::size_t size = tensor_size(problem); size != 0) {
                Problem own = problem;
                if (const std::optional<Tiling> tiling = choose_tiling(g, problem.type, device, limit, cores(g, size));
                    tiling && on_tensor_cores(own, *tiling))
                    return;
            }
            if ((device.has_integer_dot || !device.has_local_memory) && takes_dots(problem) && dots(problem))
                return;
            while (const std::optional<Tiling> tiling = choose_tiling(g, problem.type, device, limit)) {
                if (tiled(problem, *tiling))
                    return;
                limit = tiling->tile.group() / 2;
            }
        }
        direct(problem);
    }

    /// Each work-item takes so many rows. False if the kernel does not allow the group, which may be 0 for any.
    bool direct(Problem& problem, Index rows = 4, Index group = 0) const { // NOLINT(modernize-use-nodiscard)
        ProductGeometry& g = problem.geometry;
        const bool on_gpu = launcher_->plans_for_gpu();
        if (on_gpu && problem.packed != nullptr)
            pack(problem);
        const Index columns = on_gpu ? 4 : 8;
        const Index blocks = g.batches * divide_up(g.rows, rows) * divide_up(g.columns, columns);
        const bool needs_short_loops = launcher_->device().cuts_loops_short;
        const Index longest = blocks < 1024 || needs_short_loops ? longest_sum / 8 : longest_sum;
        cut(g, g.channels, is_float(problem.type) || needs_short_loops ? divide_up(g.k_size(), longest) : 1, 1);
        const Output& output = problem.output;
        const bool groups_are_adjacent = !output.batch.empty() && !output.column.empty() &&
                                         output.batch.back().origin == output.column.back().origin;
        g.lanes = groups_are_adjacent ? g.batches : 1;
        return launch_in_parts(problem, {"direct sums",
                                         embedded::product_direct_cl,
                                         {{"BLOCK_ROWS", rows},
                                          {"BLOCK_COLUMNS", columns},
                                          {"RIGHT_WIDTH", width(on_gpu && g.right_has_vectors(false))}},
                                         blocks * g.parts,
                                         group,
                                         on_gpu && output.is_turned()});
    }

    /// Each input channel gives `multiplier` adjacent columns.
    void depthwise(Problem& problem, Index multiplier) const {
        const auto list_ways = [&] {
            std::vector<Way> ways;
            for (const Index group : {32, 64, 128, 256})
                ways.push_back({text("groups of ", group), [this, multiplier, group](Problem& own) {
                                    return depthwise_in(own, multiplier, group);
                                }});
            return ways;
        };
        if (!launcher_->plans_for_gpu() || !run_tuned(*launcher_, "depthwise", problem, list_ways))
            depthwise_in(problem, multiplier, 0);
    }

    /// False if the kernel does not allow the tile's group.
    [[nodiscard]] bool tiled(Problem& problem, const Tiling& tiling) const {
        const ProductGeometry& g = problem.geometry;
        if (g.taps() > 1 || (problem.packed != nullptr && g.right.line != 1))
            pack(problem);
        ProductKernel kernel = tiled_kernel(problem, tiling, "tiled sums", embedded::product_tiled_cl);
        kernel.macros.insert(kernel.macros.end(), {{"ITEM_ROWS", tiling.tile.item_rows},
                                                   {"ITEM_COLUMNS", tiling.tile.item_columns},
                                                   {"LEFT_WIDTH", width(g.left_has_vectors(g.left_is_along_k()))},
                                                   {"RIGHT_WIDTH", width(g.right_has_vectors(g.right_is_along_k()))}});
        return launch_in_parts(problem, kernel);
    }

    /// The size of an operand's element if the tensor cores take the product, and otherwise 0.
    [[nodiscard]] std::size_t tensor_size(const Problem& problem) const {
        const driver::DeviceInfo& device = launcher_->device();
        const bool has_cores = device.has_tensor_cores && static_cast<Index>(device.local_bytes) >= tensor_local_bytes;
        return has_cores && AlignedOperands(problem, 16).suit() ? size_of(problem.left.type) : 0;
    }

    /// Like `tiled`, for a product that has a `tensor_size`.
    [[nodiscard]] bool on_tensor_cores(Problem& problem, const Tiling& tiling) const {
        const Tile& tile = tiling.tile;
        const bool by_warpgroups = tile.stages != 0;
        AlignedOperands(problem, 16).align(problem, *launcher_);
        ProductKernel kernel =
            tiled_kernel(problem, tiling, "sums on tensor cores",
                         by_warpgroups ? embedded::product_warpgroups_cl : embedded::product_tensor_cl);
        kernel.library = [] { return std::string(embedded::product_stages_cl); };
        kernel.macros.insert(kernel.macros.end(), {{"GROUP", kernel.group},
                                                   {"STAGES", by_warpgroups ? tile.stages : 3},
                                                   {"WARP_ROWS", by_warpgroups ? 16 : tile.rows / 2},
                                                   {"WARP_COLUMNS", by_warpgroups ? tile.columns : tile.columns / 2},
                                                   {"IS_BFLOAT", problem.left.type == DType::bf16 ? 1 : 0},
                                                   {"LEFT_IS_SIGNED", problem.left.type == DType::i8 ? 1 : 0},
                                                   {"RIGHT_IS_SIGNED", problem.right.type == DType::i8 ? 1 : 0},
                                                   {"LEFT_HAS_ZERO", problem.geometry.left.zero != 0 ? 1 : 0},
                                                   {"RIGHT_HAS_ZERO", problem.geometry.right.zero != 0 ? 1 : 0}});
        return launch_in_parts(problem, kernel);
    }

private:
    static Index width(bool has_vectors) { return has_vectors ? 4 : 1; }
    static Index power_above(Index count) {
        return static_cast<Index>(local::bit_ceil(static_cast<std::uint64_t>(count)));
    }

    /// What multiplies a product of this `tensor_size`. For a small one, wgmma is not worth its two builds.
    [[nodiscard]] Cores cores(const ProductGeometry& g, std::size_t size) const {
        if (size != 2)
            return size == 0 ? Cores::ordinary : Cores::bytes;
        const bool gains = launcher_->device().has_warpgroups && g.outputs() >= (Index{1} << 30U) / g.k_size();
        return gains && driver::Context::current().builds_warpgroups() ? Cores::warpgroups : Cores::short_floats;
    }

    /// Cuts a length into at most so many parts, each a multiple of `step`.
    static void cut(ProductGeometry& g, Index length, Index parts, Index step) {
        g.part_length = round_up(divide_up(length, parts), step);
        g.parts = divide_up(length, g.part_length);
    }

    /// Readies a problem for either kind of tile, and gives the macros that both have.
    static ProductKernel tiled_kernel(Problem& problem, const Tiling& tiling, const char* name, const char* file) {
        ProductGeometry& g = problem.geometry;
        const Tile& tile = tiling.tile;
        cut(g, g.k_size(), tiling.parts, tile.step);
        return {name,
                file,
                {{"TILE_ROWS", tile.rows},
                 {"TILE_COLUMNS", tile.columns},
                 {"STEP", tile.step},
                 {"BLOCK_ROWS", 4},
                 {"BLOCK_COLUMNS", 4},
                 {"LONG_EPILOGUE", g.parts == 1 && problem.output.is_long() ? 1 : 0},
                 {"WINDOW", g.has_window() ? 1 : 0},
                 {"LEFT_ALONG_K", g.left_is_along_k() ? 1 : 0},
                 {"RIGHT_ALONG_K", g.right_is_along_k() ? 1 : 0}},
                tile.count(g) * g.parts * tile.group(),
                tile.group(),
                problem.output.is_turned()};
    }

    bool depthwise_in(Problem& problem, Index multiplier, Index group) const { // NOLINT(modernize-use-nodiscard)
        ProductGeometry& g = problem.geometry;
        const bool on_gpu = launcher_->plans_for_gpu();
        const bool turned = on_gpu && problem.output.is_turned();
        if (on_gpu && !turned && problem.packed != nullptr)
            pack(problem);
        g.lanes = multiplier;
        ProductGeometry reading = g;
        reading.channels = g.columns;
        const bool vectors = on_gpu && !turned;
        const Index columns = turned ? 1 : 4;
        return launcher_->launch(problem,
                                 {"depthwise sums",
                                  embedded::product_depthwise_cl,
                                  {{"BLOCK_ROWS", 4},
                                   {"BLOCK_COLUMNS", columns},
                                   {"LEFT_WIDTH", width(vectors && multiplier == 1 && reading.left_has_vectors(true))},
                                   {"RIGHT_WIDTH", width(vectors && g.right_has_vectors(false))}},
                                  divide_up(g.rows, 4) * divide_up(g.columns, columns),
                                  group,
                                  turned});
    }

    [[nodiscard]] bool takes_dots(const Problem& problem) const {
        return size_of(problem.left.type) == 1 && !launcher_->device().cuts_loops_short &&
               AlignedOperands(problem, 4).suit();
    }

    /// Like `direct`, for a product that `takes_dots`.
    [[nodiscard]] bool dots(Problem& problem, Index group = 0) const {
        AlignedOperands(problem, 4).align(problem, *launcher_);
        const ProductGeometry& g = problem.geometry;
        const bool left_is_signed = problem.left.type == DType::i8;
        const bool right_is_signed = problem.right.type == DType::i8;
        return launcher_->launch(problem, {"dot products of bytes",
                                           embedded::product_dots_cl,
                                           {{"BLOCK_ROWS", 4},
                                            {"BLOCK_COLUMNS", 4},
                                            {"LEFT_IS_SIGNED", left_is_signed ? 1 : 0},
                                            {"RIGHT_IS_SIGNED", right_is_signed ? 1 : 0},
                                            {"LEFT_HAS_ZERO", g.left.zero != (left_is_signed ? 0 : 128) ? 1 : 0},
                                            {"RIGHT_HAS_ZERO", g.right.zero != (right_is_signed ? 0 : 128) ? 1 : 0}},
                                           g.batches * divide_up(g.rows, 4) * divide_up(g.columns, 4),
                                           group,
                                           problem.output.is_turned()});
    }

    /// Each tile with K whole and in the parts that the model likes best, if it is not hopeless, and the direct kernel.
    [[nodiscard]] std::vector<Way> ways_to_multiply(const Problem& problem) const {
        struct Choice {
            Tiling tiling;
            double cycles;
        };
        const driver::DeviceInfo& device = launcher_->device();
        const std::size_t size = tensor_size(problem);
        std::vector<Choice> choices;
        double least = max_v<double>;
        for_each_tiling(problem.geometry, problem.type, device, static_cast<Index>(device.widest_group),
                        cores(problem.geometry, size), [&](const Tiling& tiling, double cycles) {
                            least = local::min(least, cycles);
                            const std::size_t count = choices.size();
                            if (count < 2 || choices[count - 2].tiling.tile != tiling.tile)
                                choices.push_back({tiling, cycles});
                            else if (cycles < choices.back().cycles)
                                choices.back() = {tiling, cycles};
                        });
        std::vector<Way> ways;
        for (const Choice& choice : choices) {
            const Tile& tile = choice.tiling.tile;
            if (choice.cycles <= 3 * least)
                ways.push_back({text("tiles of ", Shape(tile.rows, tile.columns, tile.step, tile.group()), " in ",
                                     choice.tiling.parts),
                                [this, size, tiling = choice.tiling](Problem& own) {
                                    return size != 0 ? on_tensor_cores(own, tiling) : tiled(own, tiling);
                                }});
        }
        for (Index turn = 0; size == 0 && turn < 4; ++turn) {
            const Index rows = turn < 2 ? 4 : 8;
            const Index group = turn % 2 == 0 ? 32 : 128;
            ways.push_back({text("direct, ", rows, " rows in groups of ", group),
                            [this, rows, group](Problem& own) { return direct(own, rows, group); }});
        }
        for (Index group = 32; size == 0 && group <= 128 && takes_dots(problem); group *= 4)
            ways.push_back(
                {text("dots in groups of ", group), [this, group](Problem& own) { return dots(own, group); }});
        return ways;
    }

    void skinny(Problem& problem) const {
        ProductGeometry& g = problem.geometry;
        if (g.columns > g.rows)
            problem.transpose();
        const bool along = g.left_is_along_k();
        const Index left_width = width(g.left_has_vectors(along));
        const Index item_rows = along ? 1 : left_width;
        const Index item_k = along ? left_width : 1;
        const Index columns = power_above(g.columns);
        const driver::DeviceInfo& device = launcher_->device();
        for (Index group = driver::fitting_group(device, static_cast<Index>(device.widest_group),
                                                 item_rows * columns * static_cast<Index>(size_of(problem.type)));
             ; group /= 2) {
            // Each lane has several loads to make, unless there are too few rows to fill the group otherwise.
            const Index busy = power_above(divide_up(g.channels, 4 * item_k));
            const Index teams = local::min(power_above(divide_up(g.rows, item_rows)), along ? group : 16);
            g.lanes = local::clamp<Index>(along ? busy : local::min(busy, group / teams), 1, group);
            const Index groups = g.batches * divide_up(g.rows, group / g.lanes * item_rows);
            const Index loads = divide_up(g.channels, g.lanes * item_k);
            const Index filling = local::min(4 * local::max<Index>(device.compute_units, 16) / groups, loads / 16);
            cut(g, g.channels, local::max(filling, divide_up(loads * item_k, longest_sum)), g.lanes * item_k);
            if (launch_in_parts(problem, {"skinny sums",
                                          embedded::product_skinny_cl,
                                          {{"GROUP", group},
                                           {"COLUMNS", columns},
                                           {"LEFT_ALONG_K", along ? 1 : 0},
                                           {"LEFT_WIDTH", left_width},
                                           {"RIGHT_WIDTH", width(item_k == 4 && g.right_has_vectors(true))}},
                                          groups * g.parts * group,
                                          group,
                                          problem.output.is_turned(),
                                          false}))
                return;
        }
    }

    /// Lays the right operand out as (taps down, taps across, channels, all columns). Its batches can only be groups.
    void pack(Problem& problem) const {
        ProductGeometry& g = problem.geometry;
        const Index groups = g.batch[0].right == 0 ? 1 : g.batches;
        const Index columns = groups * g.columns;
        const Shape shape{g.down.taps, g.across.taps, g.channels, columns};
        const Source weights{problem.right.origin,
                             {shape, {g.down.right, g.across.right, g.right.channel, g.right.line}, g.right.offset},
                             problem.right.type};
        if (weights.layout.dense_size() < 0) {
            problem.right = launcher_->packed(problem, 0, [&](Pool::Lifetime lifetime) {
                Source memory = launcher_->allocate(weights.type, shape, lifetime);
                launcher_->copy(weights, memory);
                return memory;
            });
            g.right.offset = 0;
        }
        g.right.line = 1;
        g.right.channel = columns;
        g.across.right = g.channels * columns;
        g.down.right = g.across.taps * g.across.right;
        g.batch[0].right = groups > 1 ? g.columns : 0;
    }

    /// With K split into several parts, the kernel writes their sums to scratch, and a second adds them and runs the
    /// epilogue.
    bool launch_in_parts(const Problem& problem, const ProductKernel& kernel) const { // NOLINT(modernize-use-nodiscard)
        const ProductGeometry& g = problem.geometry;
        if (g.parts == 1)
            return launcher_->launch(problem, kernel);
        const Source sums =
            launcher_->allocate_matrices(problem.type, g.parts * g.batches, g.rows, g.columns, kernel.turned);
        if (!launcher_->launch({problem.type, problem.left, problem.right, Output::matrices(sums), g}, kernel))
            return false;
        const Index run = EpiloguePlan::run_length(problem.output, kernel.turned, launcher_->plans_for_gpu());
        return launcher_->launch(
            {problem.type, sums, sums, problem.output, g},
            {"a merge of parts", embedded::product_merge_cl, {}, g.outputs() / run, 0, kernel.turned});
    }

    const ProductLauncher* launcher_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
