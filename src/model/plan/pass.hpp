#pragma once

// A pass of the engine, as a plan keeps it.

#include <weft/core/source.hpp>
#include <weft/expr/pass.hpp>

#include <model/plan/launches.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft::detail::model {

struct Operation;

/// Stands in a plan's sources for memory that each run provides.
struct Slot : Storage {
    static constexpr std::size_t temporary = ~std::size_t{0};

    std::size_t bytes = 0;
    std::size_t number = temporary; ///< in `Progress::kept`, if it outlives its segment

    void bind(const Storage& memory) { static_cast<Storage&>(*this) = memory; }
};

/// A copy of a pass that owns its sources.
struct OwnedPass {
    std::vector<Source> sources; ///< those of the feeds, and then the target
    Pass pass;

    explicit OwnedPass(const Pass& original) {
        std::size_t count = 1;
        for (const Stage& stage : original.stages)
            count += stage.feeds.size();
        sources.reserve(count);
        pass.anchor = original.anchor;
        for (const Stage& stage : original.stages) {
            Stage& own = pass.stages.push_back({stage.step, stage.type, {}, stage.is_shared});
            for (const Feed& feed : stage.feeds)
                own.feeds.push_back({&sources.emplace_back(*feed.source), feed.stage});
        }
        pass.targets = {&sources.emplace_back(original.targets[0]), 1};
    }

    [[nodiscard]] const Source& target() const { return sources.back(); }
};

struct PlannedPass : OwnedPass {
    using OwnedPass::OwnedPass;

    const Operation* origin = nullptr;
    std::string stages; ///< their names, for people
    mutable Launches launches;
    mutable PreparedPass prepared; ///< on the host
    mutable int prepared_threads = 0;
};

} // namespace weft::detail::model
