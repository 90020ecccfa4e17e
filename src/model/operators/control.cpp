// Operators that run graphs. A branch or a loop is unrolled into the plan, which reads a condition back only if it is
// not known.

#include <model/operators/operator.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail::model {
namespace {

Arrays lower_if(const Context& c) {
    return c.run(to_integer(c[0]) != 0 ? "then_branch" : "else_branch", {});
}

/// The values that a loop carries from one step to the next, and those that it collects.
class Iterations {
public:
    Iterations(const Context& c, std::vector<Array> initial, std::size_t skipped)
        : carried(std::move(initial)), c_(&c), skipped_(skipped) {
        require(c.output_count() >= carried.size(), "it carries ", carried.size(), " values, but has fewer outputs");
        collected_.resize(c.output_count() - carried.size());
    }

    std::vector<Array> carried;

    /// Runs the body, and returns its outputs.
    Arrays step(std::vector<Array> before, const std::vector<Array>& after) {
        const std::size_t count = carried.size();
        before.insert(before.end(), carried.begin(), carried.end());
        before.insert(before.end(), after.begin(), after.end());
        carried.clear();
        Arrays results = c_->run("body", std::move(before));
        require(results.size() >= skipped_ + count + collected_.size(), "its body has too few outputs");
        for (std::size_t i = 0; i < count; ++i)
            carried.push_back(results[skipped_ + i]);
        for (std::size_t i = 0; i < collected_.size(); ++i)
            collected_[i].push_back(results[skipped_ + count + i]);
        return results;
    }

    /// The carried values, and then each collection, stacked along its axis and perhaps reversed.
    Arrays outputs(std::vector<Index> axes = {}, std::vector<Index> reversed = {}) {
        axes.resize(collected_.size());
        reversed.resize(collected_.size());
        Arrays all = carried;
        for (std::size_t i = 0; i < collected_.size(); ++i) {
            if (reversed[i] != 0)
                std::reverse(collected_[i].begin(), collected_[i].end());
            all.push_back(collected_[i].empty() ? move_axis(nothing(all.size()), 0, axes[i])
                                                : stack(collected_[i], axes[i]));
        }
        return all;
    }

private:
    /// Without a step, only the declaration of the body's output gives its shape.
    [[nodiscard]] Array nothing(std::size_t output) const {
        const Graph& body = c_->network().graphs[c_->attribute("body").graph.value_or(0)];
        require(skipped_ + output < body.outputs.size(), "its body has too few outputs");
        const GraphTensor& declared = c_->network().tensors[body.outputs[skipped_ + output]];
        Shape shape{0};
        for (const Index extent : declared.shape.value_or(Shape()))
            shape.push_back(std::max<Index>(extent, 0));
        return full(declared.type.value_or(DType::f32), shape, 0);
    }

    const Context* c_;
    std::size_t skipped_; // outputs of the body before the carried values
    std::vector<std::vector<Array>> collected_;
};

Arrays lower_loop(const Context& c) {
    require(c.inputs().size() >= 2 && (c.has(0) || c.has(1)), "it has neither a count nor a condition");
    Iterations loop(c, {c.inputs().begin() + 2, c.inputs().end()}, 1);
    const Index count = c.has(0) ? to_integer(c[0]) : max_v<Index>;
    Array goes_on = c.has(1) ? c[1] : full(DType::boolean, {}, 1);
    for (Index step = 0; step < count; ++step) {
        // As in ONNX Runtime, the body can end a loop that was given no condition.
        goes_on = fetch(goes_on);
        if (to_integer(goes_on) == 0)
            break;
        goes_on = loop.step({full(DType::i64, {}, step), goes_on}, {})[0];
    }
    return loop.outputs();
}

Arrays scan_sequences(const Context& c, const std::vector<Array>& inputs, const char* directions) {
    const Index scanned = c.integer("num_scan_inputs");
    require(scanned >= 1 && scanned <= std::ssize(inputs), "num_scan_inputs cannot be ", scanned);
    std::vector<Array> sequences(inputs.end() - static_cast<std::ptrdiff_t>(scanned), inputs.end());
    std::vector<Index> axes = c.integers("scan_input_axes");
    std::vector<Index> reversed = c.integers(directions);
    axes.resize(sequences.size());
    reversed.resize(sequences.size());
    for (std::size_t i = 0; i < sequences.size(); ++i) {
        sequences[i] = move_axis(reversed[i] != 0 ? flip(sequences[i], axes[i]) : sequences[i], axes[i], 0);
        require(sequences[i].extent(0) == sequences[0].extent(0), "its sequences differ in length");
    }
    Iterations loop(c, {inputs.begin(), inputs.end() - std::ssize(sequences)}, 0);
    for (Index step = 0; step < sequences[0].extent(0); ++step) {
        std::vector<Array> items;
        items.reserve(sequences.size());
        for (const Array& sequence : sequences)
            items.push_back(select(sequence, 0, step));
        loop.step({}, items);
    }
    return loop.outputs(c.integers("scan_output_axes"), c.integers("scan_output_directions"));
}

/// In opset 8 every tensor has a batch axis, and the first input gives the length of each item.
Arrays scan_batch(const Context& c) {
    const Index scanned = c.integer("num_scan_inputs");
    require(scanned >= 1 && scanned < std::ssize(c.inputs()), "num_scan_inputs cannot be ", scanned);
    const std::size_t states = c.inputs().size() - 1 - static_cast<std::size_t>(scanned);
    const Index steps = c.inputs().back().extent(1);
    std::vector<std::vector<Array>> items(c.output_count());
    for (Index item = 0; item < c[1].extent(0); ++item) {
        const Index length = c.has(0) ? to_integer(select(fetch(c[0]), 0, item)) : steps;
        std::vector<Array> inputs;
        for (std::size_t i = 1; i < c.inputs().size(); ++i)
            inputs.push_back(i > states ? narrow(select(c[i], 0, item), 0, 0, length) : select(c[i], 0, item));
        const Arrays results = scan_sequences(c, inputs, "directions");
        for (std::size_t i = 0; i < items.size(); ++i) {
            const Shape none(std::vector<Index>(results[i].shape().size()));
            Shape missing = none;
            missing[0] = i < states ? 0 : steps - length;
            items[i].push_back(i < states ? results[i] : pad(results[i], none, missing, BorderMode::constant));
        }
    }
    Arrays outputs;
    for (const std::vector<Array>& batch : items)
        outputs.push_back(stack(batch, 0));
    return outputs;
}

Arrays lower_scan(const Context& c) {
    return c.version() < 9 ? scan_batch(c) : scan_sequences(c, c.inputs(), "scan_input_directions");
}

Arrays lower_sequence_map(const Context& c) {
    std::vector<std::vector<Array>> results(c.output_count());
    for (std::size_t item = 0; item < c[0].items().size(); ++item) {
        std::vector<Array> inputs;
        for (const Array& input : c.inputs()) {
            require(!input.is_sequence() || input.items().size() == c[0].items().size(),
                    "its sequences differ in length");
            inputs.push_back(input.is_sequence() ? input.items()[item] : input);
        }
        const Arrays outputs = c.run("body", std::move(inputs));
        require(outputs.size() >= results.size(), "its body has too few outputs");
        for (std::size_t i = 0; i < results.size(); ++i)
            results[i].push_back(outputs[i]);
    }
    Arrays sequences;
    for (std::vector<Array>& items : results)
        sequences.push_back(Array::sequence(std::move(items)));
    return sequences;
}

} // namespace

Operators control_operators() {
    constexpr Operator::Folding never = Operator::Folding::never;
    return {
        {"Identity", [](const Context& c) -> Arrays { return c.optional(0); }},
        {"If", &lower_if, never},
        {"Loop", &lower_loop, never},
        {"Scan", &lower_scan, never},
        {"SequenceMap", &lower_sequence_map, never},
    };
}

} // namespace weft::detail::model
