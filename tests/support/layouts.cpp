#include "support/layouts.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

namespace test {
namespace {

std::size_t position_of(const Placement& placement, const Dims& index) {
    return static_cast<std::size_t>(
        std::inner_product(index.begin(), index.end(), placement.strides.begin(), placement.offset));
}

template <class T>
void shuffle(Random& random, std::vector<T>& items) {
    for (std::size_t i = 1; i < items.size(); ++i)
        std::swap(items[i], items[static_cast<std::size_t>(random.bits() % (i + 1))]);
}

} // namespace

Array Placement::read(const Array& flat) const {
    return generate(shape, [&](const Dims& index) { return flat.values.at(position_of(*this, index)); });
}

void Placement::write(Array& flat, const Array& values) const {
    generate(shape, [&](const Dims& index) { return flat.values.at(position_of(*this, index)) = values.at(index); });
}

std::string Placement::describe() const {
    return "shape " + to_text(shape) + ", strides " + to_text(strides) + ", offset " + std::to_string(offset);
}

Dims random_shape(Random& random, std::int64_t elements) {
    Dims shape(random.pick<std::size_t>({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5}));
    for (std::int64_t& extent : shape) {
        const bool takes_the_rest = &extent == &shape.back() && !random.one_in(4);
        extent = std::min(elements, random.pick<std::int64_t>({1, 2, 3, 3, 4, 7, 8, 16, 33, 64, 100, 191, 192, 300}));
        extent = takes_the_rest ? random.between(elements / 2 + 1, elements) : extent;
        elements /= extent;
    }
    shuffle(random, shape);
    return shape;
}

Dims random_broadcast(Random& random, Dims shape) {
    if (!random.one_in(3))
        return shape;
    shape.erase(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(random.between(0, std::ssize(shape)) / 2));
    for (std::int64_t& extent : shape)
        extent = random.one_in(2) ? 1 : extent;
    return shape;
}

Placement dense_placement(const Dims& shape) {
    Placement placement{shape, shape, 0, 1};
    for (std::size_t axis = shape.size(); axis-- > 0; placement.end *= shape[axis])
        placement.strides[axis] = placement.end;
    return placement;
}

Placement random_placement(Random& random, const Dims& shape) {
    std::vector<std::size_t> innermost_first(shape.size());
    std::iota(innermost_first.rbegin(), innermost_first.rend(), std::size_t{0});
    const bool contiguous = random.one_in(4);
    if (!contiguous && random.one_in(2))
        shuffle(random, innermost_first);

    Placement placement{shape, shape, random.pick<std::int64_t>({0, 0, 1, 2, 37})};
    std::int64_t stride = contiguous ? 1 : random.pick<std::int64_t>({1, 1, 1, 1, 2, 3, 4, 5});
    placement.end = placement.offset + 1;
    for (const std::size_t axis : innermost_first) {
        const bool reversed = !contiguous && random.one_in(5);
        placement.strides[axis] = reversed ? -stride : stride;
        placement.offset += reversed ? (shape[axis] - 1) * stride : 0;
        placement.end += (shape[axis] - 1) * stride;
        stride = stride * shape[axis] + (!contiguous && random.one_in(4) ? random.between(1, 3) : 0);
    }
    return placement;
}

} // namespace test
