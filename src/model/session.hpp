#pragma once

// A loaded model: its network, the plans that it has made, and its state.

#include <weft/core/platform/mutex.hpp>
#include <weft/model/runner.hpp>

#include <model/graph.hpp>
#include <model/plan/interpreter.hpp>
#include <model/plan/plan.hpp>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail::model {

class Session {
public:
    /// Rewrites the network, and plans each entry whose inputs have fixed shapes.
    Session(Network network, Settings settings);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { delete latest_plan_.load(); }

    struct Interface {
        std::vector<TensorInfo> inputs;
        std::vector<TensorInfo> outputs;
    };

    [[nodiscard]] const Network& network() const { return network_; }
    [[nodiscard]] const Interface& interface(std::size_t entry) const { return interfaces_[entry]; }

    /// The inputs are in order, and have been checked.
    SourceList run(std::size_t entry, SourceList inputs, Observer* profiler);
    void reset_state();
    std::string explain(std::size_t entry);
    std::size_t peak_bytes(std::size_t entry);
    [[nodiscard]] const Device& device() const { return *settings_.device; }

private:
    /// The least recently used plan makes way for a new one beyond this number.
    static constexpr std::size_t most_plans = 32;

    /// What a plan is made for. The state follows the inputs.
    struct Key {
        std::size_t entry;
        SourceList inputs{}; // without memory
        std::vector<std::string> state{};

        bool operator==(const Key&) const = default;
    };

    struct KeptPlan {
        Key key;
        Plan plan;
        std::vector<std::string> changed_state; // these follow the outputs

        KeptPlan(Key its_key, const Device& device) : key(std::move(its_key)), plan(device) {}
    };

    /// A plan that this thread holds, or none.
    using Taken = std::unique_ptr<KeptPlan>;

    SourceList run_plans(const Key& key, Progress& progress);
    Taken take(const Key& key, const Progress& progress);
    void keep(Taken plan);
    void shelve(Taken plan);
    template <class Use>
    bool with_latest_plan(std::size_t entry, const Use& use);
    bool record(KeptPlan& kept, Progress* progress);
    void plan_ahead(std::size_t entry);

    Settings settings_;
    Network network_;
    std::vector<Interface> interfaces_;
    Preparations preparations_;
    bool has_state_ = false;
    std::atomic<KeptPlan*> latest_plan_{nullptr}; // owned; repeated runs take it and return it without a lock
    Mutex plans_mutex_;
    std::vector<Taken> idle_plans_; // the earlier ones, oldest first
    Mutex state_mutex_;             // held for a whole run, if there is state
    std::map<std::string, Source> state_;
};

} // namespace weft::detail::model
