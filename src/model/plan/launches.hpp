#pragma once

// The kernels of one pass on a device, kept with their arguments, so that later runs only name their buffers.

#include <weft/core/observer.hpp>
#include <weft/expr/pass.hpp>

#include <model/backend/device.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace weft::detail::model {

class Launches {
public:
    /// Runs the pass, and keeps its launches the second time. Returns the last launch if it has yet to be submitted.
    const Action* run(const Device& device, const Pass& pass);

private:
    class Keeper;

    /// A buffer that the kernels use, and what their sources depend on.
    struct Used {
        std::shared_ptr<const Storage> storage;
        const void* context;
        Index gapless_run;
    };

    /// Memory between the kernels of the pass, which each run takes from the pool.
    struct Scratch {
        std::shared_ptr<Storage> slot;
        std::size_t bytes;
    };

    [[nodiscard]] bool fits_buffers() const;

    int runs_ = 0;
    std::vector<std::shared_ptr<const Action>> actions_; // none if the pass cannot be kept
    std::vector<Used> used_;
    std::vector<Scratch> scratch_;
};

} // namespace weft::detail::model
