#include "limits.hpp"

#include <weft/weft.hpp>

#include <xsimd/xsimd.hpp>

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <thread>
#include <vector>

namespace bench {
namespace {

using Batch = xsimd::batch<float>;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t lanes = Batch::size;
constexpr std::int64_t block = 64; // floats
constexpr std::int64_t most_streams = 4;

/// The seconds of the fastest of some rounds, in each of which all threads call `work(thread)` together.
template <class Function>
double fastest(int threads, const Function& work) {
    double best = std::numeric_limits<double>::infinity();
    Clock::time_point start = Clock::now();
    int round = 0;
    std::barrier finished(threads, [&]() noexcept {
        const Clock::time_point now = Clock::now();
        if (round++ > 0)
            best = std::min(best, std::chrono::duration<double>(now - start).count());
        start = now;
    });
    const auto rounds = [&](int thread) {
        for (int i = 0; i < 8; ++i) {
            work(thread);
            finished.arrive_and_wait();
        }
    };
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread)
        others.emplace_back(rounds, thread);
    rounds(0);
    others.clear();
    return best;
}

/// Reads `reads` floats and writes `writes`, in step, each as `streams` sequences.
void sweep(const float* from, std::int64_t reads, float* to, std::int64_t writes, std::int64_t streams) {
    reads /= streams;
    writes /= streams;
    Batch seen(0.0F);
    for (std::int64_t read = 0, written = 0; read < reads || written < writes;) {
        if (read < reads && read * writes <= written * reads) {
            for (std::int64_t stream = 0; stream < streams; ++stream) {
                Batch bits(0.0F);
                for (std::int64_t i = 0; i < block; i += lanes)
                    bits = bits | Batch::load_aligned(from + stream * reads + read + i);
                seen = seen | bits;
            }
            read += block;
        } else {
            for (std::int64_t stream = 0; stream < streams; ++stream) {
                for (std::int64_t i = 0; i < block; i += lanes)
                    seen.store_aligned(to + stream * writes + written + i);
            }
            written += block;
        }
    }
    const Batch result = seen;
    benchmark::DoNotOptimize(result);
}

double bandwidth(int threads, const Work& work) {
    const auto floats_each = [&](std::int64_t bytes) {
        return (bytes / threads / (4 * block * most_streams) + 1) * block * most_streams;
    };
    const std::int64_t reads = floats_each(work.read);
    const std::int64_t writes = floats_each(work.written);
    const weft::Tensor<float> from = weft::ones<float>({threads, reads});
    weft::Tensor<float> to = weft::ones<float>({threads, writes});
    float* const out = to.data();
    const std::int64_t repeats = (std::int64_t{1} << 24U) / (reads + writes) + 1;

    // How many sequences the prefetchers serve best depends on the processor and on the level of cache.
    double best = std::numeric_limits<double>::infinity();
    for (std::int64_t streams = 1; streams <= most_streams; streams *= 2) {
        best = std::min(best, fastest(threads, [&](int thread) {
                            for (std::int64_t i = 0; i < repeats; ++i)
                                sweep(from.data() + thread * reads, reads, out + thread * writes, writes, streams);
                        }));
    }
    return static_cast<double>(4 * (reads + writes) * threads * repeats) / best;
}

double peak(int threads) {
    // Enough independent sums to hide the latency, and few enough for sixteen registers.
    constexpr std::size_t chains = 14;
    constexpr int steps = 1 << 20;
    const double seconds = fastest(threads, [](int) {
        // GCC loses a float that goes through DoNotOptimize, and a denormal in its place is far slower on Intel.
        const volatile float hidden = 0.5F;
        const float seed = hidden;
        const Batch factor(seed);
        std::array<Batch, chains> sums{};
        for (std::size_t i = 0; i < chains; ++i)
            sums[i] = Batch(seed + static_cast<float>(i));
        for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 16
            for (Batch& sum : sums)
                sum = xsimd::fma(sum, factor, factor);
        }
        Batch total(0.0F);
        for (const Batch& sum : sums)
            total += sum;
        benchmark::DoNotOptimize(total);
    });
    return 2.0 * chains * lanes * steps * threads / seconds;
}

} // namespace

void report_limits(benchmark::State& state, int threads, const Work& work) {
    if (work.read + work.written > 0) {
        state.counters["bytes"] = static_cast<double>(work.read + work.written);
        state.counters["bandwidth"] = bandwidth(threads, work);
    }
    if (work.operations > 0) {
        state.counters["operations"] = work.operations;
        state.counters["peak"] = peak(threads);
    }
}

int all_cores() {
    return std::max(2, static_cast<int>(std::thread::hardware_concurrency()));
}

} // namespace bench
