#pragma once

// What a backend is asked to run: steps that read and write memory once, together.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/reduce/node.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A map with one target for each of its formulas.
struct Job : Step {
    std::span<Source> targets;
};

inline Job make_job(const Program* program, std::span<const Source> inputs, std::span<Source> targets) {
    return {{program == nullptr ? "copy" : "map", program, inputs, targets[0].shape(), {}, {}}, targets};
}

/// One input of a stage: the result of an earlier stage of the pass, or else its source.
struct Feed {
    static constexpr std::size_t no_stage = ~std::size_t{0};

    const Source* source = nullptr;
    std::size_t stage = no_stage;

    [[nodiscard]] bool is_fused() const { return stage != no_stage; }
};

struct Stage {
    const Step* step = nullptr;
    DType type = DType::boolean; ///< of a node's result
    List<Feed> feeds;
    bool is_shared = false; ///< it was fused by the backend's `shares`
};

struct Pass;

/// What a backend says about one pass.
struct PassReport {
    std::string method;
    Index scratch_bytes = 0;
    std::string source{}; ///< of the kernels that are generated for it
};

/// A pass whose loop has been laid out, for as long as the pass stays. Its storages may take other addresses between
/// runs, if that makes no target overlap another source.
struct PreparedPass {
    std::shared_ptr<const void> plan;
    void (*run)(const void* plan) = nullptr;
};

/// A source, with the address of its origin's first element on the host. That is null for positions.
struct HostInput {
    const Source* source;
    const std::byte* origin;
};

struct BandedPass;
struct CachedEnds;

/// Runs the passes that hold a certain kind of node. The node points to its evaluator, so a file compiles only the
/// evaluators that it uses.
struct Evaluator {
    void (*run)(const Pass& pass);
    PassReport (*report)(const Pass& pass);
    PreparedPass (*prepare)(const Pass& pass) = nullptr;
    /// If it has rules of fusion of its own: whether a node joins a pass with these steps so far, its root first.
    bool (*admits)(const Node& node, std::span<const Step* const> steps) = nullptr;
    /// If it can do without a plan: computes a node with few results, and then writes them in row-major order. Returns
    /// false, and writes nothing, for any other.
    bool (*run_small)(const Node& node, std::span<const HostInput> inputs, std::byte* result) = nullptr;
    /// If its passes may run a few lines at a time (expr/product/bands.hpp).
    BandedPass (*prepare_bands)(const Pass& pass, const CachedEnds& cached) = nullptr;
};

/// Stages that run together, each after those that feed it. The last writes the targets.
struct Pass {
    List<Stage> stages;
    std::span<const Source> targets;
    const AxisNode* anchor = nullptr; ///< if the pass works row by row, a node with those rows

    /// The evaluator that a stage's node needs, or null if the backend's plain evaluator will do.
    [[nodiscard]] const Evaluator* evaluator() const {
        // A map node has an evaluator only for when it is fused into another stage. As the last stage it needs none.
        const Step& root = *stages.back().step;
        const Evaluator* found = anchor != nullptr ? anchor->evaluator : nullptr;
        if (stages.size() == 1 && root.kind == StepKind::map && !root.is_stencil())
            return found;
        for (const Stage& stage : stages) {
            const Evaluator* const own = stage.step->evaluator;
            found = found == nullptr || (own != nullptr && own->admits != nullptr) ? own : found;
        }
        return found;
    }
};

inline Stage unfused_stage(const Step& step, DType type) {
    Stage stage{&step, type, {}};
    for (const Source& input : step.inputs)
        stage.feeds.push_back({&input});
    return stage;
}

/// What a stage reads, where nothing is fused into it.
inline List<Source> unfused_inputs(const Stage& stage) {
    List<Source> inputs(stage.feeds.size());
    for (const Feed& feed : stage.feeds)
        inputs.push_back(*feed.source);
    return inputs;
}

/// The stages of a pass and its result, for people.
WEFT_PLANNING inline std::string describe(const Pass& pass) {
    std::string stages;
    for (const Stage& stage : pass.stages)
        stages += text(stages.empty() ? "" : ", ", stage.step->name);
    return text(stages, " to ", name_of(pass.targets[0].type), " ", pass.targets[0].shape());
}

} // namespace WEFT_ABI
} // namespace weft::detail
