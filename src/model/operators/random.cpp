// Random numbers, which are drawn anew in every run. With a seed, the runs of a loaded model follow one sequence.

#include <model/array/eager.hpp>
#include <model/backend/device.hpp>
#include <model/operators/operator.hpp>

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>

namespace weft::detail::model {
namespace {

Array draw(const Context& c, bool is_normal, const Shape& shape) {
    const std::optional<std::uint64_t> seed =
        c.has_attribute("seed") ? std::optional(std::bit_cast<std::uint64_t>(c.real("seed"))) : std::nullopt;
    return routine(
        "random", DType::f32, shape, {},
        [is_normal, shape, seed, draws = c.network().draws](const Device& device, std::span<const Source> /*inputs*/) {
            return std::vector{device.draw(is_normal, shape, seed ? &*seed : nullptr, seed ? (*draws)++ : 0)};
        },
        c.recorder());
}

DType drawn_type(const Context& c, DType usual) {
    return c.has_attribute("dtype") ? onnx_type(c.integer("dtype")).value_or(usual) : usual;
}

template <bool IsNormal, bool IsLike>
Arrays lower_random(const Context& c) {
    const Array unit = draw(c, IsNormal, IsLike ? c[0].shape() : Shape(c.attribute("shape").integers));
    const double offset = c.real(IsNormal ? "mean" : "low", 0);
    const double factor = IsNormal ? c.real("scale", 1) : c.real("high", 1) - offset;
    return cast(unit * factor + offset, drawn_type(c, IsLike ? c[0].type() : DType::f32));
}

Arrays lower_bernoulli(const Context& c) {
    return cast(draw(c, false, c[0].shape()) < cast(c[0], DType::f32), drawn_type(c, c[0].type()));
}

/// The greatest of the logarithms plus Gumbel noise is a sample.
Arrays lower_multinomial(const Context& c) {
    const Array unit = draw(c, false, {c[0].extent(0), c.integer("sample_size", 1), c[0].extent(1)});
    const Array noise = apply(Function::log, {-apply(Function::log, {unit})});
    const Array chosen = reduce(Reducer::argmax, expand_dims(cast(c[0], DType::f32), {1}) - noise, {2});
    return cast(squeeze(chosen, {2}), drawn_type(c, DType::i32));
}

std::string drawn_type_obstacle(const Operation& operation, const Network& /*network*/) {
    const auto type = operation.attributes.find("dtype");
    if (type == operation.attributes.end() || type->second.integers.empty() || onnx_type(type->second.integers[0]))
        return {};
    return "to " + onnx_type_name(type->second.integers[0]);
}

} // namespace

Operators random_operators() {
    constexpr Operator::Folding never = Operator::Folding::never;
    return {
        {"Bernoulli", &lower_bernoulli, never, &drawn_type_obstacle},
        {"Multinomial", &lower_multinomial, never, &drawn_type_obstacle},
        {"RandomNormal", &lower_random<true, false>, never, &drawn_type_obstacle},
        {"RandomNormalLike", &lower_random<true, true>, never, &drawn_type_obstacle},
        {"RandomUniform", &lower_random<false, false>, never, &drawn_type_obstacle},
        {"RandomUniformLike", &lower_random<false, true>, never, &drawn_type_obstacle},
    };
}

} // namespace weft::detail::model
