#pragma once

// One kernel of a Fourier transform. A team of work-items takes a line through Stockham's stages: the butterflies work
// in registers, and local memory lies between them. A longer line takes several sweeps, each of which is one stage of
// the same algorithm in global memory, with a whole transform in local memory as its butterfly.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/fft/radices.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/runtime/devices.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// With the accesses and the traces, this is all that the source of a sweep depends on.
struct SweepSpec {
    /// How the points of the complex transform relate to the elements at one end.
    enum Form : Field {
        complex,
        reals,          ///< their real parts
        packed_reals,   ///< two elements for each
        half_spectrum,  ///< the first half of them
        packed_spectrum ///< through `real_butterfly`
    };

    Field length = 1; ///< of the transform in local memory
    Form reads = complex;
    Form writes = complex;
    Field pads = 0;         ///< some points are not in the operand
    Field crops = 0;        ///< some points are not in the result
    Field scales_input = 0; ///< by a table, for Bluestein's algorithm
    Field scales_output = 0;
    Field is_split = 0;     ///< the line takes several sweeps
    Field has_twiddles = 0; ///< and this is not the first
    Field has_columns = 0;  ///< the lines lie side by side
    Field shares_parts = 0; ///< local memory holds the real parts and then the imaginary ones, for want of room
    Field team = 1;         ///< the work-items of one transform
    Field teams = 1;
    Field group = 1;

    /// Short transforms have small butterflies, so that a team reads at least 32 adjacent bytes.
    [[nodiscard]] fourier::Radices radices() const {
        return fourier::radices_of(length, length >= 256 ? 16 : length >= 100 ? 10 : length >= 32 ? 8 : 5);
    }

    /// Whether adjacent work-items belong to different teams.
    [[nodiscard]] bool is_interleaved() const { return has_columns != 0 || is_split != 0; }

    /// The points of local memory for one team. One in 17 is left out, which spreads a butterfly over the banks.
    [[nodiscard]] Field pitch() const { return length + length / 16; }

    /// Interleaved teams read at least this many adjacent elements, if a group has room for them.
    static constexpr Index least_teams = 4;

    /// The most points that the teams of a group hold together. A quarter of local memory is left to the driver.
    static Index capacity(const driver::DeviceInfo& device, Index point_bytes) {
        const Index bytes = static_cast<Index>(local::min<std::uint64_t>(device.local_bytes * 3 / 4, 1U << 17U));
        return local::min<Index>(bytes / point_bytes * 16 / 17, 4096);
    }

    /// Chooses the teams of a group of at most `limit` work-items, which is a power of two.
    void choose_teams(Index limit, Index room) {
        const fourier::Radices all = radices();
        Index widest = 1;
        for (Index stage = 0; stage < all.count; ++stage)
            widest = local::max(widest, all.stages[stage]);
        shares_parts = length > room ? 1 : 0;
        const Index most_teams = local::max<Index>(room / length, 1);
        const Index fewest_teams = local::min(most_teams, is_interleaved() ? 2 * least_teams : 1);
        team = static_cast<Field>(local::clamp<Index>(limit / fewest_teams, 1, length / widest));
        teams = static_cast<Field>(local::min(limit / team, most_teams));
        group = static_cast<Field>(local::bit_ceil(static_cast<unsigned>(team * teams)));
    }
};

/// The greatest prime whose butterfly a work-item holds in registers.
inline constexpr Index greatest_device_prime = 31;

/// The lengths of the sweeps of a long line, which are nearly equal. Each is at most `most`, or is a prime.
inline fourier::Radices sweep_lengths(Index length, Index most) {
    for (Index count = 2;; ++count) {
        fourier::Radices sweeps;
        Index rest = length;
        bool fits = true;
        for (Index prime = greatest_device_prime; prime > 1; --prime) {
            for (; fourier::first_factor(prime) == prime && rest % prime == 0; rest /= prime) {
                Index* shortest = sweeps.stages.items;
                for (Index sweep = 1; sweep < sweeps.count; ++sweep)
                    shortest = sweeps.stages[sweep] < *shortest ? &sweeps.stages[sweep] : shortest;
                if (sweeps.count < count)
                    sweeps.add(prime);
                else
                    fits = (*shortest *= prime) <= most && fits;
            }
        }
        if (fits)
            return sweeps;
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
