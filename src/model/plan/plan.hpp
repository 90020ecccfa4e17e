#pragma once

// What a model does for inputs of one layout: the engine's passes in order, and the memory between them.
//
// A plan is cut into segments wherever the host must look at data to go on: at a condition, at a size that depends on
// the data, or at an eager function that decides the shapes of its results. What it finds is the segment's outcome.
// The rest of the plan holds only for that outcome; a run that meets another one carries on in another plan.

#include <weft/core/recycling.hpp>
#include <weft/core/reserve.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/pass.hpp>

#include <model/array/eager.hpp>
#include <model/backend/device.hpp>
#include <model/plan/arrangement.hpp>
#include <model/plan/pass.hpp>

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail::model {

/// Types and shapes, with their elements only if they were read back.
using Outcome = std::vector<Source>;

struct Interruption {
    const char* name = nullptr; ///< null if there is none
    const Operation* origin = nullptr;
    std::vector<Source> inputs{};
    EagerFunction function{};
    bool reads_back = false; ///< its results are known arrays
};

struct Segment {
    std::shared_ptr<const Origin> nodes; ///< owns the steps of the passes
    std::deque<PlannedPass> passes;
    std::vector<std::shared_ptr<Slot>> temporaries;
    std::size_t kept_count = 0; ///< once its passes have run
    Interruption interruption;
    Outcome outcome;
    std::vector<std::size_t> released; ///< the kept memory that nothing later reads
    mutable Arrangement arrangement;   ///< see `Plan::arranged`
    mutable bool has_run = false;
};

/// How far one run has come. It does not depend on the plan that took it there.
struct Progress {
    /// The inputs, and then all that outlives a segment, in the order in which it is made.
    RecycledVector<std::shared_ptr<const Storage>> kept{};
    RecycledVector<Outcome> outcomes{};
    Observer* profiler = nullptr;
};

/// One thread runs a plan at a time, since the slots hold that run's addresses.
class Plan {
public:
    explicit Plan(const Device& device) : device_(&device) {}

    /// Whether a run can carry on in this plan.
    [[nodiscard]] bool agrees_with(const Progress& progress) const;
    /// Runs the remaining segments. Returns false as soon as one has another outcome.
    bool resume(Progress& progress) const;
    /// Runs one segment, and adds its outcome to the progress.
    void run(const Segment& segment, Progress& progress) const;

    /// The bytes that a run takes besides its inputs, the weights and the scratch of a pass.
    [[nodiscard]] std::size_t peak_bytes() const;
    [[nodiscard]] std::size_t scratch_bytes() const;
    [[nodiscard]] std::string explain() const;

    std::vector<std::shared_ptr<Slot>> slots; ///< by their numbers
    std::size_t input_count = 0;
    std::deque<Segment> segments;
    std::vector<Source> outputs; ///< over slots
    /// The host memory of its runs, while it is the latest plan of its model.
    mutable Reserve reserve;

private:
    /// It is kept while the number of threads stays.
    [[nodiscard]] const Arrangement& arranged(const Segment& segment) const;
    void run_turns(const Segment& segment, std::byte* chain_memory, Observer* profiler) const;
    void bind(const Progress& progress, std::size_t first) const;
    void interrupt(const Interruption& interruption, Progress& progress) const;
    [[nodiscard]] std::string describe(const PlannedPass& planned) const;
    [[nodiscard]] std::string describe(const Turn& turn) const;

    const Device* device_;
};

} // namespace weft::detail::model
