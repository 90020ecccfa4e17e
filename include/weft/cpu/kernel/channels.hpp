#pragma once

// The kernel of a node with channels. It interleaves its results as it stores them, so the arithmetic hides the latency
// of the stores, which a separate pass over whole buffers cannot.

#include <weft/core/config.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/expr/image/channels.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T, class... Formulas>
class ChannelKernel : public CompiledKernel<Formulas...> {
    using Base = CompiledKernel<Formulas...>;
    using List = FormulaList<Formulas...>;
    static constexpr std::size_t channels = sizeof...(Formulas);
    static constexpr std::size_t pack_bytes = Base::lane_count * sizeof(T);

public:
    explicit ChannelKernel(const Formulas&... formulas) : Base(formulas...), formulas_{{formulas}...} {
        if constexpr (channels >= 2 && channels <= 4 && pack_bytes % simd::split_bytes == 0)
            this->merging_loop = &run;
    }

private:
    using Reader = PackReader<Base::lane_count, List::inputs>;

    struct StorePixels {
        std::byte* to;

        template <class... Packs>
        WEFT_INLINE bool operator()(const Packs&... packs) const {
            store(std::make_index_sequence<channels>(), packs...);
            return true;
        }

        template <std::size_t... C, class... Packs>
        WEFT_INLINE void store(std::index_sequence<C...> all, const Packs&... packs) const {
            // The optimiser keeps these in registers.
            std::array<std::array<std::byte, pack_bytes>, channels> planes;
#pragma GCC unroll 4
            for (std::size_t at = 0; at < pack_bytes * channels; at += 64)
                prefetch_ahead(to + at);
            (Reader::domain::store(planes[C].data(), packs), ...);
#pragma GCC unroll 8
            for (std::size_t at = 0; at < pack_bytes; at += simd::split_bytes)
                simd::merge_block<sizeof(T)>(to + at * channels, {planes[C].data()...}, at, all);
        }
    };

    [[gnu::flatten, gnu::noinline]] static void run(const Kernel& kernel, std::byte* const* addresses, Index count) {
        const List formulas = static_cast<const ChannelKernel&>(kernel).formulas_;
        std::array<std::byte*, List::inputs> ports;
#pragma GCC unroll 16
        for (std::size_t port = 0; port < List::inputs; ++port)
            ports[port] = addresses[port];
        std::byte* const target = addresses[List::inputs];
        for (std::size_t position = 0; position < static_cast<std::size_t>(count); position += Base::lane_count) {
            Reader reader{ports, position};
            formulas.template apply<0>(reader, StorePixels{target + position * channels * sizeof(T)});
        }
    }

    List formulas_;
};

} // namespace cpu

template <class T, class... Formulas>
struct ChannelProgram<Cpu, T, Formulas...> {
    using type = cpu::ChannelKernel<T, Formulas...>;
};

} // namespace WEFT_ABI
} // namespace weft::detail
