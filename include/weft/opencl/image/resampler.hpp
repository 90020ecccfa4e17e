#pragma once

// Separable resampling. A work-item sums all the taps of one element: the cache serves those that neighbours share.

#include <weft/core/config.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/image_kernel.hpp>
#include <weft/opencl/runtime/clhpp.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The taps of the rows and then of the columns, as pairs of `int`. It does not wait for the queue: the driver frees
/// the host's copy once it has read it.
WEFT_PLANNING inline Source upload_taps(const ResamplingTables& tables) {
    using Taps = std::vector<AxisTap>;
    std::unique_ptr<Taps> taps = std::make_unique<Taps>(tables.rows.taps.begin(), tables.rows.taps.end());
    taps->insert(taps->end(), tables.columns.taps.begin(), tables.columns.taps.end());
    Source device = allocate<OpenCL>("resample", DType::i32, {taps->size(), 2});
    driver::Context& context = context_of(device.storage());
    const weft_clhpp::Buffer buffer(static_cast<cl_mem>(device.storage().handle), true);
    weft_clhpp::Event event;
    context.enqueue("a copy", [&] {
        return context.queue().enqueueWriteBuffer(buffer, CL_FALSE, 0, taps->size() * sizeof(AxisTap), taps->data(),
                                                  nullptr, &event);
    });
    const auto free_taps = [](cl_event, cl_int, void* copy) { delete static_cast<Taps*>(copy); };
    Taps* const pending = taps.release();
    if (event.setCallback(CL_COMPLETE, free_taps, pending) != CL_SUCCESS) {
        taps.reset(pending);
        driver::check(event.wait(), "a copy");
    }
    return device;
}

WEFT_PLANNING inline void resample(const ResamplingTraces& traces, const ResamplingTables& tables, const Source& input,
                                   const Source& target) {
    const Source taps = upload_taps(tables);
    const Sources<2> inputs{input, taps};
    ImageKernel kernel('e', traces.taps, inputs, target);
    kernel.images(input, target, tables.constant);
    kernel.buffer("TAPS", taps);
    kernel.index("FIRST_COLUMN_TAP", static_cast<Index>(tables.rows.taps.size()));
    kernel.index("ROW_TAPS", tables.rows.count);
    kernel.index("COLUMN_TAPS", tables.columns.count);
    const ImageKernel::Part across = kernel.part(traces.across);
    const ImageKernel::Part down = kernel.part(traces.down);
    const ImageKernel::Part finish = kernel.part(traces.finish);
    kernel.run(target.layout.dense_size(), "", [&](CodeWriter& code) {
        const std::string rows = traces.taps == 0 ? "ROW_TAPS" : text(traces.taps);
        const std::string columns = traces.taps == 0 ? "COLUMN_TAPS" : text(traces.taps);
        const char* row_sum = c_type(traces.row_sum);
        const char* kept = c_type(traces.kept);
        code.line("const INDEX pixel = CHANNELS == 1 ? item : item / CHANNELS, y = pixel / TARGET_WIDTH;");
        code.line("const INDEX first = IMAGE_OFFSET + (item - pixel * CHANNELS) * CHANNEL_STRIDE;");
        code.line("global const int2* rows = (global const int2*)TAPS + y * ", rows, ";");
        code.line("global const int2* columns = (global const int2*)TAPS + FIRST_COLUMN_TAP + ",
                  "(pixel - y * TARGET_WIDTH) * ", columns, ";");
        code.line(kept, " sum = 0;");
        code.block(text("for (INDEX i = 0; i < ", rows, "; ++i)"), [&] {
            code.line("const int2 row = rows[i];");
            code.line(row_sum, " row_sum = 0;");
            code.block(text("for (INDEX j = 0; j < ", columns, "; ++j)"), [&] {
                code.line("const int2 column = columns[j];");
                ImageKernel::assign(code, across, {"row_sum"},
                                    {"row_sum", text("(", row_sum, ")as_float(column.y)"),
                                     "(row.x | column.x) < 0 ? CONSTANT : "
                                     "IMAGE[first + row.x * ROW_STRIDE + column.x * COLUMN_STRIDE]"});
            });
            ImageKernel::assign(code, down, {"sum"}, {"sum", text("(", kept, ")as_float(row.y)"), "row_sum"});
        });
        ImageKernel::assign(code, finish, {"TARGET[TARGET_OFFSET + item]"}, {"sum"});
    });
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
