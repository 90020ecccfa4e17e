// The hooks of OpenCL.

#include <weft/opencl.hpp>

#include <model/backend/hooks.hpp>

namespace weft::detail::model {

const Device& opencl_device() {
    static constexpr Hooks<OpenCL, &compile_for_opencl> hooks;
    return hooks;
}

} // namespace weft::detail::model
