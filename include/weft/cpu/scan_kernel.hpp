#pragma once

// The code that is compiled for a scan, and how it serves rows that lie along a line.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/cpu/plane.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/axis_node.hpp>

#include <cstddef>
#include <cstring>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

struct ScanKernel : Program {
    /// Scans down one pack of columns. Each result is the carry, if there is one, combined with the scan of these lines
    /// alone, which keeps the rounding errors of a long sum small.
    void (*loop)(Plane in, Plane out, Index lines, const std::byte* carry);
    Index lanes;
};

template <class F, class T>
class CompiledScan : public ScanKernel {
    static constexpr std::size_t lane_count = simd::register_bytes / sizeof(T);
    using Domain = simd::PackDomain<lane_count>;

public:
    explicit CompiledScan(Scan<F, T> /*recipe*/) : ScanKernel{{}, &run, lane_count} {}

private:
    [[gnu::flatten, gnu::noinline]] static void run(Plane in, Plane out, Index lines, const std::byte* carry) {
        auto partial = Domain::template load<T>(in.address);
        const auto before = carry == nullptr ? partial : Domain::template load<T>(carry);
        for (Index line = 1;; ++line, out.address += out.pitch) {
            if (carry == nullptr)
                Domain::store(out.address, partial);
            else
                Domain::store(out.address, F{}(before, partial));
            if (line == lines)
                break;
            partial = F{}(partial, Domain::template load<T>(in.address + line * in.pitch));
        }
    }
};

/// The bytes of scratch that `scan_line` takes for a line of `count` elements.
inline Index scan_line_scratch(const ScanKernel& kernel, Index count, Index size) {
    return (count + (kernel.lanes + 5) * kernel.lanes) * size;
}

/// Scans a line in place, after the element `carry`. It is cut into one segment for each lane, and turned so that they
/// lie side by side. The line must be followed by room for a pack.
WEFT_PLANNING inline void scan_line(const ScanKernel& kernel, const Mover& mover, Index size, std::byte* line,
                                    Index count, const std::byte* carry, std::byte* scratch) {
    const Index lanes = kernel.lanes;
    const Index pack = lanes * size;
    const Index length = divide_up(count, lanes);
    std::byte* totals = scratch;
    std::byte* prefixes = totals + 2 * pack;
    const Plane turned{prefixes + (lanes + 1) * pack, pack, size};
    mover.copy_plane(turned.address, line, {length, lanes, 1}, {lanes, 1, length});

    // What comes before each segment is the scan of the carry and the earlier segments' totals, done in lane 0.
    std::memcpy(totals, carry, static_cast<std::size_t>(size));
    kernel.loop(turned, {totals + size, 0, size}, length, nullptr);
    kernel.loop({totals, size, size}, {prefixes, pack, size}, lanes, nullptr);
    mover.copy_plane(totals, prefixes, {}, {lanes, 1, lanes});

    kernel.loop(turned, turned, length, totals);
    mover.copy_plane(line, turned.address, {lanes, length, 1}, {length, 1, lanes});
}

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
