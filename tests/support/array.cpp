#include "support/array.hpp"

#include <cmath>
#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace test {
namespace {

std::size_t count_of(const Dims& shape) {
    std::size_t count = 1;
    for (const std::int64_t extent : shape)
        count *= static_cast<std::size_t>(extent);
    return count;
}

void advance(Dims& index, const Dims& shape) {
    for (std::size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];)
        index[axis] = 0;
}

bool same(Real a, Real b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

} // namespace

Array::Array(Dims extents, std::vector<Real> elements) : shape(std::move(extents)), values(std::move(elements)) {
    if (values.size() != count_of(shape))
        throw std::logic_error(std::to_string(values.size()) + " values cannot fill the shape " + to_text(shape));
}

Real Array::at(const Dims& index) const {
    const std::size_t skipped = index.size() - shape.size();
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[skipped + axis]);
    return values.at(static_cast<std::size_t>(position));
}

Array list(std::vector<Real> values) {
    const Dims shape{static_cast<std::int64_t>(values.size())};
    return {shape, std::move(values)};
}

Array generate(const Dims& shape, const std::function<Real(const Dims&)>& element) {
    Array result = constant(shape, 0);
    Dims index(shape.size());
    for (Real& value : result.values) {
        value = element(index);
        advance(index, shape);
    }
    return result;
}

Array transform(const Array& a, const std::function<Real(Real)>& function) {
    return transform(a, a, [&](Real x, Real) { return function(x); });
}

Array transform(const Array& a, const Array& b, const std::function<Real(Real, Real)>& function) {
    Array result = a;
    for (std::size_t i = 0; i < a.values.size(); ++i)
        result.values[i] = function(a.values[i], b.values.at(i));
    return result;
}

Array constant(const Dims& shape, Real value) {
    return {shape, std::vector<Real>(count_of(shape), value)};
}

Array iota(const Dims& shape) {
    std::int64_t next = 0;
    return generate(shape, [&](const Dims&) { return next++; });
}

Array noise(const Dims& shape, std::int64_t low, std::int64_t high, std::uint32_t seed) {
    Random random(seed);
    return generate(shape, [&](const Dims&) { return random.between(low, high); });
}

std::string difference(const Array& actual, const Array& expected) {
    if (actual.shape != expected.shape)
        return "the shape is " + to_text(actual.shape) + ", not " + to_text(expected.shape);
    Dims index(actual.shape.size());
    for (std::size_t i = 0; i < actual.values.size(); ++i, advance(index, actual.shape)) {
        if (same(actual.values[i], expected.values[i]))
            continue;
        std::ostringstream text;
        text.precision(20);
        text << "element " << to_text(index) << " of " << to_text(actual.shape) << " is " << actual.values[i]
             << ", not " << expected.values[i];
        return text.str();
    }
    return {};
}

std::string to_text(const Dims& dims) {
    std::string text = "(";
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
        text.append(axis == 0 ? "" : ", ").append(std::to_string(dims[axis]));
    return text + (dims.size() == 1 ? ",)" : ")");
}

} // namespace test
