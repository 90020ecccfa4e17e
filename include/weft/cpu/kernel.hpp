#pragma once

// The only code that is compiled for each expression: a loop over contiguous elements.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/formula.hpp>
#include <weft/expr/node.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

struct Kernel : Program {
    /// `ports` holds the address of each input and then of each output. `count` is a multiple of `lanes`.
    using Loop = void (*)(const Kernel& kernel, std::byte* const* ports, Index count);

    Loop loop;
    Index lanes;
    /// If there are just three inputs, all `uint8`: a loop that reads them as the channels of the pixels at port 0.
    Loop pixel_loop = nullptr;
};

template <std::size_t Lanes, std::size_t Ports>
struct PackReader {
    using domain = simd::PackDomain<Lanes>;

    const std::array<std::byte*, Ports>& ports;
    std::size_t position;

    template <class T>
    [[nodiscard]] WEFT_INLINE auto input(std::size_t port) const {
        return domain::template load<T>(ports[port] + position * sizeof(T));
    }

    static constexpr int next_slot() { return -1; }
};

template <std::size_t Lanes, std::size_t Ports>
struct PixelReader : PackReader<Lanes, Ports> {
    simd::Pixels<Lanes> pixels{this->ports[0] + 3 * this->position};

    template <class T>
    [[nodiscard]] WEFT_INLINE auto input(std::size_t port) const {
        return pixels.channel(port);
    }
};

/// A kernel with one output for each formula. It computes all of them for a pack before it stores any.
template <class... Formulas>
class CompiledKernel : public Kernel {
    using List = FormulaList<Formulas...>;
    static constexpr std::size_t sizes = (List::sizes | ... | sizeof(typename Formulas::value_type));

public:
    static constexpr std::size_t port_count = List::inputs + sizeof...(Formulas);
    /// Enough to fill a register with the narrowest type in memory.
    static constexpr std::size_t lane_count = simd::register_bytes >> std::countr_zero(sizes);
    static constexpr std::size_t widest_pack_bytes = lane_count * std::bit_floor(sizes);

    explicit CompiledKernel(const Formulas&... formulas)
        : Kernel{{}, &run<Reader>, lane_count}, formulas_{{formulas}...} {
        if constexpr (simd::can_widen_channels && List::inputs == 3 && List::byte_inputs == 3)
            pixel_loop = &run<PixelReader<lane_count, port_count>>;
    }

private:
    using Ports = std::array<std::byte*, port_count>;
    using Reader = PackReader<lane_count, port_count>;

    struct StoreAll {
        const Reader& reader;

        template <class... Packs>
        WEFT_INLINE bool operator()(const Packs&... packs) const {
            std::size_t port = List::inputs;
            (Reader::domain::store(reader.ports[port++] + reader.position * sizeof(typename Packs::value_type), packs),
             ...);
            return true;
        }
    };

    template <std::size_t... I>
    WEFT_INLINE static Ports copy_ports(std::byte* const* addresses, std::index_sequence<I...> /*ports*/) {
        return {addresses[I]...};
    }

    template <class InputReader>
    [[gnu::flatten, gnu::noinline]] static void run(const Kernel& kernel, std::byte* const* addresses, Index count) {
        // Local copies cannot be changed by the stores, so they stay in registers.
        const List formulas = static_cast<const CompiledKernel&>(kernel).formulas_;
        const Ports ports = copy_ports(addresses, std::make_index_sequence<port_count>());
        for (std::size_t position = 0; position < static_cast<std::size_t>(count); position += lane_count) {
            InputReader reader{Reader{ports, position}};
            formulas.template apply<0>(reader, StoreAll{reader});
        }
    }

    List formulas_;
};

/// The kernel of a step that has no program.
inline const Kernel& copy_kernel(std::size_t size) {
    struct Copy : Kernel {
        std::size_t size;
    };
    constexpr Kernel::Loop loop = [](const Kernel& kernel, std::byte* const* ports, Index count) {
        std::memmove(ports[1], ports[0], static_cast<std::size_t>(count) * static_cast<const Copy&>(kernel).size);
    };
    static constexpr std::array<Copy, 4> kernels{
        {{{{}, loop, 1}, 1}, {{{}, loop, 1}, 2}, {{{}, loop, 1}, 4}, {{{}, loop, 1}, 8}}};
    return kernels[static_cast<std::size_t>(std::countr_zero(size))];
}

inline const Kernel& kernel_of(const Step& step) {
    return step.program == nullptr ? copy_kernel(size_of(step.inputs[0].type))
                                   : static_cast<const Kernel&>(*step.program);
}

struct PortType {
    Index size = 0;     ///< of an element
    bool exact = false; ///< not followed by room for a whole pack
    bool output = false;
};

/// Runs the last, partial pack of a line through the same vector code. `moved` has room for an address for each port,
/// and `spare` for a pack for each exact one.
WEFT_PLANNING inline void run_tail(const Kernel& kernel, Kernel::Loop loop, std::byte* const* ports,
                                   const PortType* types, std::size_t count, Interval tail, std::byte** moved,
                                   std::byte* spare) {
    for (std::size_t port = 0; port < count; ++port) {
        const PortType type = types[port];
        moved[port] = ports[port] + tail.begin * type.size;
        if (!type.exact)
            continue;
        if (!type.output) {
            std::memset(spare, 0, static_cast<std::size_t>(kernel.lanes * type.size));
            std::memcpy(spare, moved[port], static_cast<std::size_t>(tail.size() * type.size));
        }
        moved[port] = spare;
        spare += kernel.lanes * type.size;
    }
    loop(kernel, moved, kernel.lanes);
    for (std::size_t port = 0; port < count; ++port) {
        if (types[port].exact && types[port].output)
            std::memcpy(ports[port] + tail.begin * types[port].size, moved[port],
                        static_cast<std::size_t>(tail.size() * types[port].size));
    }
}

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
