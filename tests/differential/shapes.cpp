// Joins, pads, rolls and tiles.

#include "differential/family.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace test::shapes {
namespace {

/// The array of a shape whose index along each axis comes from `source(axis, index)`, where -1 stands for `outside`.
template <class Source>
Array remapped(const Array& array, const Dims& shape, const Source& source, Real outside = 0) {
    return generate(shape, [&](Dims index) {
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            index[axis] = source(axis, index[axis]);
            if (index[axis] < 0)
                return outside;
        }
        return array.at(index);
    });
}

template <class B>
void check_pad(Trial& trial, const Operand<int, B>& x) {
    const Dims& shape = x.values.shape;
    const std::int64_t widest = shape.size() < 3 ? 20 : 2;
    std::vector<std::array<std::int64_t, 2>> widths;
    Dims padded;
    for (const std::int64_t extent : shape) {
        widths.push_back({trial.between(0, widest), trial.between(0, widest)});
        padded.push_back(extent + widths.back()[0] + widths.back()[1]);
    }
    const Edge edge = trial.edge();
    trial.note(edge.name());
    const auto source = [&](std::size_t axis, std::int64_t i) {
        return border_position(i - widths[axis][0], shape[axis], edge);
    };
    trial.check("pad", pad(x.view, widths, {edge.as<wf::Border>()}), remapped(x.values, padded, source, edge.value));
}

template <class B>
void check_roll(Trial& trial, const Operand<int, B>& x) {
    const Dims& shape = x.values.shape;
    Dims axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    Dims shifts(shape.size());
    for (std::int64_t& shift : shifts)
        shift = trial.between(-400, 400);
    trial.check("roll", roll(x.view, shifts, axes), remapped(x.values, shape, [&](std::size_t axis, std::int64_t i) {
                    return ((i - shifts[axis]) % shape[axis] + shape[axis]) % shape[axis];
                }));
}

template <class B>
void check_tile(Trial& trial, const Operand<int, B>& x) {
    const Dims& shape = x.values.shape;
    Dims counts;
    Dims tiled;
    for (const std::int64_t extent : shape) {
        counts.push_back(trial.between(1, 2));
        tiled.push_back(extent * counts.back());
    }
    trial.check("tile", tile(x.view, counts),
                remapped(x.values, tiled, [&](std::size_t axis, std::int64_t i) { return i % shape[axis]; }));
}

template <class B>
void check_repeat(Trial& trial, const Operand<int, B>& x) {
    Dims shape = x.values.shape;
    const std::size_t along = trial.bits() % shape.size();
    const std::int64_t count = trial.between(1, 4);
    shape[along] *= count;
    trial.check(
        "repeat", repeat(x.view, count, along),
        remapped(x.values, shape, [&](std::size_t axis, std::int64_t i) { return axis == along ? i / count : i; }));
}

/// Two pieces of `x`, which may be empty, around an operand with other strides.
template <class B>
void check_join(Trial& trial, const Operand<int, B>& x) {
    Dims shape = x.values.shape;
    const std::size_t along = trial.bits() % shape.size();
    const std::int64_t cut = trial.between(0, shape[along]);
    const std::int64_t added = shape[along] = trial.between(1, 4);
    const Operand<int, B> y = trial.operand<int, B>(shape, -999, 999);
    shape[along] += x.values.shape[along];
    const std::vector<wf::View<const int, B>> ends = split(x.view, Dims{cut}, along);
    trial.check("concatenate", concatenate(std::vector{ends[0], y.view, ends[1]}, along), generate(shape, [&](Dims at) {
                    const bool is_added = at[along] >= cut && at[along] < cut + added;
                    at[along] -= is_added ? cut : at[along] < cut ? 0 : added;
                    return (is_added ? y : x).values.at(at);
                }));
}

} // namespace

DIFFERENTIAL_TEST_CASE("joins and pads", 500, 5) {
    const std::array operations{check_pad<B>, check_roll<B>, check_join<B>, check_tile<B>, check_repeat<B>};
    const std::size_t turn = trial.turn(operations.size());
    const bool needs_axis = turn == 2 || turn == 4;
    const Dims shape = trial.shape(trial.size(400, 20'000), needs_axis ? 1 : 0);
    operations[turn](trial, trial.operand<int, B>(shape, -999, 999));
}

TEST_CASE("tile and repeat at rank 8") {
    Trial trial(0);
    for (int round = 0; round < 3; ++round) {
        const Operand<int, wf::Cpu> x = trial.operand<int, wf::Cpu>(Dims(8, 2), -999, 999);
        trial.check("tile", tile(x.view, Dims(8, 2)),
                    remapped(x.values, Dims(8, 4), [](std::size_t, std::int64_t i) { return i % 2; }));
        check_repeat(trial, x);
    }
}

} // namespace test::shapes
