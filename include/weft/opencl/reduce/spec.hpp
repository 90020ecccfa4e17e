#pragma once

// Everything that the source of a kernel over rows depends on.
//
// A work-group takes a few rows, and a team of its work-items takes each of them, one chunk at a time. In a chunk a
// work-item holds `steps` vectors of elements. These lie along its row, or across as many rows where those are the
// inner axis. The sizes of the group and the team are arguments.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/node.hpp>
#include <weft/opencl/kernel/signature.hpp>

#include <array>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

struct RowShape {
    Field across = 0;
    Field vector = 1;
    Field steps = 1;
    Field resident = 0; ///< a row is one chunk, which stays in registers from sweep to sweep
    Field adjacent = 0; ///< a work-item's steps follow each other, as a scan needs, and are not dealt out in turn
    Field alone = 0;    ///< each team is one work-item, so there are no barriers
    Field shuffles = 0; ///< the device may pass values within a sub-group
    Field kept_rank = 1;
    Field reduced_rank = 1;
    Field sweeps = 0;
    Field unrolled = 0;

    /// How many rows a work-item has a part in.
    [[nodiscard]] Field own_rows() const { return across != 0 ? vector : 1; }
    /// How many elements of one row it holds in a chunk.
    [[nodiscard]] Field own_length() const { return steps * vector / own_rows(); }
};

/// The loads or the stores of an operand.
struct RowAccess {
    Field buffer = none; ///< a kernel parameter, or none for an index source
    Field type = 0;
    Field per_row = 0;
    Field as_vectors = 0;
    Coefficient offset{};
    std::array<Coefficient, max_rank> kept{};
    std::array<Coefficient, max_rank> reduced{}; ///< for a value per row, the stride from part to part
};

struct RowComputation {
    enum Role : Field {
        idle,
        map,
        reduce,
        scan,
        reduce_part, ///< stores its state unfinished
        merge_parts, ///< reads states, not operands
        scan_total   ///< stores only its last result
    };

    Role role = idle;
    Field type = 0;
    Field per_row = 0;
    Field ready = 0;
    Field sweeps = 0;
    Field first_link = 0; ///< its feeds, then its outputs
    Field feeds = 0;
    Field outputs = 0;
    Field carry = none;    ///< for a scan, the access that has the totals up to each part
    Field first_trace = 0; ///< a map has one trace, and any other the four of AxisTraces
    std::array<Field, 4> first_scalars{};

    [[nodiscard]] bool runs_in(Field sweep) const { return role != idle && ((sweeps >> sweep) & 1) != 0; }
    [[nodiscard]] bool reduces() const { return role == reduce || role == reduce_part || role == merge_parts; }
};

/// An access, or the result of a computation.
struct RowLink {
    Field access = none;
    Field computation = none;
};

struct RowSpec : Signature {
    /// The first parameters. The extents of the kept axes follow, and then those of the reduced ones.
    enum Fixed : Field { shared_memory, rows, length, team_shift, parts, part_length, extents };
    enum Phase : Field { identity, lift, combine, finish };

    RowSpec() { is_all_traced = true; }

    RowShape shape;
    std::vector<RowAccess> accesses;
    std::vector<RowComputation> computations;
    std::vector<RowLink> links;

    [[nodiscard]] const Trace* trace(const RowComputation& computation, Field phase) const {
        return traces[static_cast<std::size_t>(computation.first_trace) + static_cast<std::size_t>(phase)];
    }
    [[nodiscard]] const RowLink& link(const RowComputation& computation, Field number) const {
        return links[static_cast<std::size_t>(computation.first_link) + static_cast<std::size_t>(number)];
    }

    /// Equal for two specs exactly when they give the same source.
    [[nodiscard]] std::string key() const { return key_with('r', shape, accesses, computations, links); }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
