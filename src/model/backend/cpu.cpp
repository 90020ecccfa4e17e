// The CPU's hooks, which are built for each instruction set.

#include <model/backend/hooks.hpp>

namespace weft::detail::model {

const Device& cpu_device() {
    static constexpr Hooks<Cpu, &compile_for_cpu> hooks;
    return hooks;
}

} // namespace weft::detail::model
