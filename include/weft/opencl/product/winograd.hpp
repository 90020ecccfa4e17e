#pragma once

// Winograd's algorithm as four launches: the transforms of the filters and of the images, a product of matrices for
// each point of a transformed tile, and the transform to the output, with the epilogue. All between is in `float`.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/product/winograd.hpp>
#include <weft/opencl/embedded/winograd.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/multiplier.hpp>
#include <weft/opencl/product/problem.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class WinogradPass {
public:
    /// `tile` is 2 or 4.
    WinogradPass(const ProductLauncher& launcher, const Problem& convolution, Index tile)
        : launcher_(&launcher), problem_(&convolution), tile_(tile), tiled_(convolution.geometry) {
        for (ProductGeometry::ImageAxis* axis : {&tiled_.down, &tiled_.across}) {
            tiled_.rows /= axis->places;
            axis->stride = winograd_tile(axis->taps, tile);
            axis->places = divide_up(axis->places, axis->stride);
            tiled_.rows *= axis->places;
            points_ *= axis->stride + axis->taps - 1;
        }
    }

    [[nodiscard]] Index points() const { return points_; }
    [[nodiscard]] Index tile_count() const { return tiled_.rows; }

    void run() const {
        const Source filters =
            launcher_->packed(*problem_, tile_, [&](Pool::Lifetime lifetime) { return transformed_filters(lifetime); });
        const Source images = transformed_images();
        const bool turned = launcher_->plans_for_gpu() && problem_->output.is_turned();
        const Source sums = launcher_->allocate_matrices(DType::f32, points_, tiled_.rows, tiled_.columns, turned);
        Problem products = matrix_problem(DType::f32, images, filters, Output(sums));
        Multiplier(*launcher_).multiply(products);

        ProductGeometry g = tiled_;
        g.down.places = problem_->geometry.down.places;
        g.across.places = problem_->geometry.across.places;
        transform({DType::f32, problem_->left, problem_->right, problem_->output, g}, Role::output, turned, &sums);
    }

private:
    enum class Role : std::uint8_t { input, filter, output };

    /// The transformed filters, as (points, channels, columns). Each filter is an image of one tile.
    [[nodiscard]] Source transformed_filters(Pool::Lifetime lifetime) const {
        ProductGeometry g = tiled_;
        g.rows = tiled_.channels;
        g.left = {g.right.offset, g.right.channel, g.right.line};
        for (ProductGeometry::ImageAxis* axis : {&g.down, &g.across})
            *axis = {.extent = axis->taps, .taps = axis->taps, .stride = axis->stride, .left = axis->right};
        const Source memory = launcher_->allocate_matrices(DType::f32, points_, g.rows, g.columns, false, lifetime);
        transform({DType::f32, problem_->right, problem_->right, Output::matrices(memory), g}, Role::filter, false);
        return memory;
    }

    /// The transformed images, as (points, tiles, channels).
    [[nodiscard]] Source transformed_images() const {
        ProductGeometry g = tiled_;
        g.columns = tiled_.channels;
        const bool turned = launcher_->plans_for_gpu() && !g.left_is_along_k();
        const Source memory = launcher_->allocate_matrices(DType::f32, points_, g.rows, g.columns, turned);
        transform({DType::f32, problem_->left, problem_->left, Output::matrices(memory), g}, Role::input, turned);
        return memory;
    }

    void transform(Problem problem, Role role, bool turned, const Source* sums = nullptr) const {
        constexpr std::array<const char*, 3> names{"Winograd's input transform", "Winograd's filter transform",
                                                   "Winograd's output transform"};
        ProductGeometry& g = problem.geometry;
        g.lanes = static_cast<Index>(role);
        ProductKernel kernel{names[static_cast<std::size_t>(role)],
                             embedded::winograd_cl,
                             {{"IS_LAST", role == Role::output ? 1 : 0}},
                             g.rows * g.columns,
                             0,
                             turned,
                             false,
                             &tables,
                             sums};
        if (launcher_->plans_for_gpu())
            kernel.macros.insert(kernel.macros.end(), {{"ROLE", g.lanes},
                                                       {"TILE_DOWN", g.down.stride},
                                                       {"TAPS_DOWN", g.down.taps},
                                                       {"TILE_ACROSS", g.across.stride},
                                                       {"TAPS_ACROSS", g.across.taps}});
        launcher_->launch(problem, kernel);
    }

    /// `winograd_energy_limit` and the matrices of every form, by taps / 2, tile / 4 and role.
    static std::string tables() {
        std::string table =
            text("#define ENERGY_LIMIT ", c_literal(DType::f32, local::bit_cast<std::uint32_t>(winograd_energy_limit)),
                 "\nconstant float matrices[4][2][3][8][8] = {\n");
        for (const Index taps : {1, 3, 5, 7}) {
            for (const Index wanted : {2, 4}) {
                const WinogradForm form(static_cast<std::size_t>(winograd_tile(taps, wanted)),
                                        static_cast<std::size_t>(taps));
                for (const WinogradForm::Matrix* matrix : {&form.input, &form.filter, &form.output}) {
                    for (const std::array<double, WinogradForm::longest_span>& row : *matrix) {
                        for (const double entry : row)
                            table +=
                                c_literal(DType::f32, local::bit_cast<std::uint32_t>(static_cast<float>(entry))) + ",";
                    }
                    table += '\n';
                }
            }
        }
        return table + "};\n";
    }

    const ProductLauncher* launcher_;
    const Problem* problem_;
    Index tile_;
    ProductGeometry tiled_; ///< whose rows are tiles
    Index points_ = 1;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
