#pragma once

// An operator is a function from arrays to arrays, which is called when a plan is made, and not when it runs. Each file
// of this folder gives the rows of one family, and table.cpp joins them.

#include <weft/core/message.hpp>

#include <model/array/array.hpp>
#include <model/errors.hpp>
#include <model/graph.hpp>
#include <model/onnx/types.hpp>
#include <model/selection.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail::model {

class Interpreter;
class Recorder;

/// The outputs of an operator. There may be more than the operation names.
struct Arrays : std::vector<Array> {
    using std::vector<Array>::vector;
    Arrays(Array only) { push_back(std::move(only)); }
    Arrays(std::vector<Array> all) : std::vector<Array>(std::move(all)) {}
};

/// One operation and its inputs. Asking for what is missing throws, and the caller adds the operation's name.
class Context {
public:
    Context(Interpreter& interpreter, const Operation& operation, std::vector<Array> inputs)
        : interpreter_(&interpreter), operation_(&operation), inputs_(std::move(inputs)) {}

    /// The same operation with other inputs, for an operator that is built on another.
    [[nodiscard]] Context with(std::vector<Array> inputs) const {
        return {*interpreter_, *operation_, std::move(inputs)};
    }

    [[nodiscard]] const Operation& operation() const { return *operation_; }
    [[nodiscard]] Index version() const { return operation_->version; }

    [[nodiscard]] const std::vector<Array>& inputs() const { return inputs_; }
    [[nodiscard]] bool has(std::size_t input) const { return input < inputs_.size() && inputs_[input]; }
    [[nodiscard]] const Array& operator[](std::size_t input) const;
    [[nodiscard]] Array optional(std::size_t input) const { return has(input) ? inputs_[input] : Array(); }

    [[nodiscard]] std::size_t output_count() const { return operation_->outputs.size(); }
    [[nodiscard]] bool wants(std::size_t output) const;

    /// What the file declares about a tensor.
    [[nodiscard]] const GraphTensor& input_tensor(std::size_t input) const;
    [[nodiscard]] const GraphTensor& output_tensor(std::size_t output = 0) const;
    [[nodiscard]] const Network& network() const;

    // Attributes. Without a default, one must be there.
    [[nodiscard]] bool has_attribute(std::string_view name) const;
    [[nodiscard]] const Attribute& attribute(std::string_view name) const;
    [[nodiscard]] Index integer(std::string_view name, std::optional<Index> usual = {}) const;
    [[nodiscard]] bool flag(std::string_view name, bool usual = false) const;
    [[nodiscard]] double real(std::string_view name, std::optional<double> usual = {}) const;
    [[nodiscard]] std::string_view text(std::string_view name, std::string_view usual = {}) const;
    /// Empty if it is missing.
    [[nodiscard]] std::vector<Index> integers(std::string_view name) const;
    /// From an input, or else from the attribute that older versions of the operator have in its place, or else empty.
    [[nodiscard]] std::vector<Index> integers(std::size_t input, std::string_view name) const;
    /// The position of a text attribute among the choices, of which the first is the default.
    [[nodiscard]] std::size_t choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

    /// The outputs of the graph in the attribute of this name.
    [[nodiscard]] Arrays run(std::string_view name, std::vector<Array> inputs) const;

    /// What `prepare` gives, which reads only these inputs and the attributes. If the inputs are constants of the model
    /// or absent, it is called once for all plans. An operation has at most one such call.
    [[nodiscard]] Arrays once(std::initializer_list<std::size_t> inputs, const std::function<Arrays()>& prepare) const;

    /// Gives an input that is state its value for the following operations and the next run.
    void update(std::size_t input, const Array& value) const;
    /// State that operators name themselves. It is absent until it is first assigned, and after a reset.
    [[nodiscard]] Array& variable(const std::string& name) const;

    /// For array/eager.hpp. It is null while constants are folded.
    [[nodiscard]] Recorder* recorder() const;

private:
    Interpreter* interpreter_;
    const Operation* operation_;
    std::vector<Array> inputs_;
};

struct Operator {
    /// Whether it is evaluated as the model is loaded, if all its inputs are constants. An operator that is random, has
    /// state, runs graphs, or whose work far exceeds the size of its operands is not.
    enum class Folding : bool { allowed, never };

    using Lower = Arrays (*)(const Context& context);
    /// Says what of an operation's attributes or declared types is not supported, or nothing. Loading then lists it.
    using Obstacle = std::string (*)(const Operation& operation, const Network& network);

    /// A row that the selection leaves out is all null, so its functions are never linked.
    consteval Operator(const char* name, Lower function, Folding folds = Folding::allowed, Obstacle check = nullptr)
        : folding(folds) {
        if (is_selected({"operator", name})) {
            type = name;
            lower = function;
            obstacle = check;
        }
    }

    /// A definition outside the table, which every selection has.
    constexpr explicit Operator(Lower function) : lower(function), folding(Folding::never) {}

    const char* type = nullptr;
    Lower lower = nullptr;
    Folding folding;
    Obstacle obstacle = nullptr;
};

using Operators = std::vector<Operator>;

/// Null if there is none. A library with a selection throws ValueError instead.
const Operator* find_operator(std::string_view type);

} // namespace weft::detail::model
