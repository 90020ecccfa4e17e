#pragma once

// Defines all of opencl/entries.hpp: the engine's own entry points here, and the others in their folders.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/fft/pass.hpp>
#include <weft/opencl/image/bilateral.hpp>
#include <weft/opencl/image/hysteresis.hpp>
#include <weft/opencl/image/pixel_pass.hpp>
#include <weft/opencl/image/regions.hpp>
#include <weft/opencl/image/tracker.hpp>
#include <weft/opencl/index/compaction.hpp>
#include <weft/opencl/index/gather.hpp>
#include <weft/opencl/index/scatter.hpp>
#include <weft/opencl/map/fusion.hpp>
#include <weft/opencl/map/pass.hpp>
#include <weft/opencl/product/attention.hpp>
#include <weft/opencl/product/evaluators.hpp>
#include <weft/opencl/reduce/pass.hpp>
#include <weft/opencl/reduce/window_fold.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/copies.hpp>
#include <weft/opencl/runtime/memory.hpp>
#include <weft/opencl/sort/sorter.hpp>
#include <weft/opencl/split/passes.hpp>
#include <weft/opencl/stencil/tap_loop.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace ocl {

inline std::shared_ptr<const Storage> allocate_buffer(std::size_t bytes) {
    return make_recycled<const DeviceBuffer>(bytes);
}

inline std::shared_ptr<const Storage> allocate_locked(std::size_t bytes) {
    return make_recycled<const LockedBuffer>(bytes);
}

inline Source map_to_host(const Source& device, bool reads, bool writes) {
    refuse_recording("it makes a host_view; write the tensor between runs");
    if (device.layout.dense_size() == 0)
        return {nullptr, device.layout, device.type};
    if (writes && part_dtype(device.type) == DType::f64)
        context_of(device.storage()).check_double();
    // The gaps of a view belong to other elements.
    const cl_map_flags flags = !writes                                   ? CL_MAP_READ
                               : reads || device.layout.dense_size() < 0 ? CL_MAP_READ | CL_MAP_WRITE
                                                                         : CL_MAP_WRITE_INVALIDATE_REGION;
    return {make_recycled<const MappedBuffer>(device, flags),
            {device.shape(), device.layout.strides(), device.layout.offset() - footprint(device.layout).begin},
            device.type};
}

inline void build_ahead(const std::string& source) {
    // The pass that needs the kernel meets the same error, and reports it.
    catching<DeviceError>([&] { driver::Context::current().build_ahead(source); }, [](const DeviceError& /*error*/) {});
}

inline void release_buffers() {
    driver::Context::for_each([](driver::Context& context) { context.release_all(); });
}

inline void finish_queues() {
    driver::Context::finish_all();
}

inline bool has_double() {
    return driver::Context::current().device().has_double;
}

inline Event upload(const Source& device, const Source& host, Waiting waiting) {
    // Kernels take the doubles in a device's memory for promoted ones, which they may compute as floats.
    if (part_dtype(device.type) == DType::f64)
        driver::Context::current().check_double();
    return start_copy(device, host, Direction::upload, waiting);
}

inline Event download(const Source& host, const Source& device, Waiting waiting) {
    return start_copy(device, host, Direction::download, waiting);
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
