#include <model/session.hpp>

#include <weft/core/catching.hpp>

#include <model/array/constant.hpp>
#include <model/passes/passes.hpp>
#include <model/plan/recorder.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace weft::detail::model {
namespace {

std::vector<TensorInfo> describe_tensors(const Network& network, const std::vector<TensorId>& tensors,
                                         const std::map<std::string, TensorId, std::less<>>& aliases) {
    std::map<TensorId, std::string> alias_of;
    for (const auto& [alias, tensor] : aliases)
        alias_of[tensor] = alias;
    std::vector<TensorInfo> all;
    for (const TensorId id : tensors) {
        const GraphTensor& tensor = network.tensors[id];
        TensorInfo info{tensor.name,
                        alias_of[id],
                        tensor.type ? name_of(*tensor.type) : "",
                        tensor.shape.value_or(Shape()),
                        tensor.axis_names,
                        tensor.shape.has_value()};
        info.axis_names.resize(info.shape.size());
        if (tensor.quantization.scales.size() == 1 && tensor.quantization.zero_points.size() == 1) {
            info.scale = tensor.quantization.scales[0];
            info.zero_point = static_cast<std::int32_t>(tensor.quantization.zero_points[0]);
        }
        all.push_back(std::move(info));
    }
    return all;
}

/// Host memory from its first element on.
struct ShiftedStorage : Storage {
    std::shared_ptr<const Origin> owner;

    explicit ShiftedStorage(const Source& source) : Storage(source.storage()), owner(source.origin) {
        handle = source.host_address();
    }
};

/// The same elements with an offset of 0, so that all slices of one tensor share a plan.
Source without_offset(const Device& device, const Source& input) {
    if (input.layout.dense_size() == 0)
        return {nullptr, Layout(input.shape()), input.type};
    if (input.layout.offset() == 0)
        return input;
    if (device.is_host())
        return {make_recycled<const ShiftedStorage>(input), {input.shape(), input.layout.strides(), 0}, input.type};
    const std::size_t bytes = static_cast<std::size_t>(element_count(input.shape())) * size_of(input.type);
    Source copy{device.allocate(bytes), Layout(input.shape()), input.type};
    device.evaluate(nullptr, {&input, 1}, copy);
    return copy;
}

} // namespace

Session::Session(Network network, Settings settings) : settings_(std::move(settings)), network_(std::move(network)) {
    for (const Entry& entry : network_.entries) {
        const Graph& graph = network_.graphs[entry.graph];
        interfaces_.push_back({describe_tensors(network_, graph.inputs, entry.input_aliases),
                               describe_tensors(network_, graph.outputs, entry.output_aliases)});
    }
    const Index budget_units = loading_budget(network_);
    rewrite(network_, settings_);
    has_state_ = has_state(network_);
    const Budget budget(budget_units);
    for (std::size_t entry = 0; entry < std::min(network_.entries.size(), most_plans); ++entry)
        plan_ahead(entry);
}

/// It also finds what is inconsistent about the shapes, which then fails the load.
void Session::plan_ahead(std::size_t entry) {
    Key key{entry};
    for (const TensorId id : network_.graphs[network_.entries[entry].graph].inputs) {
        const GraphTensor& input = network_.tensors[id];
        if (!input.type || !input.shape ||
            std::find(input.shape->begin(), input.shape->end(), -1) != input.shape->end())
            return;
        key.inputs.emplace_back(nullptr, Layout(*input.shape), *input.type);
    }
    // Without exceptions there is no way back from a plan that turns out to need data, so the first run plans it.
#if defined(WEFT_EXCEPTIONS)
    try {
        Taken taken = std::make_unique<KeptPlan>(key, *settings_.device);
        record(*taken, nullptr);
        shelve(std::move(taken));
    } catch (const Recorder::NeedsData&) { // NOLINT(bugprone-empty-catch): the first run plans it
    } catch (const Budget::Spent&) {       // NOLINT(bugprone-empty-catch): likewise
    }
#endif
}

bool Session::record(KeptPlan& kept, Progress* progress) {
    const Key& key = kept.key;
    const Graph& graph = network_.graphs[network_.entries[key.entry].graph];
    const bool multiplies_halves = settings_.precision == Precision::half && !settings_.device->is_host();
    Recorder recorder(*settings_.device, multiplies_halves, kept.plan, progress);
    std::vector<Array> outputs;
    {
        Interpreter interpreter(network_, &recorder, &preparations_);
        std::vector<Array> inputs;
        inputs.reserve(key.inputs.size());
        for (const Source& input : key.inputs)
            inputs.push_back(recorder.input(input.type, input.layout));
        for (std::size_t i = 0; i < key.state.size(); ++i)
            interpreter.state[key.state[i]] = inputs[graph.inputs.size() + i];
        const std::map<std::string, Array> before = interpreter.state;
        inputs.resize(graph.inputs.size());
        outputs = interpreter.run(graph, std::move(inputs));
        for (const auto& [name, value] : interpreter.state) {
            if (has_state_ && value && (!before.contains(name) || before.at(name).expr() != value.expr())) {
                kept.changed_state.push_back(name);
                outputs.push_back(value);
            }
        }
    }
    recorder.finish(std::move(outputs));
    return recorder.is_whole();
}

SourceList Session::run(std::size_t entry, SourceList inputs, Observer* profiler) {
    std::optional<Lock> lock;
    Key key{entry};
    if (has_state_) {
        lock.emplace(state_mutex_);
        for (const auto& [name, value] : state_) {
            key.state.push_back(name);
            inputs.push_back(value);
        }
    }
    Progress progress{.profiler = profiler};
    for (Source& input : inputs) {
        input = without_offset(*settings_.device, input);
        progress.kept.push_back(std::static_pointer_cast<const Storage>(std::exchange(input.origin, nullptr)));
    }
    key.inputs = std::move(inputs);
    return run_plans(key, progress);
}

SourceList Session::run_plans(const Key& key, Progress& progress) {
    Taken taken = take(key, progress);
    bool is_whole = true;
    const auto resume = [&] {
        while (taken != nullptr && !taken->plan.resume(progress)) {
            shelve(std::move(taken));
            taken = take(key, progress);
        }
    };
    catching<Error>(resume, [&](const Error& /*error*/) {
        shelve(std::move(taken));
        rethrow();
    });
    if (taken == nullptr) {
        taken = std::make_unique<KeptPlan>(key, *settings_.device);
        is_whole = record(*taken, &progress);
    }

    SourceList outputs(taken->plan.outputs.begin(), taken->plan.outputs.end());
    for (Source& output : outputs) {
        if (output.origin != nullptr)
            output.origin = progress.kept[static_cast<const Slot&>(output.storage()).number];
    }
    const std::vector<std::string>& changed = taken->changed_state;
    for (std::size_t i = changed.size(); i-- > 0; outputs.pop_back())
        state_[changed[i]] = std::move(outputs.back());
    if (is_whole)
        keep(std::move(taken));
    return outputs;
}

Session::Taken Session::take(const Key& key, const Progress& progress) {
    const auto suits = [&](const Taken& kept) { return kept->key == key && kept->plan.agrees_with(progress); };
    Taken taken(latest_plan_.exchange(nullptr));
    if (taken != nullptr && suits(taken))
        return taken;
    shelve(std::move(taken));
    const Lock lock(plans_mutex_);
    const auto found = std::find_if(idle_plans_.rbegin(), idle_plans_.rend(), suits);
    if (found == idle_plans_.rend())
        return nullptr;
    taken = std::move(*found);
    idle_plans_.erase(std::next(found).base());
    return taken;
}

/// The latest plan holds on to its memory. A caller's loop may hold one run's outputs while the next is made.
void Session::keep(Taken plan) {
    plan->plan.reserve.end_run(2);
    shelve(Taken(latest_plan_.exchange(plan.release())));
}

void Session::shelve(Taken plan) {
    if (plan == nullptr)
        return;
    plan->plan.reserve.end_run(0);
    Taken dropped; // destroyed outside the lock
    const Lock lock(plans_mutex_);
    idle_plans_.push_back(std::move(plan));
    if (idle_plans_.size() >= most_plans) {
        dropped = std::move(idle_plans_.front());
        idle_plans_.erase(idle_plans_.begin());
    }
}

/// False if the entry has no plan.
template <class Use>
bool Session::with_latest_plan(std::size_t entry, const Use& use) {
    Taken latest(latest_plan_.exchange(nullptr));
    if (latest != nullptr && latest->key.entry == entry) {
        use(latest->plan);
        shelve(Taken(latest_plan_.exchange(latest.release())));
        return true;
    }
    shelve(std::move(latest));
    const Lock lock(plans_mutex_);
    const auto found = std::find_if(idle_plans_.rbegin(), idle_plans_.rend(),
                                    [&](const Taken& kept) { return kept->key.entry == entry; });
    if (found != idle_plans_.rend())
        use((*found)->plan);
    return found != idle_plans_.rend();
}

void Session::reset_state() {
    const Lock lock(state_mutex_);
    state_.clear();
}

std::size_t Session::peak_bytes(std::size_t entry) {
    std::size_t bytes = 0;
    if (!with_latest_plan(entry, [&](const Plan& plan) { bytes = plan.peak_bytes() + plan.scratch_bytes(); }))
        fail<ValueError>("Model: its memory depends on the inputs, so run the model first");
    return bytes;
}

std::string Session::explain(std::size_t entry) {
    std::string words;
    if (with_latest_plan(entry, [&](const Plan& plan) { words = plan.explain(); }))
        return words;
    const Graph& graph = network_.graphs[network_.entries[entry].graph];
    return text(graph.operations.size(), " operations on ", settings_.device->name(),
                ". Their passes depend on the inputs, so run the model first.\n");
}

} // namespace weft::detail::model
