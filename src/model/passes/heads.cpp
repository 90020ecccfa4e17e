// A detector's heads are several convolutions of one image, with a few outputs each. Alone, each would read the whole
// image and leave most of a register empty.

#include <weft/core/catching.hpp>

#include <model/array/constant.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail::model {
namespace {

class HeadMerger {
public:
    HeadMerger(Network& network, const Uses& uses, Graph& graph) : network_(&network), uses_(&uses), graph_(&graph) {
        std::map<TensorId, std::size_t> latest; // of the sets that read each image
        for (Operation& operation : graph.operations) {
            if (!is_narrow_convolution(operation))
                continue;
            readers_[operation.inputs[0]] = &operation;
            if (integer_attribute(operation, "group", 1) != 1)
                continue;
            const auto found = latest.find(operation.inputs[0]);
            if (found == latest.end() || !can_join(sets_[found->second], operation)) {
                latest[operation.inputs[0]] = sets_.size();
                sets_.emplace_back();
            }
            sets_[latest[operation.inputs[0]]].push_back(&operation);
        }
    }

    void merge_all() {
        const auto merge_sets = [&] {
            for (Heads& heads : sets_) {
                const auto is_unmerged = [](const Operation* head) { return head->type == "Conv"; };
                if (heads.size() < 2 || !std::ranges::all_of(heads, is_unmerged))
                    continue;
                std::vector<Operation>& merged = inserted_[heads[0]];
                merged.push_back(merge(heads, heads[0]->inputs[0], 1));
                for (heads = depthwise_readers(heads); !heads.empty(); heads = depthwise_readers(heads))
                    merged.push_back(merge(heads, merged.back().outputs[0], channels_of(heads)));
            }
        };
        catching<Budget::Spent>(merge_sets, [](const Budget::Spent& /*spent*/) {});
        std::vector<Operation> operations;
        for (Operation& operation : graph_->operations) {
            if (const auto found = inserted_.find(&operation); found != inserted_.end())
                operations.insert(operations.end(), found->second.begin(), found->second.end());
            operations.push_back(std::move(operation));
        }
        graph_->operations = std::move(operations);
    }

private:
    using Heads = std::vector<Operation*>;

    static constexpr Index most_channels = 16;

    [[nodiscard]] Array weights_of(const Operation& head) const { return uses_->constant(Uses::input(head, 1)); }

    [[nodiscard]] Index channels_of(const Heads& heads) const {
        Index count = 0;
        for (const Operation* const head : heads)
            count += weights_of(*head).extent(0);
        return count;
    }

    [[nodiscard]] bool is_narrow_convolution(const Operation& operation) const {
        if (operation.type != "Conv" || operation.user_function != nullptr || operation.outputs.size() != 1 ||
            Uses::input(operation, 0) == no_tensor)
            return false;
        const Array weights = weights_of(operation);
        if (!weights || weights.type() != DType::f32 || weights.rank() < 3 || weights.size() == 0 ||
            weights.extent(0) >= most_channels)
            return false;
        const Array bias = uses_->constant(Uses::input(operation, 2));
        return Uses::input(operation, 2) == no_tensor ||
               (bias && bias.type() == DType::f32 && bias.shape() == Shape{weights.extent(0)});
    }

    /// Whether they fit together, and differ only in their outputs and groups.
    [[nodiscard]] bool can_join(const Heads& heads, const Operation& other) const {
        const auto window_of = [&](const Operation& head) {
            std::map<std::string, std::pair<std::vector<Index>, std::vector<std::string>>> window;
            for (const auto& [name, attribute] : head.attributes)
                window[name] = {attribute.integers, attribute.texts};
            const Shape shape = weights_of(head).shape();
            window["group"] = {{shape.begin() + 1, shape.end()}, {}};
            return window;
        };
        return channels_of(heads) + weights_of(other).extent(0) <= most_channels &&
               window_of(*heads[0]) == window_of(other);
    }

    /// The depthwise convolution that follows each of the heads, which have become slices, or else none.
    [[nodiscard]] Heads depthwise_readers(const Heads& slices) const {
        Heads readers;
        for (const Operation* const slice : slices) {
            const Index channels = integer_attribute(*slice, "ends", 0) - integer_attribute(*slice, "starts", 0);
            const auto found = readers_.find(slice->outputs[0]);
            if (found == readers_.end() || found->second->type != "Conv")
                return {};
            const Operation& reader = *found->second;
            if (integer_attribute(reader, "group", 1) != channels || weights_of(reader).extent(0) != channels ||
                weights_of(reader).extent(1) != 1 || (!readers.empty() && !can_join(readers, reader)))
                return {};
            readers.push_back(found->second);
        }
        return readers;
    }

    /// Returns one convolution of the image with the outputs of all, and turns each into a slice of its result.
    Operation merge(const Heads& heads, TensorId image, Index groups) {
        std::vector<Array> weights;
        std::vector<Array> biases;
        for (const Operation* const head : heads) {
            const Array bias = uses_->constant(Uses::input(*head, 2));
            weights.push_back(weights_of(*head));
            biases.push_back(bias ? bias : full(DType::f32, {weights.back().extent(0)}, 0));
        }
        Operation merged = *heads[0];
        merged.attributes["group"].integers = {groups};
        merged.inputs = {image, network_->add({.name = "weights", .constant = concatenate(weights, 0)}),
                         network_->add({.name = "bias", .constant = concatenate(biases, 0)})};
        merged.outputs = {network_->add({.name = "heads"})};
        Index first = 0;
        for (std::size_t number = 0; number < heads.size(); ++number) {
            Operation slice{"Slice", heads[number]->name, 1, merged.outputs};
            slice.attributes["axes"].integers = {1};
            slice.attributes["starts"].integers = {first};
            slice.attributes["ends"].integers = {first += weights[number].extent(0)};
            Uses::replace(*heads[number], std::move(slice));
        }
        return merged;
    }

    Network* network_;
    const Uses* uses_;
    Graph* graph_;
    std::vector<Heads> sets_;
    std::map<TensorId, Operation*> readers_;                      // a narrow convolution of each image that has one
    std::map<const Operation*, std::vector<Operation>> inserted_; // before each operation
};

} // namespace

void merge_heads(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs)
        HeadMerger(network, uses, graph).merge_all();
}

} // namespace weft::detail::model
