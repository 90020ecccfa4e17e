#pragma once

// Defines all of opencl/entries.hpp: the engine's own entry points here, and the others in their folders.

#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/image/bilateral.hpp>
#include <weft/opencl/image/hysteresis.hpp>
#include <weft/opencl/image/regions.hpp>
#include <weft/opencl/image/resampler.hpp>
#include <weft/opencl/image/sampler.hpp>
#include <weft/opencl/image/tracker.hpp>
#include <weft/opencl/index/compaction.hpp>
#include <weft/opencl/index/gather.hpp>
#include <weft/opencl/index/scatter.hpp>
#include <weft/opencl/map/fusion.hpp>
#include <weft/opencl/map/pass.hpp>
#include <weft/opencl/product/evaluators.hpp>
#include <weft/opencl/product/masked_sums.hpp>
#include <weft/opencl/reduce/pass.hpp>
#include <weft/opencl/reduce/window_fold.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>
#include <weft/opencl/sort/sorter.hpp>
#include <weft/opencl/split/passes.hpp>
#include <weft/opencl/stencil/tap_loop.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace ocl {

inline std::shared_ptr<const Storage> allocate_buffer(std::size_t bytes) {
    return make_recycled<const DeviceBuffer>(bytes);
}

inline void release_buffers() {
    driver::Context::for_each([](driver::Context& context) { context.release(); });
}

inline void finish_queues() {
    driver::Context::finish_all();
}

inline bool has_double() {
    return driver::Context::current().device().has_double;
}

inline Event upload(const Source& device, const Source& host) {
    // Kernels take the doubles in a device's memory for promoted ones, which they may compute as floats.
    if (part_dtype(device.type) == DType::f64)
        driver::Context::current().check_double();
    return HostCopy::start(device, host, HostCopy::Direction::upload);
}

inline Event download(const Source& host, const Source& device) {
    return HostCopy::start(device, host, HostCopy::Direction::download);
}

inline bool fuses(const Node& node, const Demand& demand) {
    return fits_registers(node, demand);
}

inline bool shares(const Node& node, const Demand& demand, std::span<const Step* const> steps) {
    return fits_local_memory(node, demand, steps, driver::Context::current().device());
}

inline const Evaluator* map_evaluator() {
    return &splitting_evaluator<OpenCL, &run_map_pass>;
}

inline void run_row_pass(const Pass& pass, PassReport* report) {
    RowPass(pass, report != nullptr ? &imaginary_memory : &allocate<OpenCL>, report).run();
}

inline const Evaluator* row_evaluator() {
    return &splitting_evaluator<OpenCL, &run_row_pass>;
}

} // namespace ocl

} // namespace WEFT_ABI
} // namespace weft::detail
