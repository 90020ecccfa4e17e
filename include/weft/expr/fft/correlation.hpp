#pragma once

// Sums of large windows by Fourier transforms of overlapping tiles. The transforms are in `double`, and the elements
// are `float`, so a sum is nearer to the exact one than a direct sum in `float` would be, and whole sums are exact.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/routine.hpp>

#include <cstdint>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Takes planes (C, H, W) and kernels (1 or C, h, w) to sums (C or 1, H', W'). One kernel serves every plane, while the
/// sums of several are added together.
struct Correlation {
    Shape kernel;             ///< (h, w)
    Shape sums;               ///< (H', W')
    Index before = 0;         ///< how far the first window hangs over the left edge. Terms outside are left out.
    bool skips_zeros = false; ///< whether a weight of 0 leaves out its term
    bool is_whole = false;    ///< whether the sums are known to be integers
    Shape tile{};             ///< the lengths of the transforms

    static constexpr Index tallest_tile = 4096;

    /// Chooses the tiles, and tells whether they are faster than direct sums, whose `terms` for each sum take
    /// `nanoseconds` each on the processor that these costs were measured on.
    WEFT_PLANNING bool pays(Index terms, double nanoseconds) {
        // Below this, results that are the same on every backend are worth more than the little time to be gained.
        constexpr Index fewest_terms = 200;
        double least = static_cast<double>(element_count(sums)) * static_cast<double>(terms) * nanoseconds;
        for (Index rows = 1; terms >= fewest_terms && rows <= tallest_tile; rows = next_length(rows)) {
            for (Index columns = 32; rows >= kernel[0] && columns < 2 * (sums[1] + kernel[1]) + 32;
                 columns = next_length(columns)) {
                if (columns < kernel[1])
                    continue;
                const Index area = rows * columns;
                const Index tiles =
                    divide_up(sums[0], rows - kernel[0] + 1) * divide_up(sums[1], columns - kernel[1] + 1);
                const int bits = local::bit_width(static_cast<std::uint64_t>(area));
                const double each =
                    static_cast<double>(area) * (1 + 0.15 * bits + 0.4 * local::max(bits - 16, 0)) + 400;
                if (const double cost = each * (static_cast<double>(tiles) + 0.5) + 3000; cost < least) {
                    least = cost;
                    tile = {rows, columns};
                }
            }
        }
        return !tile.empty();
    }

    [[nodiscard]] std::string method() const { return text("Fourier transforms of tiles of ", tile); }

    /// The result of a new node, of type `float`, `double` or `int32`. Both operands are `float`.
    template <class B>
    Source node(const char* operation, DType type, const Source& planes, const Source& kernels) const {
        List<Source> inputs;
        for (const Source& input : {planes, kernels})
            inputs.push_back(input.layout.dense_size() < 0 ? make_copy_node(operation, input) : input);
        const Shape shape{kernels.shape()[0] > 1 ? 1 : planes.shape()[0], sums[0], sums[1]};
        return make_routine_node(operation, type, shape, Correlator<B>{*this}, std::move(inputs));
    }

private:
    /// Lengths are 4, 5 or 6 times a power of two.
    static Index next_length(Index length) {
        const Index power = static_cast<Index>(local::bit_floor(static_cast<std::uint64_t>(length)));
        return length < 4 ? length + 1 : 2 * length == 3 * power ? 2 * power : length + power / 4;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
