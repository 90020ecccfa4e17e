#pragma once

// A lone search through contiguous elements, which runs without a plan. It may end within its first few elements, long
// before a plan would be ready.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/fold.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/pass.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Returns false, and writes nothing, unless the node is such a search. Of one that threads should share, it tries only
/// the start.
[[gnu::noinline]] inline bool search_contiguous(const AxisNode& node, std::span<const HostInput> inputs,
                                                std::byte* result) {
    constexpr Index first_line = 2048; // elements
    constexpr Index longest_line = 16384;
    constexpr Index pack_bytes = simd::widest_register_bytes * sizeof(Index);
    std::array<Plane, 4> ports;
    const FoldKernel& kernel = *static_cast<const FoldKernel*>(node.program);
    const Index count = element_count(node.frame.domain);
    if (kernel.search == nullptr || count < kernel.search_lanes || element_count(node.shape) != 1 ||
        inputs.size() > ports.size())
        return false;

    // The two parts of the state, and a pack that stands in for the positions and then takes the result.
    std::array<std::byte, 3 * pack_bytes> room{};
    const States states{room.data(), pack_bytes};
    std::byte* const spare = room.data() + 2 * pack_bytes;
    Index first_position = 0;
    Index bytes = 0;
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        const Source& input = *inputs[port].source;
        const bool is_position = kernel.part_sizes.size() == 2 && port + 1 == inputs.size();
        if (input.layout.dense_size() != count || input.is_index() != is_position)
            return false;
        first_position = is_position ? input.layout.offset() : 0;
        ports[port] =
            is_position ? Plane{spare, 0, 0} : Plane{input.host_address(), 0, static_cast<Index>(size_of(input.type))};
        bytes += ports[port].step;
    }

    for (Index done = 0, line = first_line; done < count; line = local::min(4 * line, longest_line)) {
        if (done == first_line && threads_for(count, bytes, count / longest_line) > 1)
            return false;
        const Index width = count - done < line + kernel.search_lanes ? count - done : line;
        if (kernel.search(kernel, ports.data(),
                          {0, width, first_position + done, states.address(0, 0), states.address(1, 0), done == 0}))
            break;
        done += width;
        for (std::size_t port = 0; port < inputs.size(); ++port)
            ports[port].address += width * ports[port].step;
    }
    kernel.finish(kernel, spare, states, 1, false);
    std::memcpy(result, spare, size_of(node.type));
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
