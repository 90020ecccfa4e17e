#pragma once

// On a device a tap loop has a pass of its own, and reads its taps from a table in device memory.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/runtime/launch.hpp>
#include <weft/opencl/stencil/tap_source.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Puts words in device memory by way of kernel arguments. A copy from the host would have to wait for the queue.
WEFT_PLANNING inline Source send_words(const char* operation, const List<std::uint64_t>& words) {
    constexpr std::size_t batch = 32;
    // Never destroyed, since its address is the kernel's key.
    static const std::string* const source = [] {
        std::string parameters;
        std::string body;
        for (std::size_t i = 0; i < batch; ++i) {
            parameters += text(", ulong w", i);
            body += text("    to[first + ", i, "] = w", i, ";\n");
        }
        return new std::string(text("kernel void ", driver::kernel_name, "(global ulong* to, ulong first", parameters,
                                    ") {\n", body, "}\n"));
    }();
    Source table = allocate<OpenCL>(operation, DType::u64, {(words.size() / batch + 1) * batch});
    for (std::size_t first = 0; first < words.size(); first += batch) {
        Launch launch("", {source->c_str()});
        launch.buffer(table).number(std::uint64_t{first});
        for (std::size_t i = first; i < first + batch; ++i)
            launch.number(i < words.size() ? words[i] : 0);
        launch.run(1, 1);
    }
    return table;
}

WEFT_PLANNING inline void TapRoutine::run(std::span<const Source> inputs, const Source& target) const {
    driver::Context& context = driver::Context::current();
    const Source& input = inputs[0];
    const Shape& shape = step.shape;
    const Shape& strides = input.layout.strides();
    const bool has_channels = shape.size() == 3;
    const bool shrinks = step.border.mode == BorderMode::valid;
    const Index channels = has_channels ? shape[2] : 1;
    const Index items = divide_up(shape[0], Index{TapSpec::rows_per_item}) * shape[1] * channels;
    const Index reach =
        std::max({footprint(input.layout).end, footprint(target.layout).end, element_count(input.shape())});
    const Source taps = send_words(step.name, table);

    TapSpec spec;
    spec.wide_indices = reach > narrow_index_limit ? 1 : 0;
    Arguments arguments(spec);
    const std::array<Index, TapSpec::indices.size()> indices{items,
                                                             shape[0],
                                                             shape[1],
                                                             channels,
                                                             input.shape()[0],
                                                             input.shape()[1],
                                                             list.rows,
                                                             list.columns,
                                                             shrinks ? 0 : step.radii[0],
                                                             shrinks ? 0 : step.radii[1],
                                                             strides[0],
                                                             strides[1],
                                                             has_channels ? strides[2] : 0,
                                                             static_cast<Index>(step.border.mode),
                                                             static_cast<Index>(list.taps.size()),
                                                             list.limit};
    for (const Index index : indices)
        arguments.add_index(index);
    arguments.add_trace(&rule);
    spec.frame = {.input = arguments.add_buffer(input, false),
                  .input_offset = arguments.add_index(input.layout.offset()),
                  .target = arguments.add_buffer(target, true),
                  .target_offset = arguments.add_index(target.layout.offset()),
                  .table = arguments.add_buffer(taps, false),
                  .border_value = arguments.add_scalar(input.type, border_element(step.name, step.border, input.type)),
                  .identity = arguments.add_scalar(sum_type, identity),
                  .first_scalar = arguments.add_trace(&finish),
                  .pixel_type = static_cast<Field>(input.type),
                  .sum_type = static_cast<Field>(sum_type),
                  .factor_type = static_cast<Field>(factor_type),
                  .searches = searches ? 1 : 0,
                  .unrolled = context.device().description.is_gpu ? 1 : 0};
    const driver::Context::Kernel kernel = arguments.kernel(spec.key(), [&] { return TapSource(spec).source(); });
    context.launch(kernel, arguments.values(), static_cast<std::size_t>(items),
                   local::min<std::size_t>(kernel->group_limit, 128));
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
