#include <weft/core/catching.hpp>

#include <model/readers.hpp>
#include <model/tflite/parts.hpp>

namespace weft::detail::model::tflite {
namespace {

namespace model_field {
enum : std::uint8_t { version, operator_codes, subgraphs, buffers = 4, signatures = 7 };
}
namespace subgraph_field {
enum : std::uint8_t { tensors, inputs, outputs, operators };
}
namespace operator_field {
enum : std::uint8_t { code, inputs, outputs, custom_options = 5, intermediates = 8, options_offset, options_size };
}
namespace signature_field {
enum : std::uint8_t { inputs, outputs, key, subgraph = 4 };
}

/// Calls `read` for each table, and names it in what that throws.
template <class Read>
void read_each(const char* what, const std::vector<FlatTable>& tables, const Read& read) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
        catching<Error>([&] { read(tables[i], i); },
                        [&](const Error& error) { fail<ValueError>(what, " ", i, ": ", error.what()); });
    }
}

/// The tensors of one subgraph, which counts them from 0.
struct TensorRange {
    TensorId first = 0;
    std::size_t count = 0;

    [[nodiscard]] TensorId at(Index index) const { return first + checked_index("tensor", index, count); }

    [[nodiscard]] std::vector<TensorId> list(const FlatTable& table, int field, bool are_optional = false) const {
        std::vector<TensorId> ids;
        for (const Index index : table.numbers<std::int32_t>(field))
            ids.push_back(are_optional && index == -1 ? no_tensor : at(index));
        return ids;
    }
};

class ModelReader {
public:
    explicit ModelReader(const FlatTable& model) : model_(model), tensors_(model.tables(model_field::buffers)) {}

    Network read() && {
        if (const std::uint32_t version = model_.number<std::uint32_t>(model_field::version); version != 3)
            fail<ValueError>("the schema has version ", version, ", and only version 3 is supported");
        read_each("operator code", model_.tables(model_field::operator_codes), [&](const FlatTable& code, std::size_t) {
            codes_.push_back({operator_type(code), {}, code.number<std::int32_t>(2, 1)});
            codes_.back().is_custom = !codes_.back().type.starts_with("tflite.");
        });
        const std::vector<FlatTable> subgraphs = model_.tables(model_field::subgraphs);
        if (subgraphs.empty())
            fail<ValueError>("the model has no subgraph");
        network_.graphs.resize(subgraphs.size());
        read_each("subgraph", subgraphs, [&](const FlatTable& table, std::size_t i) { read_graph(table, i); });
        read_each("signature", model_.tables(model_field::signatures),
                  [&](const FlatTable& table, std::size_t) { read_signature(table); });
        put_main_entry_first();
        return std::move(network_);
    }

private:
    void read_graph(const FlatTable& table, std::size_t number) {
        const std::vector<FlatTable> tensors = table.tables(subgraph_field::tensors);
        const std::vector<FlatTable> operators = table.tables(subgraph_field::operators);
        const TensorRange range = ranges_.emplace_back(TensorRange{network_.tensors.size(), tensors.size()});
        operation_count_ += operators.size();
        if (range.first + range.count > most_tensors || operation_count_ > most_operations)
            fail<ValueError>("a model has at most ", most_tensors, " tensors and ", most_operations, " operators");
        read_each("tensor", tensors, [&](const FlatTable& tensor, std::size_t i) {
            if (std::string& name = network_.tensors.emplace_back(tensors_.read(tensor)).name; name.empty())
                name = text("tensor_", i);
        });

        Graph& graph = network_.graphs[number];
        graph.inputs = range.list(table, subgraph_field::inputs);
        graph.outputs = range.list(table, subgraph_field::outputs);
        read_each("operator", operators, [&](const FlatTable& source, std::size_t i) {
            graph.operations.push_back(read_operation(source, range));
            graph.operations.back().name = number == 0 ? text("#", i) : text("#", i, " of subgraph ", number);
        });
        supply_empty_constants(graph, range);
    }

    Operation read_operation(const FlatTable& source, const TensorRange& range) {
        FlatFile& file = source.file();
        const Operation& code =
            codes_[checked_index("operator code", source.number<std::uint32_t>(operator_field::code), codes_.size())];
        file.charge(code.type.size(), 1);
        Operation operation = code;
        operation.inputs = range.list(source, operator_field::inputs, true);
        operation.outputs = range.list(source, operator_field::outputs, true);

        const std::uint64_t offset = source.number<std::uint64_t>(operator_field::options_offset);
        if (!operation.is_custom)
            read_builtin_options(source, network_.graphs.size(), operation);
        else if (offset > 1)
            read_custom_options(file, file.range(offset, source.number<std::uint64_t>(operator_field::options_size)),
                                operation);
        else
            read_custom_options(file, source.bytes(operator_field::custom_options), operation);

        // These tensors only carry the scales inside an integer LSTM.
        for (const TensorId id : range.list(source, operator_field::intermediates)) {
            const StoredQuantization& q = network_.tensors[id].quantization;
            operation.attributes["intermediate_scales"].reals.push_back(q.scales.empty() ? 0 : q.scales[0]);
            operation.attributes["intermediate_zero_points"].integers.push_back(q.scales.empty() ? 0
                                                                                                 : q.zero_points[0]);
        }
        if (operation.type == "tflite.VAR_HANDLE")
            number_resource(operation);
        return operation;
    }

    /// Handles with the same names are those of one variable, in whichever subgraph they are.
    void number_resource(Operation& operation) {
        const auto found = resources_.emplace(
            std::pair(operation.attributes["container"].texts, operation.attributes["shared_name"].texts),
            resources_.size());
        operation.attributes["resource"].integers = {found.first->second};
    }

    /// A constant without elements has no buffer to tell it from other tensors.
    void supply_empty_constants(const Graph& graph, const TensorRange& range) {
        std::vector<bool> is_written(range.count);
        for (const TensorId id : graph.inputs) {
            is_written[id - range.first] = true;
            network_.tensors[id].constant = {};
            network_.tensors[id].is_state = false;
        }
        for (const Operation& operation : graph.operations) {
            for (const TensorId id : operation.outputs) {
                if (id != no_tensor)
                    is_written[id - range.first] = true;
            }
        }
        for (std::size_t i = 0; i < range.count; ++i) {
            GraphTensor& tensor = network_.tensors[range.first + i];
            if (!is_written[i] && tensor.type && tensor.shape &&
                std::count(tensor.shape->begin(), tensor.shape->end(), 0) != 0 &&
                std::count(tensor.shape->begin(), tensor.shape->end(), -1) == 0)
                tensor.constant = constant(*tensor.type, *tensor.shape, {});
        }
    }

    void read_signature(const FlatTable& table) {
        Entry entry{table.text(signature_field::key),
                    checked_index("subgraph", table.number<std::uint32_t>(signature_field::subgraph), ranges_.size())};
        const TensorRange& range = ranges_[entry.graph];
        for (const FlatTable& alias : table.tables(signature_field::inputs))
            entry.input_aliases[alias.text(0)] = range.at(alias.number<std::uint32_t>(1));
        for (const FlatTable& alias : table.tables(signature_field::outputs))
            entry.output_aliases[alias.text(0)] = range.at(alias.number<std::uint32_t>(1));
        network_.entries.push_back(std::move(entry));
    }

    /// As in LiteRT, the default is the first subgraph, with or without a signature.
    void put_main_entry_first() {
        std::vector<Entry>& entries = network_.entries;
        const auto main = std::find_if(entries.begin(), entries.end(), [](const Entry& e) { return e.graph == 0; });
        if (main == entries.end())
            entries.emplace(entries.begin());
        else
            std::rotate(entries.begin(), main, main + 1);
    }

    FlatTable model_;
    TensorReader tensors_;
    Network network_;
    std::vector<Operation> codes_; ///< without tensors or attributes
    std::vector<TensorRange> ranges_;
    std::map<std::pair<std::vector<std::string>, std::vector<std::string>>, Index> resources_;
    std::size_t operation_count_ = 0;
};

} // namespace
} // namespace weft::detail::model::tflite

namespace weft::detail::model {

Network read_tflite(std::string_view bytes) {
    if (bytes.size() < 8 || bytes.substr(4, 4) != "TFL3")
        fail<ValueError>("it is not a TFLite model, which has the identifier TFL3");
    tflite::FlatFile file(bytes);
    return tflite::ModelReader(tflite::FlatTable::root(file)).read();
}

} // namespace weft::detail::model
