#pragma once

// The only code that is compiled for each expression: a loop over contiguous elements.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/half_operation.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/kernel/formula_traits.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/product/clamped_sum.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Some rows of the result of a 3 x 3 stencil, and those of its image from the one above them to the one below.
struct BlockRows {
    static constexpr std::size_t rows = 4;

    std::array<const std::byte*, rows + 2> inputs; ///< where the window of the first element starts
    std::array<std::byte*, rows> outputs;
    std::size_t channels;
    std::size_t begin; ///< of the elements that are computed, which are at least a pack
    std::size_t end;
};

struct Kernel : Program {
    /// `ports` holds the address of each input and then of each output. `count` is a multiple of `lanes`.
    using Loop = void (*)(const Kernel& kernel, std::byte* const* ports, Index count);
    /// The same loop over some lines of at least `lanes` elements. If their length is no multiple of `lanes`, the last
    /// pack overlaps the one before. The second pack may overlap the first too, to align the stores.
    using PlaneLoop = void (*)(const Kernel& kernel, const Plane* ports, Index lines, Index width, Stores stores,
                               Lookahead* lookahead);

    Loop loop;
    Index lanes;
    PlaneLoop plane_loop = nullptr; ///< for all but stencils
    Index fetch_share = 0; ///< its part in a Lookahead, against 1 for a reduction; it follows the time that it takes
    /// If there are just three inputs, all `uint8`: a loop that reads them as the channels of the pixels at port 0.
    Loop pixel_loop = nullptr;
    /// If the outputs are known to be the channels of the same pixels: a loop that writes those at the first one's
    /// port.
    Loop merging_loop = nullptr;
    /// For a stencil that shares the work on a row between its windows.
    void (*block_loop)(const Kernel& kernel, const BlockRows& block) = nullptr;
    const ClampedSum* clamped_sum = nullptr; ///< if it is no more than that
    Index work = 0; ///< of its arithmetic on one element, as the bytes that take as long to move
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
    simd::Pixels<Lanes> pixels{fetching(this->ports[0] + 3 * this->position)};

    WEFT_INLINE static const std::byte* fetching(const std::byte* first) {
#pragma GCC unroll 3
        for (std::size_t byte = 0; byte < 3 * Lanes; byte += 64)
            prefetch_ahead(first + byte);
        return first;
    }

    template <class T>
    [[nodiscard]] WEFT_INLINE auto input(std::size_t port) const {
        return pixels.channel(port);
    }
};

/// A kernel with one output for each formula. It computes all of them for a pack before it stores any.
template <class... Formulas>
class CompiledKernel : public Kernel {
    using List = FormulaList<Formulas...>;
    static constexpr std::size_t sizes = (List::sizes | ... | sizes_v<typename Formulas::value_type>);

public:
    static constexpr std::size_t port_count = List::inputs + sizeof...(Formulas);
    /// Enough to fill a register with the narrowest type in memory, or two to hide the latency of a long polynomial.
    static constexpr std::size_t
        lane_count = simd::register_bytes >>
                     std::countr_zero((is_costly_v<Formulas> || ...) && sizes % 4 == 0 ? sizes / 2 : sizes);
    static constexpr std::size_t widest_pack_bytes = lane_count * local::bit_floor(sizes);
    static constexpr Index work_per_element = 6 * (costly_calls_v<Formulas> + ...) * Index{local::bit_floor(sizes)};

    explicit CompiledKernel(const Formulas&... formulas) : Kernel{{}, nullptr, lane_count}, formulas_{{formulas}...} {
        static_assert(std::is_trivially_copyable_v<List>);
        bytes = sizeof(CompiledKernel);
        work = work_per_element;
        if constexpr ((has_taps_v<Formulas> || ...)) {
            loop = &run<Reader>;
        } else {
            // A short formula is cheap to compile twice, and on a few elements it would notice the setup of a plane.
            if constexpr (port_count <= 4 && per_row == 0 && !(is_costly_v<Formulas> || ...))
                loop = &run<Reader>;
            else
                loop = &run_line;
            plane_loop = &run_plane;
            fetch_share = per_row == 0 ? 0 : (is_costly_v<Formulas> || ...) ? 8 : 3;
        }
        if constexpr (simd::can_widen_channels && List::inputs == 3 && List::byte_inputs == 3)
            pixel_loop = &run<PixelReader<lane_count, port_count>>;
        if constexpr (sizeof...(Formulas) == 1 && ((clamped_sum_v<Formulas>.terms != 0) && ...))
            clamped_sum = (&clamped_sum_v<Formulas>, ...);
    }

    static constexpr std::array<Index, port_count> port_sizes() {
        std::array<Index, port_count> result{};
        Index* next = result.data();
        (list_input_sizes(static_cast<const Formulas*>(nullptr), next), ...);
        ((*next++ = sizeof(typename Formulas::value_type)), ...);
        return result;
    }

private:
    using Ports = std::array<std::byte*, port_count>;
    using Reader = PackReader<lane_count, port_count>;
    static constexpr std::uint64_t per_row = (is_reduced_v<Formulas> && ...) ? 0 : reduced_inputs<Formulas...>();

    struct StoreAll {
        const Reader& reader;
        bool streams = false;

        template <class... Packs>
        WEFT_INLINE bool operator()(const Packs&... packs) const {
            std::size_t port = List::inputs;
            if constexpr (simd::can_stream && sizeof...(Packs) == 1) {
                if (streams) [[unlikely]] {
                    Reader::domain::template store<true>(reader.ports[port], packs...);
                    return true;
                }
            }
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
            evaluate_pack(formulas, reader, StoreAll{reader});
        }
    }

    static void run_line(const Kernel& kernel, std::byte* const* addresses, Index count) {
        constexpr std::array<Index, port_count> steps = port_sizes();
        std::array<Plane, port_count> planes;
        for (std::size_t port = 0; port < port_count; ++port)
            planes[port] = {addresses[port], 0, steps[port]};
        run_plane(kernel, planes.data(), count == 0 ? 0 : 1, count, Stores::plain, nullptr);
    }

    static constexpr bool is_per_row(std::size_t port) { return port < 64 && ((per_row >> port) & 1U) != 0; }

    /// `InSweep` is for passes over rows, such as a softmax: only the Reduced inputs are broadcast along the line, and
    /// the loop prefetches.
    template <bool InSweep, std::size_t... I>
    WEFT_INLINE static void run_lines(const List& given, const Plane* planes, Index lines, Index width, Stores stores,
                                      Lookahead& lookahead, std::index_sequence<I...> /*ports*/) {
        // MinGW's GCC 12 garbles the arguments that follow some empty classes, so this is not passed by value.
        const List formulas = given;
        constexpr Index pack = lane_count;
        constexpr std::array<Index, port_count> full = port_sizes();
        const std::array<Index, port_count> steps{(I >= List::inputs ? full[I]
                                                   : !InSweep        ? planes[I].step
                                                   : is_per_row(I)   ? 0
                                                                     : full[I])...};
        const bool aligns = stores != Stores::plain && width >= 8 * pack;
        for (Index line = 0; line < lines; ++line) {
            const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(planes[List::inputs].at(line, 0));
            const Index head = aligns ? static_cast<Index>((0 - start) % simd::register_bytes) / full[List::inputs] : 0;
            const NonTemporalPart non_temporal =
                stores == Stores::non_temporal && aligns
                    ? NonTemporalPart(start, width * full[List::inputs], pack * full[List::inputs])
                    : NonTemporalPart();
            // The loop runs over the head, the whole packs that follow it, with non-temporal stores or without, and the
            // tail.
            for (Index position = 0, packs = head == 0 ? width / pack : 1;;) {
                Ports ports{(planes[I].address + line * planes[I].pitch + position * steps[I])...};
                const bool is_head = head != 0 && position == 0;
                const bool streams = non_temporal.cut_run(ports[List::inputs], pack * full[List::inputs], packs);
                position += packs * pack;
                do {
                    if constexpr (InSweep)
                        lookahead.advance<lane_count, Lookahead::map_lanes>();
                    Reader reader{ports, 0};
                    evaluate_pack(formulas, reader, StoreAll{reader, streams});
                    (move_on(ports[I], pack * steps[I]), ...);
                } while (--packs > 0);
                if (position == width)
                    break;
                position = is_head ? head : position < width - pack ? position : width - pack;
                packs = (width - position) / pack;
            }
        }
    }

    /// GCC would otherwise keep a base and an index for each port, and run out of registers.
    WEFT_INLINE static void move_on(std::byte*& port, Index bytes) {
        port += bytes;
        __asm__("" : "+r"(port));
    }

    template <std::size_t... I>
    [[gnu::flatten, gnu::noinline]] static bool run_in_sweep(const List& formulas, const Plane* planes, Index lines,
                                                             Index width, Stores stores, Lookahead& lookahead,
                                                             std::index_sequence<I...> ports) {
        if (((is_per_row(I) != (planes[I].step == 0)) || ...))
            return false;
        Lookahead ahead = lookahead;
        run_lines<true>(formulas, planes, lines, width, stores, ahead, ports);
        lookahead = ahead;
        return true;
    }

    [[gnu::flatten, gnu::noinline]] static void run_plane(const Kernel& kernel, const Plane* planes, Index lines,
                                                          Index width, Stores stores, Lookahead* lookahead) {
        const List& formulas = static_cast<const CompiledKernel&>(kernel).formulas_;
        constexpr std::make_index_sequence<port_count> ports;
        if constexpr (per_row != 0) {
            if (lookahead != nullptr && run_in_sweep(formulas, planes, lines, width, stores, *lookahead, ports))
                return;
        }
        Lookahead none;
        run_lines<false>(formulas, planes, lines, width, stores, none, ports);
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
    // A copy does not work in packs, so it never writes an element twice.
    constexpr Kernel::PlaneLoop lines = [](const Kernel&, const Plane* ports, Index count, Index width, Stores,
                                           Lookahead*) {
        for (Index line = 0; line < count; ++line)
            std::memmove(ports[1].at(line, 0), ports[0].at(line, 0), static_cast<std::size_t>(width * ports[1].step));
    };
    constexpr Kernel copy{{}, loop, 1, lines};
    static constexpr std::array<Copy, 5> kernels{{{copy, 1}, {copy, 2}, {copy, 4}, {copy, 8}, {copy, 16}}};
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
} // namespace WEFT_ABI
} // namespace weft::detail
