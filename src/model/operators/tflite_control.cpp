// Subgraphs and resource variables. The handle of a variable is its number, which the reader gives it.

#include <model/operators/tflite.hpp>

namespace weft::detail::model::tflite {
namespace {

Arrays branch(const Context& c) {
    const char* graph = to_integer(c[0]) != 0 ? "then_subgraph" : "else_subgraph";
    return c.run(graph, {c.inputs().begin() + 1, c.inputs().end()});
}

Arrays loop(const Context& c) {
    constexpr Index most_iterations = Index{1} << 16U;
    Arrays values = c.inputs();
    for (Index iteration = 0;; ++iteration) {
        const Arrays condition = c.run("cond_subgraph", values);
        require(condition.size() == 1, "the condition must have one result, not ", condition.size());
        if (to_integer(condition[0]) == 0)
            return values;
        require(iteration < most_iterations, "the loop has not ended after ", most_iterations, " iterations");
        values = c.run("body_subgraph", values);
    }
}

Arrays call_once(const Context& c) {
    const std::string name = text("subgraph ", c.attribute("init_subgraph").graph.value_or(0));
    if (!c.variable(name)) {
        static_cast<void>(c.run("init_subgraph", {}));
        c.variable(name) = full(DType::boolean, {}, 1);
    }
    return {};
}

Array& resource(const Context& c) {
    return c.variable(text("resource ", to_integer(c[0])));
}

Arrays read_variable(const Context& c) {
    require(static_cast<bool>(resource(c)), "the variable has not been assigned");
    return resource(c);
}

Arrays assign_variable(const Context& c) {
    resource(c) = c[1];
    return {};
}

} // namespace

Operators control_operators() {
    return {
        unfolded("tflite.IF", &branch),
        unfolded("tflite.WHILE", &loop),
        unfolded("tflite.CALL_ONCE", &call_once),
        unfolded("tflite.STABLEHLO_COMPOSITE",
                 [](const Context& c) { return c.run("decomposition_subgraph", c.inputs()); }),
        {"tflite.VAR_HANDLE", [](const Context& c) -> Arrays { return full(DType::i32, {}, c.integer("resource")); }},
        unfolded("tflite.READ_VARIABLE", &read_variable),
        unfolded("tflite.ASSIGN_VARIABLE", &assign_variable),
    };
}

} // namespace weft::detail::model::tflite
