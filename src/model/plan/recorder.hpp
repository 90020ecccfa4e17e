#pragma once

// Makes a plan from the nodes that arrays build, and runs each segment as soon as it is complete.

#include <model/array/expr.hpp>
#include <model/plan/plan.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace weft::detail::model {

class Recorder {
public:
    /// Thrown without a run, where the plan needs one to go on.
    struct NeedsData {};

    /// The segments that the run has behind it are recorded with their outcomes, and not run again. Without a run,
    /// nothing is evaluated but known arrays.
    Recorder(const Device& device, bool multiplies_halves, Plan& plan, Progress* run)
        : device_(&device), multiplies_halves_(multiplies_halves), plan_(&plan), run_(run) {}

    [[nodiscard]] const Device& device() const { return *device_; }
    [[nodiscard]] bool multiplies_halves() const { return multiplies_halves_; }
    /// False for a plan that grew too long to keep, whose segments have been dropped.
    [[nodiscard]] bool is_whole() const { return passes_ <= most_passes; }

    /// The next input. They all come first.
    Array input(DType type, const Layout& layout);
    /// Ends the plan. Each output gets row-major memory of its own.
    void finish(std::vector<Array> outputs);
    /// For the time between two operations. It ends a segment that has grown long.
    void checkpoint();

    Array read_back(const Array& x);
    std::vector<Array> interrupt(const char* name, const std::vector<Array>& inputs, EagerFunction function,
                                 bool reads_back);

    /// A known source in the memory of the device.
    [[nodiscard]] Source upload(const Source& known) const;
    /// Notes an expression that reads a node or a slot. If it is alive at the end of the segment, that is kept for it.
    void track(const ExprPtr& expr);
    /// Notes where a node comes from, and the functions of a map.
    void describe(const std::shared_ptr<const Origin>& node, const Operation* origin, std::string functions);

    const Operation* operation = nullptr; ///< the one that is being lowered

private:
    static constexpr std::size_t longest_segment = 100'000; // in expressions
    static constexpr std::size_t most_passes = 50'000;
    static constexpr std::size_t sweep_per_segment = 128; // in expressions

    struct Description {
        std::weak_ptr<const Origin> node; // keeps its address from being used again
        const Operation* origin;
        std::string functions;
    };

    std::shared_ptr<Slot> add_slot(DType type, const Shape& shape, bool is_kept);
    Segment& end_segment();
    void release_slots(Segment& segment);
    void add_pass(Segment& segment, const Pass& pass) const;
    Outcome conclude(Segment& segment);

    const Device* device_;
    bool multiplies_halves_;
    Plan* plan_;
    Progress* run_;
    std::vector<std::weak_ptr<Expr>> tracked_; // made in this segment
    std::vector<std::weak_ptr<Expr>> settled_; // made earlier, so they read slots
    std::size_t sweep_credit_ = 0;
    std::unordered_map<const Origin*, Description> descriptions_;
    std::vector<std::size_t> held_; // the numbers of the slots that are not released
    std::size_t segments_ = 0;
    std::size_t passes_ = 0;
};

} // namespace weft::detail::model
