#pragma once

// Summed-area tables: running sums of integers along both axes of an image, in one pass. Two scans would transpose
// every row twice, and pass the sums through memory in between.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/cpu/simd/widening.hpp>
#include <weft/expr/backend.hpp>

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A routine from an image of `T`, whose rows are contiguous, to sums of an unsigned type.
template <class T, class Sum>
class SummedArea {
public:
    /// Each thread takes a strip, and starts from the column sums of those above it.
    static void run(std::span<const Source> inputs, const Source& target) {
        const Index height = target.shape()[0];
        const Index count = target.layout.dense_size() / height;
        const Index channels = count / target.shape()[1];
        const auto row = [&](Index y) {
            return inputs[0].host_address() + y * inputs[0].layout.strides()[0] * Index{sizeof(T)};
        };
        const int threads = threads_for(height * count, sizeof(T) + size, height / 16);
        const Index pitch = round_up(count * size, 128);
        const HostBuffer scratch(static_cast<std::size_t>((threads + 1) * pitch));
        std::memset(scratch.data(), 0, static_cast<std::size_t>((threads + 1) * pitch));
        const auto start = [&](Index strip) { return scratch.data() + strip * pitch; };
        parallel_for(threads - 1, threads - 1, [&](Index strip, int /*slot*/) {
            const Interval rows = share_of(height, strip, threads);
            for (Index y = rows.begin; y < rows.end; ++y)
                add_row<T>(start(strip + 1), row(y), count);
        });
        for (Index strip = 2; strip < threads; ++strip)
            add_row<Sum>(start(strip), start(strip - 1), count);
        parallel_for(threads, threads, [&](Index strip, int /*slot*/) {
            const Interval rows = share_of(height, strip, threads);
            const std::byte* above = start(strip);
            if (strip > 0)
                scan_rest<Sum>(start(strip), start(threads), above, 0, count, channels);
            for (Index y = rows.begin; y < rows.end; ++y) {
                std::byte* to = target.host_address() + y * count * size;
                const Index done = channels == 1   ? scan_packs<1>(to, above, row(y), count)
                                   : channels == 2 ? scan_packs<2>(to, above, row(y), count)
                                   : channels == 3 ? scan_packs<3>(to, above, row(y), count)
                                   : channels == 4 ? scan_packs<4>(to, above, row(y), count)
                                                   : 0;
                scan_rest<T>(to, above, row(y), done, count, channels);
                above = to;
            }
        });
    }

    [[nodiscard]] static const char* method() { return "running sums along both axes"; }

private:
    using V = simd::Vector<Sum>;
    static constexpr Index size = sizeof(Sum);
    static constexpr std::size_t lanes = simd::lane_count<V>;

    template <class From>
    WEFT_INLINE static Sum element(const std::byte* row, Index i) {
        return static_cast<Sum>(simd::load<From>(row + i * Index{sizeof(From)}));
    }

    template <class From>
    [[gnu::noinline]] static void add_row(std::byte* sums, const std::byte* row, Index count) {
        Index i = 0;
        for (; i + Index{lanes} <= count; i += Index{lanes})
            simd::store(sums + i * size,
                        simd::load<V>(sums + i * size) + simd::load_as<Sum, From>(row + i * Index{sizeof(From)}));
        for (; i < count; ++i)
            simd::store(sums + i * size, static_cast<Sum>(element<Sum>(sums, i) + element<From>(row, i)));
    }

    /// Adds to each lane all those that are a multiple of `Distance` before it.
    template <std::size_t Distance, std::size_t... I>
    WEFT_INLINE static V scan_lanes(V v, std::index_sequence<I...> all) {
        if constexpr (Distance >= lanes)
            return v;
        else
            return scan_lanes<2 * Distance>(v + simd::shift_lanes_up<Distance>(v, all), all);
    }

    /// For each lane of the next pack, the last lane of this one that has the same channel.
    template <std::size_t Channels, std::size_t... I>
    WEFT_INLINE static V carried(V v, std::index_sequence<I...> /*lanes*/) {
        return __builtin_shufflevector(v, v, (lanes - Channels + I % Channels)...);
    }

    /// The running sums of a row plus those above, as far as whole packs go. Returns how many it wrote.
    template <std::size_t Channels>
    [[gnu::noinline]] static Index scan_packs(std::byte* to, const std::byte* above, const std::byte* row,
                                              Index count) {
        Index i = 0;
        if constexpr (Channels <= lanes) {
            constexpr simd::lane_indices<V> all;
            for (V carry{}; i + Index{lanes} <= count; i += Index{lanes}) {
                const V own = scan_lanes<Channels>(simd::load_as<Sum, T>(row + i * Index{sizeof(T)}), all);
                prefetch_ahead(to + i * size);
                simd::store(to + i * size, own + carry + simd::load<V>(above + i * size));
                // Where the channels keep their lanes, the next pack waits for one addition and no shuffle.
                carry =
                    lanes % Channels == 0 ? carry + carried<Channels>(own, all) : carried<Channels>(own + carry, all);
            }
        }
        return i;
    }

    /// Writes the running sums of a row from `first` on, one channel at a time.
    template <class From>
    static void scan_rest(std::byte* to, const std::byte* above, const std::byte* row, Index first, Index count,
                          Index channels) {
        for (Index lead = first; lead < first + channels && lead < count; ++lead) {
            Sum sum = 0;
            if (lead >= channels)
                sum = static_cast<Sum>(element<Sum>(to, lead - channels) - element<Sum>(above, lead - channels));
            for (Index i = lead; i < count; i += channels) {
                sum = static_cast<Sum>(sum + element<From>(row, i));
                simd::store(to + i * size, static_cast<Sum>(sum + element<Sum>(above, i)));
            }
        }
    }
};

} // namespace cpu

template <Integer T, Integer Sum>
struct SummedAreas<Cpu, T, Sum> : cpu::SummedArea<T, unsigned_t<sizeof(Sum)>> {};

} // namespace WEFT_ABI
} // namespace weft::detail
