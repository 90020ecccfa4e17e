#pragma once

// The code that is compiled for a scan, and how it serves rows that lie along a line.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/finite.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/reduce/node.hpp>

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

struct ScanKernel : Program {
    /// Scans down one pack of columns. Each result is the scan of these lines alone, combined with the carry if there
    /// is one, and that with the outer carry if there is one too. That keeps the rounding errors of a long sum small.
    void (*loop)(Plane in, Plane out, Index lines, const std::byte* carry, const std::byte* outer);
    Index lanes;
    /// The rest are null unless the function has an `in_order` form. `mend` scans one row of a tile again with that,
    /// if one of its results is not finite. The strides are in bytes, and the carry may be null.
    void (*mend)(const std::byte* in, Index in_stride, std::byte* out, Index out_stride, Index count,
                 const std::byte* carry) = nullptr;
    bool (*are_finite)(const std::byte* elements, Index count) = nullptr;
    /// Whether a row of a tile that ends in a finite result has no other kind, after this carry, which may be null.
    bool (*last_tells)(const std::byte* carry) = nullptr;
};

template <class F, class T>
class CompiledScan : public ScanKernel {
    using Part = part_t<T>;
    static constexpr std::size_t lane_count = simd::register_bytes / sizeof(Part);
    using Domain = simd::PackDomain<lane_count>;

public:
    explicit CompiledScan(Scan<F, T> /*recipe*/) : ScanKernel{{}, &run, lane_count} {
        if constexpr (requires { F::in_order(T{}, T{}); }) {
            mend = &scan_in_order;
            are_finite = &cpu::are_finite<T>;
            last_tells = &is_last_telling;
        }
    }

private:
    static T read(const std::byte* from) {
        T element;
        std::memcpy(static_cast<void*>(&element), from, sizeof(T));
        return element;
    }

    template <class Test>
    static bool all_parts(const std::byte* element, const Test& test) {
        return test(simd::load<Part>(element)) && test(simd::load<Part>(element + sizeof(T) - sizeof(Part)));
    }

    /// A sum that is not finite stays so. Only beside a huge carry can one overflow and the later ones recover.
    static bool is_last_telling(const std::byte* carry) {
        constexpr Part huge = std::numeric_limits<Part>::max() * std::numeric_limits<Part>::epsilon() / 8;
        return requires { F::is_sum; } &&
               (carry == nullptr || all_parts(carry, [](Part x) { return local::fabs(x) < huge; }));
    }

    static void scan_in_order(const std::byte* in, Index in_stride, std::byte* out, Index out_stride, Index count,
                              const std::byte* carry) {
        Index finite = 0;
        while (finite < count && all_parts(out + finite * out_stride, [](Part x) { return local::isfinite(x); }))
            ++finite;
        if (finite == count || (carry != nullptr && all_parts(carry, [](Part x) { return local::isnan(x); })))
            return;
        // The results before the first that is not finite are right.
        const std::byte* previous = finite == 0 ? carry : out + (finite - 1) * out_stride;
        T total = previous == nullptr ? read(in) : F::in_order(read(previous), read(in + finite * in_stride));
        for (Index i = finite;; total = F::in_order(total, read(in + i * in_stride))) {
            std::memcpy(out + i * out_stride, &total, sizeof(T));
            if (++i == count)
                break;
        }
    }

    [[gnu::flatten, gnu::noinline]] static void run(Plane in, Plane out, Index lines, const std::byte* carry,
                                                    const std::byte* outer) {
        simd::Pack<T, lane_count> partial = Domain::template load<T>(in.address);
        for (Index line = 1;; ++line, out.address += out.pitch) {
            simd::Pack<T, lane_count> result = partial;
            if (carry != nullptr)
                result = F{}(Domain::template load<T>(carry), result);
            if (outer != nullptr)
                result = F{}(Domain::template load<T>(outer), result);
            Domain::store(out.address, result);
            if (line == lines)
                break;
            partial = F{}(partial, Domain::template load<T>(in.address + line * in.pitch));
        }
    }
};

/// The bytes of scratch that `scan_line` takes for a line of `count` elements.
inline Index scan_line_scratch(const ScanKernel& kernel, Index count, Index size) {
    return (count + (kernel.lanes + 6) * kernel.lanes) * size;
}

/// Scans a line of several elements in place, after the element `carry` if there is one. All but the first are cut into
/// one segment for each lane, and transposed so that the segments lie side by side. The line must be followed by room
/// for a pack.
WEFT_PLANNING inline void scan_line(const ScanKernel& kernel, const Mover& mover, Index size, std::byte* line,
                                    Index count, const std::byte* carry, std::byte* scratch) {
    const Index lanes = kernel.lanes;
    const Index pack = lanes * size;
    const Index length = divide_up(count - 1, lanes);
    std::byte* totals = scratch;
    std::byte* outer = carry == nullptr ? nullptr : totals + 2 * pack;
    std::byte* prefixes = totals + 3 * pack;
    const Plane turned{prefixes + (lanes + 1) * pack, pack, size};
    mover.copy_plane(turned.address, line + size, {length, lanes, 1}, {lanes, 1, length});

    // What comes before each segment is the scan of the first element and the segments' totals, done in lane 0.
    std::memcpy(totals, line, static_cast<std::size_t>(size));
    kernel.loop(turned, {totals + size, 0, size}, length, nullptr, nullptr);
    kernel.loop({totals, size, size}, {prefixes, pack, size}, lanes, nullptr, nullptr);
    mover.copy_plane(totals, prefixes, {}, {lanes, 1, lanes});

    if (outer != nullptr)
        mover.copy_plane(outer, carry, {}, {lanes, 1, 0});
    kernel.loop(turned, turned, length, totals, outer);
    kernel.loop({line, 0, size}, {line, 0, size}, 1, nullptr, outer);
    mover.copy_plane(line + size, turned.address, {lanes, length, 1}, {length, 1, lanes});
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
