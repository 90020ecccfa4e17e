#pragma once

// The Euclidean distance transform on the CPU. The target first holds each pixel's distance along its column, as
// `int32`. Each row then finds the least `dx^2 + dy^2`: by trying every dx in all lanes while the distances are short,
// and otherwise as the lower envelope of parabolas. Both are exact.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/backend.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <std::same_as<Cpu> B>
struct DistanceTransform<B> {
    [[nodiscard]] static const char* method() { return "down the columns, and then along the rows"; }

    static void run(std::span<const Source> inputs, const Source& target) {
        const Index height = target.shape()[0];
        const Index width = target.shape()[1];
        Int* const cells = reinterpret_cast<Int*>(target.host_address());
        const Index strips = divide_up(width, 64);
        const int column_threads = threads_for(height * width, 12, strips);
        parallel_for(column_threads, column_threads, [&](Index task, int /*slot*/) {
            const Interval part = share_of(strips, task, column_threads);
            sweep_columns(inputs[0].host_address(), cells, height, width,
                          {64 * part.begin, local::min(64 * part.end, width)});
        });
        const int threads = threads_for(height * width, 32, height);
        const Index room = round_up(2 * (width + farthest + lanes), 16);
        const HostBuffer scratch(static_cast<std::size_t>(threads * room) * sizeof(Int));
        const Index tasks = local::min<Index>(height, 8 * threads);
        parallel_for(tasks, threads, [&](Index task, int slot) {
            Int* const own = reinterpret_cast<Int*>(scratch.data()) + slot * room;
            const Interval rows = share_of(height, task, tasks);
            for (Index row = rows.begin; row < rows.end; ++row) {
                Int* const line = cells + row * width;
                if (!search_row(line, width, own))
                    envelop_row(line, width, own);
            }
        });
    }

private:
    /// These depend on `B`, so that only the files that use the transform compile it.
    using Int = std::conditional_t<std::same_as<B, Cpu>, std::int32_t, B>;
    using Ints = simd::Vector<Int>;

    static constexpr Index lanes = simd::register_bytes / sizeof(Int);
    /// A column distance of at least this means that the column has no 0.
    static constexpr Int none = 1 << 24;
    /// The search gives up beyond this distance, or where it takes more steps for each pixel than the envelope would.
    static constexpr Int farthest = 1024;
    static constexpr Index steps_per_pixel = 8;

    WEFT_INLINE static Ints load(const Int* from) { return simd::load<Ints>(reinterpret_cast<const std::byte*>(from)); }
    WEFT_INLINE static void store(Int* to, Ints values) { simd::store(reinterpret_cast<std::byte*>(to), values); }
    WEFT_INLINE static Ints least(Ints a, Ints b) { return simd::apply<Op::minimum>(a, b); }

    static void sweep_columns(const std::byte* mask, Int* cells, Index height, Index width, Interval columns) {
        const Index whole = columns.begin + columns.size() / lanes * lanes;
        for (Index x = columns.begin; x < columns.end; ++x)
            cells[x] = mask[x] != std::byte{0} ? none : 0;
        for (Index start = width; start < height * width; start += width) {
            for (Index at = start + columns.begin; at < start + whole; at += lanes)
                store(cells + at, (load(cells + at - width) + 1) & (simd::load_as<Int, std::uint8_t>(mask + at) != 0));
            for (Index at = start + whole; at < start + columns.end; ++at)
                cells[at] = mask[at] != std::byte{0} ? cells[at - width] + 1 : 0;
        }
        for (Index start = (height - 2) * width; start >= 0; start -= width) {
            for (Index at = start + columns.begin; at < start + whole; at += lanes)
                store(cells + at, least(load(cells + at), load(cells + at + width) + 1));
            for (Index at = start + whole; at < start + columns.end; ++at)
                cells[at] = local::min(cells[at], cells[at + width] + 1);
        }
    }

    /// Returns false, and leaves the line as it was, if it gives up.
    static bool search_row(Int* line, Index width, Int* scratch) {
        constexpr Int beyond = 2 * farthest;
        const Index whole = round_up(width, lanes);
        Int* const squares = scratch + farthest;
        Int* const found = squares + whole + farthest;
        std::memcpy(squares, line, static_cast<std::size_t>(width) * sizeof(Int));
        for (Index x = 0; x < farthest; x += lanes) {
            store(scratch + x, simd::splat(beyond * beyond));
            store(squares + whole + x, simd::splat(beyond * beyond));
        }
        // A lane beyond the line is no nearer to a 0 than the last pixel, so it changes no result.
        for (Index x = width; x < whole; ++x)
            squares[x] = line[width - 1];
        for (Index x = 0; x < whole; x += lanes) {
            const Ints dy = least(load(squares + x), simd::splat(beyond));
            store(squares + x, dy * dy);
        }
        Index steps = 0;
        for (Index x = 0; x < whole; x += lanes) {
            Ints best = load(squares + x);
            for (Int dx = 1; simd::any_set(best > dx * dx); dx += 4, steps += 4) {
                if (dx > farthest || steps > steps_per_pixel * width)
                    return false;
                const auto at = [&](Int step) {
                    return least(load(squares + x - step), load(squares + x + step)) + step * step;
                };
                best = least(best, least(least(at(dx), at(dx + 1)), least(at(dx + 2), at(dx + 3))));
            }
            store(found + x,
                  simd::bits_as<Int>(simd::apply<Op::sqrt>(__builtin_convertvector(best, simd::Vector<float>))));
        }
        std::memcpy(line, found, static_cast<std::size_t>(width) * sizeof(Int));
        return true;
    }

    /// The parabolas of the envelope are the lower convex hull of the points `(x, x^2 + dy^2)`.
    static void envelop_row(Int* line, Index width, Int* scratch) {
        Int* const columns = scratch;
        Int* const heights = scratch + width;
        const auto squared = [&](Index vertex, Index x) {
            return (x - columns[vertex]) * (x - columns[vertex]) + Index{heights[vertex]} * heights[vertex];
        };
        Index count = 0;
        for (Index x = 0; x < width; ++x) {
            if (line[x] >= none)
                continue;
            const Index lifted = x * x + Index{line[x]} * line[x];
            for (; count >= 2; --count) {
                const Index last = squared(count - 1, 0);
                if ((last - squared(count - 2, 0)) * (x - columns[count - 1]) <
                    (lifted - last) * (columns[count - 1] - columns[count - 2]))
                    break;
            }
            columns[count] = static_cast<Int>(x);
            heights[count++] = line[x];
        }
        for (Index x = 0, vertex = 0; x < width; ++x) {
            while (vertex + 1 < count && squared(vertex + 1, x) <= squared(vertex, x))
                ++vertex;
            constexpr Int infinity = 0x7f800000;
            line[x] = count == 0 ? infinity : local::bit_cast<Int>(local::sqrt(static_cast<float>(squared(vertex, x))));
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
