#pragma once

// Everything that the source of a kernel depends on, and nothing else: no sizes, addresses or run-time scalars.
//
// A kernel sees its tensors as some outer axes and a line, whose elements are columns times a few channels. Each
// work-item computes a tile of `rows` x `lanes` elements in private arrays, which the compiler turns into registers.
// An array that feeds a stencil is larger than the tile by that stencil's halo.
//
// A kernel over a plane may also *share* some stages. Its work-items then form square groups, and it runs in phases:
// each computes one stage on the tiles alone and stores it in local memory, from which later phases load it with its
// halo, as they would a tensor. What the halo of a group computes after that is wrong, so groups overlap by their
// halos.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/opencl/kernel/signature.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline constexpr std::size_t stencil_axes = 3;

inline constexpr Field group_side = 16;
inline constexpr Field widest_halo = 4;
/// Bounds the size of a shared stage, with its padding, for tiles of up to 4 x 8.
inline constexpr std::size_t most_shared_elements =
    std::size_t{8} * group_side * (4 * group_side + 2 * widest_halo + 5);

/// The halo of an array. At most one stencil reaches along each axis.
struct Region {
    std::array<Field, stencil_axes> radius{};
    std::array<Field, stencil_axes> mode{};
    Field phase = none; ///< the shared computation that it leads to, or none for the targets

    [[nodiscard]] Field radius_on(Field axis) const {
        return axis < Field{stencil_axes} ? radius[static_cast<std::size_t>(axis)] : 0;
    }
    [[nodiscard]] BorderMode mode_on(Field axis) const {
        return radius_on(axis) == 0 ? BorderMode::replicate
                                    : static_cast<BorderMode>(mode[static_cast<std::size_t>(axis)]);
    }

    friend bool operator==(const Region&, const Region&) = default;
};

/// A load or a store of an array.
struct Transfer {
    Field buffer = none; ///< a kernel parameter, or none for an index source or a shared stage
    Field shared = none; ///< the computation, if it is in local memory
    Field type = 0;
    Field region = 0;
    Field step = 0;     ///< 1 to 4 if the line is that evenly spaced and can move as vectors, and otherwise 0
    Field channels = 1; ///< a bit for each of the `step` interleaved channels that is read
    Coefficient offset;
    std::array<Coefficient, max_rank> strides{};

    [[nodiscard]] bool is_index() const { return buffer == none && shared == none; }
};

/// An array that a computation reads: a load, or the result of an earlier computation.
struct Supply {
    Field load = none;
    Field channel = 0;
    Field computation = none;
    Field border_value = none; ///< the kernel parameter that a constant border puts outside the image
};

struct Computation {
    Field region = 0;
    Field input_region = 0;
    Field stencil_rank = 0;
    std::array<Field, stencil_axes> radius{};
    Field first_supply = 0;
    Field supplies = 0;
    Field first_scalar = 0; ///< the kernel parameter of its first run-time scalar
};

struct Frame {
    Field line_axis = 0;
    Field channels = 1;
    Field windowed_axes = 0; ///< the outer axes that arrays have a dimension for
    Field rows = 1;          ///< along the last of those
    Field lanes = 1;
    Field unrolled = 0;
    Field is_lean = 0; ///< whether to spend source on saving instructions, which are what limits a stencil on a GPU
    Field shares = 0;
    std::array<Field, 2> halo{}; ///< in rows and in columns, the latter a whole number of tiles
    /// For a transposition, consecutive work-items take a patch of this many tiles along the line and down axis 0, so
    /// that they use whole cache lines both ways.
    Field patch_width = 1;
    Field patch_height = 1;
};

/// The first parameters are the extents of the axes up to the line's, then the number of work-items, then flags that
/// tell whether the loads (bit 0) and the stores (bit 1) are aligned for vectors.
struct KernelSpec : Signature {
    KernelSpec() { is_all_traced = true; }

    Frame frame;
    std::vector<Region> regions;
    std::vector<Transfer> loads;
    std::vector<Transfer> stores; ///< one for each result of the last computation
    std::vector<Supply> supplies;
    std::vector<Computation> computations; ///< with a trace for each

    /// How many elements an array of the region has along an axis.
    [[nodiscard]] Field extent(const Region& region, Field axis) const {
        if (axis == frame.line_axis)
            return frame.lanes + 2 * region.radius_on(axis) * frame.channels;
        return (axis + 1 == frame.windowed_axes ? frame.rows : 1) + 2 * region.radius_on(axis);
    }

    /// The rows or the columns that a group covers, with its halos.
    [[nodiscard]] Field group_extent(Field axis) const { return group_side * extent({}, axis); }

    /// From one group to the next.
    [[nodiscard]] Field group_step(Field axis) const {
        return group_extent(axis) - 2 * frame.halo[static_cast<std::size_t>(axis)];
    }

    /// The elements in the widest vector of a type.
    [[nodiscard]] Field vector_width(Field type) const {
        const Field most = 16 / static_cast<Field>(size_of(static_cast<DType>(type)));
        return frame.lanes < most ? frame.lanes : most;
    }

    /// Equal for two specs exactly when they give the same source.
    [[nodiscard]] std::string key() const {
        return key_with('m', frame, regions, loads, stores, supplies, computations);
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
