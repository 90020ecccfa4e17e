// What passes/patterns.cpp puts in the place of written-out activations and norms.

#include <model/operators/operator.hpp>

namespace weft::detail::model {
namespace {

/// The constants of a pattern may have had more axes than its input.
Array with_pattern_rank(const Context& c, Array x) {
    while (x.rank() < c.integer("rank"))
        x = expand_dims(x, {0});
    return x;
}

Arrays lower_activation(const Context& c) {
    const Function function = static_cast<Function>(c.integer("function"));
    return with_pattern_rank(c, function == Function::swish ? apply(function, {c[0], c.real("beta")})
                                                            : apply(function, {c[0]}));
}

Arrays lower_standardize(const Context& c) {
    return with_pattern_rank(c, standardize(c[0], c.integers("axes"), c.real("epsilon")));
}

} // namespace

Operators recognised_operators() {
    return {{"weft.Activation", &lower_activation}, {"weft.Standardize", &lower_standardize}};
}

} // namespace weft::detail::model
