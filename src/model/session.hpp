#pragma once

// A loaded model: its network, the plans that it has made, and its state.

#include <weft/core/platform/mutex.hpp>
#include <weft/model/runner.hpp>

#include <model/graph.hpp>
#include <model/plan/interpreter.hpp>
#include <model/plan/plan.hpp>

#include <cstddef>
#include <list>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace weft::detail::model {

class Session {
public:
    /// Rewrites the network, and plans each entry whose inputs have fixed shapes.
    Session(Network network, Settings settings);

    struct Interface {
        std::vector<TensorInfo> inputs;
        std::vector<TensorInfo> outputs;
    };

    [[nodiscard]] const Network& network() const { return network_; }
    [[nodiscard]] const Interface& interface(std::size_t entry) const { return interfaces_[entry]; }

    /// The inputs are in order, and have been checked.
    std::vector<Source> run(std::size_t entry, std::vector<Source> inputs, std::vector<PassTime>* times);
    void reset_state();
    std::string explain(std::size_t entry);

private:
    /// The least recently used plan makes way for a new one beyond this number.
    static constexpr std::size_t most_plans = 32;

    /// What a plan is made for. The state follows the inputs.
    struct Key {
        std::size_t entry;
        std::vector<Source> inputs{}; // without memory
        std::vector<std::string> state{};

        bool operator==(const Key&) const = default;
    };

    struct KeptPlan {
        Key key;
        Plan plan;
        std::vector<std::string> changed_state{}; // these follow the outputs
    };

    /// A list of one plan or none, which this thread holds.
    using Taken = std::list<KeptPlan>;

    std::vector<Source> run_plans(const Key& key, Progress& progress);
    Taken take(const Key& key, const Progress& progress);
    void keep(Taken& plan);
    bool record(KeptPlan& kept, Progress* progress);
    void plan_ahead(std::size_t entry);

    Settings settings_;
    Network network_;
    std::vector<Interface> interfaces_;
    Preparations preparations_;
    bool has_state_ = false;
    Mutex plans_mutex_;
    std::list<KeptPlan> idle_plans_; // the latest first
    Mutex state_mutex_;              // held for a whole run, if there is state
    std::map<std::string, Source> state_;
};

} // namespace weft::detail::model
