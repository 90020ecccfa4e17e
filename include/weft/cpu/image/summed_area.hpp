#pragma once

// Summed-area tables: running sums along both axes of an image, in one pass. Two scans would transpose
// every row twice, and pass the sums through memory in between.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/image/running_sums.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/backend.hpp>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>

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
                Sums::template add<T>(start(strip + 1), start(strip + 1), row(y), count);
        });
        for (Index strip = 2; strip < threads; ++strip)
            Sums::template add<Sum>(start(strip), start(strip), start(strip - 1), count);
        parallel_for(threads, threads, [&](Index strip, int /*slot*/) {
            const Interval rows = share_of(height, strip, threads);
            const std::byte* above = start(strip);
            if (strip > 0)
                Sums::template scan<Sum>(start(strip), start(threads), above, count, channels);
            for (Index y = rows.begin; y < rows.end; ++y) {
                std::byte* to = target.host_address() + y * count * size;
                Sums::template scan<T>(to, above, row(y), count, channels);
                above = to;
            }
        });
    }

    [[nodiscard]] static const char* method() { return "running sums along both axes"; }

private:
    using Sums = RunningSums<Sum>;
    static constexpr Index size = sizeof(Sum);
};

/// The same for floats, on one thread, since strips would make the roundings depend on their number. The rows are added
/// in blocks, which keeps the error of a tall image small.
template <class T, class Sum>
struct FloatSummedArea {
    static void run(std::span<const Source> inputs, const Source& target) {
        using Sums = RunningSums<Sum>;
        constexpr Index block_rows = 64;
        const Index height = target.shape()[0];
        const Index count = target.layout.dense_size() / height;
        const Index pitch = count * Index{sizeof(Sum)};
        const HostBuffer block(static_cast<std::size_t>(pitch));
        for (Index y = 0; y < height; ++y) {
            if (y % block_rows == 0)
                std::memset(block.data(), 0, static_cast<std::size_t>(pitch));
            std::byte* const to = target.host_address() + y * pitch;
            Sums::template scan<T>(block.data(), block.data(),
                                   inputs[0].host_address() + y * inputs[0].layout.strides()[0] * Index{sizeof(T)},
                                   count, count / target.shape()[1], to);
            if (y < block_rows)
                std::memcpy(to, block.data(), static_cast<std::size_t>(pitch));
            else
                Sums::template add<Sum>(to, to - (y % block_rows + 1) * pitch, block.data(), count);
        }
    }

    [[nodiscard]] static const char* method() { return "running sums along both axes"; }
};

} // namespace cpu

template <Integer T, Integer Sum>
struct SummedAreas<Cpu, T, Sum> : cpu::SummedArea<T, unsigned_t<sizeof(Sum)>> {};

template <std::floating_point T, std::floating_point Sum>
struct SummedAreas<Cpu, T, Sum> : cpu::FloatSummedArea<T, Sum> {};

} // namespace WEFT_ABI
} // namespace weft::detail
