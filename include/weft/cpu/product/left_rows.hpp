#pragma once

// The left operand of a GEMM, as the addresses of its rows.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Writes `count` addresses that are `step` bytes apart, and up to a register more.
inline void list_addresses(const std::byte** to, const std::byte* first, Index step, Index count) {
    using Address = unsigned_t<sizeof(void*)>;
    using V = simd::Vector<Address>;
    constexpr Index lanes = simd::lane_count<V>;
    V addresses{};
    for (std::size_t lane = 0; lane < simd::lane_count<V>; ++lane)
        addresses[lane] = static_cast<Address>(lane);
    addresses = addresses * static_cast<Address>(step) + static_cast<Address>(reinterpret_cast<std::uintptr_t>(first));
    for (Index row = 0; row < count; row += lanes, addresses += static_cast<Address>(lanes * step))
        simd::store(reinterpret_cast<std::byte*>(to + row), addresses);
}

class LeftRows {
public:
    List<Index> offsets;     ///< of each run, in bytes
    Index length = 0;        ///< of a run, in words
    Index word_stride = 1;   ///< in a run. Unless it is 1, there is one run and the rows are evenly spaced.
    Index group_bytes = 0;   ///< from the words of one group to those of the next
    bool are_copies = false; ///< rows point into scratch, which is in cache
    bool gathers = false;    ///< the runs of a few rows are copied into one before they are multiplied
    bool has_gaps = false;   ///< many rows lack some of their runs, which count as zeros and must not be read

    /// Reserves the scratch that finding so many rows takes.
    virtual void reserve(Index /*rows*/, ScratchPlan& /*scratch*/) {}
    /// Writes where each of the rows starts, and up to a register more.
    virtual void locate(Index matrix, Interval rows, std::byte* scratch, const std::byte** starts) const = 0;
    /// The first consecutive rows among `rows` that have this run.
    [[nodiscard]] virtual Interval rows_with(Index /*run*/, Interval rows) const { return rows; }

    /// Where a block of one group's words lies in each row.
    [[nodiscard]] Runs runs_of(const KBlock& k_block, Index group, Index size) const {
        return {&offsets[static_cast<std::size_t>(k_block.runs.begin)], k_block.runs.size(),
                k_block.words.begin * word_stride * size + group * group_bytes, k_block.words.size()};
    }

    /// Copies the runs of each row into one line of `to`.
    void gather(const Multiplier& code, const std::byte* const* starts, Index rows, const Runs& runs,
                const Plane& to) const {
        const Index size = code.size;
        if (word_stride != 1) {
            code.copy_plane(to.address, starts[0] + runs.shift, {rows, to.pitch / size, (starts[1] - starts[0]) / size},
                            {runs.length, 1, word_stride});
            return;
        }
        for (Index row = 0; row < rows; ++row) {
            for (Index run = 0; run < runs.count; ++run)
                std::memcpy(to.at(row, run * runs.length), starts[row] + runs.offsets[run] + runs.shift,
                            static_cast<std::size_t>(runs.length * size));
        }
    }

protected:
    ~LeftRows() = default;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
