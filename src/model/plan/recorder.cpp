#include <model/plan/recorder.hpp>

#include <model/array/constant.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace weft::detail::model {
namespace {

/// Reads all that a segment must leave in memory, so that the scheduler fuses none of it away. It never runs.
struct Sink : Node {
    mutable std::vector<Source> sources;

    explicit Sink(std::vector<Source> wanted)
        : Node({"sink", nullptr, {}, {}, {}, {}, StepKind::routine}, DType::u8), sources(std::move(wanted)) {
        inputs = sources;
    }
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    ~Sink() { release_inputs(*this); }
};

std::vector<Source> download(const Device& device, std::span<const Source> inputs) {
    const Source memory = allocate_constant(inputs[0].type, inputs[0].shape());
    device.download(memory, inputs[0]);
    return {memory};
}

} // namespace

std::shared_ptr<Slot> Recorder::add_slot(DType type, const Shape& shape, bool is_kept) {
    const Index bytes = element_count(shape) * static_cast<Index>(size_of(type));
    if (!fits<std::ptrdiff_t>(bytes))
        fail<DeviceError>("allocate: shape ", shape, " does not fit the address space");
    std::shared_ptr<Slot> slot = std::make_shared<Slot>();
    slot->bytes = static_cast<std::size_t>(bytes);
    if (is_kept) {
        slot->number = plan_->slots.size();
        held_.push_back(slot->number);
        plan_->slots.push_back(slot);
        if (run_ != nullptr && slot->number < run_->kept.size() && run_->kept[slot->number] != nullptr)
            slot->bind(*run_->kept[slot->number]);
    }
    return slot;
}

Array Recorder::input(DType type, const Layout& layout) {
    ++plan_->input_count;
    return Site(this).result({add_slot(type, layout.shape(), true), layout, type}, type);
}

void Recorder::finish(std::vector<Array> outputs) {
    operation = nullptr;
    std::vector<ExprPtr> results;
    std::unordered_set<const Origin*> taken;
    for (Array& output : outputs) {
        const Array stored(convert(output.expr(), output.type()), output.type());
        output = {};
        const Shape order = row_major_order(stored.shape().size());
        const Source source = Site(this).source(stored, &order);
        const bool is_own = source.is_node() && source.layout.offset() == 0 &&
                            source.layout.dense_size() == element_count(node_of(source).shape) &&
                            taken.insert(source.origin.get()).second;
        results.push_back(make_source(this, is_own ? source : make_copy_node("copy", source)));
    }
    Segment& segment = end_segment();
    for (const ExprPtr& result : results)
        plan_->outputs.emplace_back(result->source.origin, Layout(result->shape), result->type);
    if (run_ != nullptr)
        conclude(segment);
}

void Recorder::checkpoint() {
    if (tracked_.size() + descriptions_.size() >= longest_segment)
        conclude(end_segment());
}

Array Recorder::read_back(const Array& x) {
    return {interrupt("a value", {x}, &download, true)[0].expr(), x.type()};
}

std::vector<Array> Recorder::interrupt(const char* name, const std::vector<Array>& inputs, EagerFunction function,
                                       bool reads_back) {
    std::vector<ExprPtr> operands;
    operands.reserve(inputs.size());
    for (const Array& input : inputs) {
        const Source source = Site(this).contiguous(input);
        const bool is_constant = input.is_known() && !source.is_node();
        operands.push_back(is_constant ? std::make_shared<Expr>(Expr{.source = source}) : make_source(this, source));
    }
    Segment& segment = end_segment();
    segment.interruption = {name, operation, {}, std::move(function), reads_back};
    for (const ExprPtr& operand : operands)
        segment.interruption.inputs.push_back(operand->source);
    std::vector<Array> results;
    for (Source& result : conclude(segment)) {
        if (!reads_back)
            result.origin = add_slot(result.type, result.shape(), true);
        results.push_back(Site(reads_back ? nullptr : this).result(result, result.type));
    }
    return results;
}

Source Recorder::upload(const Source& known) const {
    if (device_->is_host() || known.origin == nullptr)
        return known;
    const Constant& constant = Constant::of(known);
    const std::shared_ptr<const Storage> copy = constant.derived<Storage>({"uploaded"}, [&] {
        const Layout whole(Shape{constant.bytes()});
        std::shared_ptr<const Storage> memory = device_->allocate(constant.bytes());
        device_->upload({memory, whole, DType::u8}, {known.origin, whole, DType::u8});
        return memory;
    });
    return {copy, known.layout, known.type};
}

void Recorder::track(const ExprPtr& expr) {
    tracked_.push_back(expr);
}

void Recorder::describe(const std::shared_ptr<const Origin>& node, const Operation* origin, std::string functions) {
    descriptions_.try_emplace(node.get(), Description{node, origin, std::move(functions)});
}

/// Schedules the nodes that arrays still read, and gives those arrays slots in their place.
Segment& Recorder::end_segment() {
    std::vector<ExprPtr> live;
    std::vector<Source> wanted;
    std::unordered_map<const Origin*, std::shared_ptr<Slot>> kept;
    for (const std::weak_ptr<Expr>& weak : std::exchange(tracked_, {})) {
        const ExprPtr expr = weak.lock();
        if (expr == nullptr)
            continue;
        live.push_back(expr);
        if (const Source& source = expr->source; source.is_node() && !kept.contains(source.origin.get())) {
            kept.emplace(source.origin.get(), add_slot(node_of(source).type, node_of(source).shape, true));
            wanted.push_back(source);
        }
    }
    Segment& segment = plan_->segments.emplace_back();
    segment.kept_count = plan_->slots.size();
    segment.nodes = std::make_shared<const Sink>(std::move(wanted));
    const Source sink{segment.nodes, Layout(Shape{}), DType::u8};
    Source nowhere{nullptr, sink.layout, sink.type};
    const auto make_temporary = [&](const Node& node) {
        const auto own = kept.find(&node);
        if (own == kept.end())
            segment.temporaries.push_back(add_slot(node.type, node.shape, false));
        return Source{own != kept.end() ? own->second : segment.temporaries.back(), Layout(node.shape), node.type};
    };
    device_->schedule(make_job(nullptr, {&sink, 1}, {&nowhere, 1}), make_temporary, [&](const Pass& pass) {
        if (pass.stages.back().step != &node_of(sink))
            add_pass(segment, pass);
    });
    descriptions_.clear();

    for (const ExprPtr& expr : live) {
        if (expr->source.is_node())
            expr->source.origin = kept.at(expr->source.origin.get());
        settled_.push_back(expr);
    }
    // A loop may collect an array in each of its segments, so many arrays are not looked through every time.
    sweep_credit_ += sweep_per_segment + live.size();
    if (sweep_credit_ >= settled_.size())
        release_slots(segment);
    return segment;
}

/// Lets a segment release the slots that no array reads any longer.
void Recorder::release_slots(Segment& segment) {
    sweep_credit_ = 0;
    std::erase_if(settled_, [](const std::weak_ptr<Expr>& weak) { return weak.expired(); });
    std::vector<std::size_t> needed;
    needed.reserve(settled_.size());
    for (const std::weak_ptr<Expr>& weak : settled_)
        needed.push_back(static_cast<const Slot&>(weak.lock()->source.storage()).number);
    std::sort(needed.begin(), needed.end());
    const auto unneeded = std::partition(held_.begin(), held_.end(), [&](std::size_t number) {
        return std::binary_search(needed.begin(), needed.end(), number);
    });
    segment.released.assign(unneeded, held_.end());
    held_.erase(unneeded, held_.end());
}

/// The scheduler's pass lives only as long as the call that it is passed to.
void Recorder::add_pass(Segment& segment, const Pass& pass) const {
    PlannedPass& planned = segment.passes.emplace_back(pass);
    for (const Stage& stage : pass.stages) {
        const auto found = descriptions_.find(static_cast<const Node*>(stage.step));
        const bool has_functions = found != descriptions_.end() && !found->second.functions.empty();
        planned.stages += text(planned.stages.empty() ? "" : ", ",
                               has_functions ? found->second.functions : std::string(stage.step->name));
        // A product or a reduction says more about a pass than the maps around it.
        if (found != descriptions_.end() && (planned.origin == nullptr || stage.step->kind != StepKind::map))
            planned.origin = found->second.origin;
    }
}

Outcome Recorder::conclude(Segment& segment) {
#if defined(WEFT_EXCEPTIONS)
    if (run_ == nullptr)
        throw NeedsData{};
#endif
    if (segments_ == run_->outcomes.size())
        plan_->run(segment, *run_);
    Outcome outcome = segment.outcome = run_->outcomes[segments_++];
    passes_ += segment.passes.size() + 1;
    if (!is_whole())
        plan_->segments.clear();
    return outcome;
}

} // namespace weft::detail::model
