// What the passes put in the place of written-out activations, norms, phases and attention.

#include <model/array/layers.hpp>
#include <model/operators/operator.hpp>
#include <model/operators/tools.hpp>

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

/// The inputs are the imaginary and the real parts. The sign of a 0 in a spectrum means nothing, and adding 0 clears
/// it.
Arrays lower_phase(const Context& c) {
    return with_pattern_rank(c, apply(Function::atan2, {c[0] + 0, c[1] + 0}));
}

/// The inputs are the queries, the transposed keys, the values and perhaps a mask to add. The version and the attribute
/// `axis` are those of the softmax.
Arrays lower_attention(const Context& c) {
    const Array scores = matmul(c[0], c[1]) * c.real("scale");
    const Array masked = plus_optional(scores, c.optional(3));
    const Index axis = c.integer("axis", c.version() >= 13 ? -1 : 1);
    const AttentionRule rule{.scale = c.real("scale"),
                             .style =
                                 c.flag("drops_nan") ? AttentionRule::Style::drops_nan : AttentionRule::Style::plain};
    if (c[0].rank() >= 2 && c[1].rank() >= 2 && masked.shape() == scores.shape() &&
        masked.axis(axis) + 1 == masked.rank()) {
        if (Array fused = attend(c[0], move_axis(c[1], -1, -2), c[2], c.optional(3), rule))
            return fused;
    }
    const Array weights = find_operator("Softmax")->lower(c.with({masked})).at(0);
    return cast(matmul(c.flag("drops_nan") ? where(equal(weights, weights), weights, 0) : weights, c[2]), c[2].type());
}

} // namespace

Operators recognised_operators() {
    return {{"weft.Activation", &lower_activation},
            {"weft.Attention", &lower_attention, Operator::Folding::never},
            {"weft.Phase", &lower_phase},
            {"weft.Standardize", &lower_standardize}};
}

} // namespace weft::detail::model
