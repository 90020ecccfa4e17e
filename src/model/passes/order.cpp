// Checks the structure of a network, and orders its graphs and operations.

#include <model/errors.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail::model {
namespace {

enum class Visit : std::uint8_t { none, open, done };

class Nesting {
public:
    explicit Nesting(const Network& network) : network_(&network), heights_(network.graphs.size()) {}

    std::vector<std::size_t> order;

    /// Returns the number of levels from this graph down.
    std::size_t visit(std::size_t graph, std::size_t depth) {
        const auto check = [](std::size_t levels) {
            require(levels <= deepest_nesting, "its graphs are cyclic, or nested more than ", deepest_nesting, " deep");
        };
        check(depth + heights_[graph]);
        if (heights_[graph] != 0)
            return heights_[graph];
        std::size_t below = 0;
        for (const Operation& operation : network_->graphs[graph].operations) {
            for (const auto& [name, attribute] : operation.attributes)
                below = attribute.graph ? std::max(below, visit(*attribute.graph, depth + 1)) : below;
        }
        order.push_back(graph);
        return heights_[graph] = below + 1;
    }

    [[nodiscard]] bool is_reached(std::size_t graph) const { return heights_[graph] != 0; }

private:
    const Network* network_;
    std::vector<std::size_t> heights_;
};

class Ordering {
public:
    explicit Ordering(Network& network)
        : network_(&network), writers_(network.tensors.size()), free_(network.graphs.size()) {}

    void order(std::size_t number) {
        Graph& graph = network_->graphs[number];
        for (const TensorId input : graph.inputs)
            note_writer(input, {&graph, is_input});
        Reads reads(graph.operations.size());
        for (std::size_t place = 0; place < graph.operations.size(); ++place) {
            const Operation& operation = graph.operations[place];
            for (const TensorId output : operation.outputs)
                note_writer(output, {&graph, place});
            reads[place] = tensors_read(operation, free_);
        }
        std::vector<TensorId>& free = free_[number];
        const auto note_reader = [&](TensorId tensor) {
            if (tensor != no_tensor && writers_[tensor].graph != &graph && !network_->tensors[tensor].constant)
                free.push_back(tensor);
        };
        std::for_each(graph.outputs.begin(), graph.outputs.end(), note_reader);
        for (const std::vector<TensorId>& read : reads)
            std::for_each(read.begin(), read.end(), note_reader);
        std::sort(free.begin(), free.end());
        free.erase(std::unique(free.begin(), free.end()), free.end());
        sort(graph, reads);
    }

    void check_entry(std::size_t graph) const {
        for (const TensorId tensor : free_[graph])
            fail<ValueError>("the tensor ", name_of_tensor(tensor), " is read, but nothing writes it");
    }

private:
    using Reads = std::vector<std::vector<TensorId>>;

    static constexpr std::size_t is_input = ~std::size_t{0};

    struct Writer {
        const Graph* graph = nullptr;
        std::size_t place = 0;
    };

    [[nodiscard]] std::string name_of_tensor(TensorId tensor) const { return quoted(network_->tensors[tensor].name); }

    void note_writer(TensorId tensor, const Writer& writer) {
        if (tensor == no_tensor)
            return;
        if (writers_[tensor].graph != nullptr || network_->tensors[tensor].constant)
            fail<ValueError>("the tensor ", name_of_tensor(tensor), " is written twice, or is a constant too");
        writers_[tensor] = writer;
    }

    /// Depth first, without recursion. An order that is already valid stays, which operations with state rely on.
    void sort(Graph& graph, const Reads& reads) const {
        std::vector<Visit> visits(graph.operations.size());
        std::vector<Operation> sorted;
        sorted.reserve(graph.operations.size());
        std::vector<std::pair<std::size_t, std::size_t>> path; // operations, and how many of their inputs are done
        for (std::size_t first = 0; first < graph.operations.size(); ++first) {
            if (visits[first] == Visit::none)
                path.emplace_back(first, 0);
            while (!path.empty()) {
                auto& [place, next] = path.back();
                Operation& operation = graph.operations[place];
                visits[place] = next < reads[place].size() ? Visit::open : Visit::done;
                if (visits[place] == Visit::done) {
                    sorted.push_back(std::move(operation));
                    path.pop_back();
                    continue;
                }
                const TensorId tensor = reads[place][next++];
                if (writers_[tensor].graph != &graph || writers_[tensor].place == is_input)
                    continue;
                const std::size_t writer = writers_[tensor].place;
                if (visits[writer] == Visit::open)
                    fail<ValueError>(place_of(&operation), ": the graph has a cycle through ", name_of_tensor(tensor));
                if (visits[writer] == Visit::none)
                    path.emplace_back(writer, 0);
            }
        }
        graph.operations = std::move(sorted);
    }

    Network* network_;
    std::vector<Writer> writers_;
    std::vector<std::vector<TensorId>> free_; // what each graph reads from outside
};

} // namespace

std::vector<std::size_t> nest_graphs(Network& network) {
    Nesting nesting(network);
    for (const Entry& entry : network.entries)
        nesting.visit(entry.graph, 0);
    for (std::size_t graph = 0; graph < network.graphs.size(); ++graph) {
        if (!nesting.is_reached(graph))
            network.graphs[graph] = {};
    }
    return nesting.order;
}

void order_operations(Network& network, const std::vector<std::size_t>& graphs) {
    Ordering ordering(network);
    for (const std::size_t graph : graphs)
        ordering.order(graph);
    for (const Entry& entry : network.entries) {
        ordering.check_entry(entry.graph);
        require(!network.graphs[entry.graph].outputs.empty() || has_state(network), "the graph has no outputs");
    }
}

} // namespace weft::detail::model
