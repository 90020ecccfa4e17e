// Gathers, scatters and compactions.

#include "differential/family.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

namespace test::indexing {
namespace {

using std::int64_t;
using std::uint8_t;
using wf::IndexMode;

/// A strided tensor, indices into it, and by a plain loop the place in memory of each element that they select.
struct Selection {
    Placement tensor;
    Array indices = list({});
    Array places = list({}); ///< -1 for none
    int64_t axis = 0;
    bool is_along = false;
    IndexMode mode = IndexMode::raise;

    Selection(Trial& trial, int64_t elements, int64_t lowest, int64_t highest) {
        Dims shape = trial.shape(elements, 1);
        shape.resize(std::min<std::size_t>(shape.size(), 4));
        tensor = trial.placement(shape);
        const int64_t size = dense_placement(shape).end;
        axis = trial.between(0, std::ssize(shape) - 1);
        mode = trial.pick({IndexMode::raise, IndexMode::raise, IndexMode::clip, IndexMode::wrap, IndexMode::fill});

        const int64_t extent = shape[static_cast<std::size_t>(axis)];
        Dims replacing = random_shape(trial, 4 * elements / (size / extent));
        replacing.resize(std::min<std::size_t>(replacing.size(), 2));
        Dims index_shape = replacing;
        is_along = replacing.size() == shape.size() || trial.one_in(3);
        if (is_along) {
            replacing.resize(1, 3);
            index_shape = shape;
            for (int64_t& other : index_shape)
                other = trial.one_in(4) ? 1 : other;
            index_shape[static_cast<std::size_t>(axis)] = replacing[0];
        }
        const int64_t reach = mode == IndexMode::raise || trial.one_in(4) ? extent : 3 * extent;
        indices =
            trial.noise(index_shape, trial.one_in(2) ? 0 : std::max(-reach, lowest), std::min(reach - 1, highest));
        trial.note("axis " + std::to_string(axis) + ", mode " + std::to_string(static_cast<int>(mode)) + ", indices " +
                   to_text(index_shape));
        shape.insert(shape.erase(shape.begin() + axis), replacing.begin(), replacing.end());
        places = generate(shape, [&](const Dims& at) { return place_of(at, std::ssize(replacing), extent); });
    }

private:
    [[nodiscard]] Real place_of(Dims at, int64_t index_axes, int64_t extent) const {
        const Dims::iterator first = at.begin() + axis;
        int64_t index = static_cast<int64_t>(indices.at(is_along ? at : Dims(first, first + index_axes)));
        if (mode == IndexMode::clip)
            index = std::clamp<int64_t>(index, 0, extent - 1);
        if (mode == IndexMode::fill && (index < -extent || index >= extent))
            return -1;
        at.insert(at.erase(first, first + index_axes), (index % extent + extent) % extent);
        int64_t place = tensor.offset;
        for (std::size_t i = 0; i < at.size(); ++i)
            place += at[i] * tensor.strides[i];
        return static_cast<Real>(place);
    }
};

template <class I>
Selection random_selection(Trial& trial) {
    constexpr int64_t highest = sizeof(I) < 4 ? static_cast<int64_t>(std::numeric_limits<I>::max()) : 1 << 30;
    return {trial, trial.size(trial.pick({500, 2000}), 70'000), std::is_signed_v<I> ? -highest - 1 : 0, highest};
}

/// The indices as they are, since a broadcast would select other places.
template <class I, class B>
wf::View<I, B> indices_of(Trial& trial, const Selection& s) {
    const Placement placement = trial.placement(s.indices.shape);
    Array flat = constant({placement.end}, std::numeric_limits<I>::max());
    placement.write(flat, s.indices);
    return trial.buffer<I, B>(flat).view(placement);
}

template <class T, class I, class B>
void check_take(Trial& trial) {
    const Selection s = random_selection<I>(trial);
    const Array memory = trial.noise({s.tensor.end}, 0, 120);
    const wf::View<T, B> x = trial.buffer<T, B>(memory).view(s.tensor);
    const wf::View<I, B> indices = indices_of<I, B>(trial, s);
    const Array expected =
        transform(s.places, [&](Real place) { return place < 0 ? 1 : memory.values[static_cast<std::size_t>(place)]; });
    if (s.is_along)
        trial.check("take_along_axis", take_along_axis(x, indices, s.axis, {s.mode, 1}), expected);
    else
        trial.check("take", take(x, indices, s.axis, {s.mode, 1}), expected);
}

template <class T, class B>
void check_scatter(Trial& trial) {
    const Selection s = random_selection<int>(trial);
    const Operand<T, B> terms = trial.operand<T, B>(random_broadcast(trial, s.places.shape), -50, 50);
    const Array before = trial.numbers<T>({s.tensor.end}, 0, 100);
    const Buffer<T, B> memory = trial.buffer<T, B>(before);
    scatter_add(memory.view(s.tensor), indices_of<int, B>(trial, s), terms.view, s.axis, {s.mode});

    const Array spread = generate(s.places.shape, [&](const Dims& at) { return terms.values.at(at); });
    const auto added = [&](Array totals, const Array& addends) {
        for (std::size_t i = 0; i < addends.values.size(); ++i) {
            if (s.places.values[i] >= 0)
                totals.values[static_cast<std::size_t>(s.places.values[i])] += addends.values[i];
        }
        return totals;
    };
    if (trial.is_inexact())
        trial.check_within("scatter_add", memory.contents(), added(before, spread),
                           transform(added(constant(before.shape, 0), constant(spread.shape, 1)),
                                     added(magnitudes_of(before), magnitudes_of(spread)), sum_error_bound));
    else
        trial.check("scatter_add", memory.contents(), added(before, spread));
}

/// The mask is dense, sparse, full or empty.
template <class T, class B>
void check_mask(Trial& trial) {
    const Dims shape = trial.shape(trial.size(stays_small() ? 2000 : 9000, 400'000));
    const int64_t share = trial.pick({0, 2, 100, 500, 500, 995, 1000});
    const Operand<T, B> x = trial.operand<T, B>(shape, 0, 120);
    const Operand<uint8_t, B> mask = trial.operand<uint8_t, B>(
        generate(shape, [&](const Dims&) { return trial.between(0, 999) < share ? trial.between(1, 255) : 0; }));

    std::vector<Real> positions;
    std::vector<Real> kept;
    for (std::size_t i = 0; i < x.values.values.size(); ++i) {
        if (mask.values.values[i] != 0) {
            positions.push_back(static_cast<Real>(i));
            kept.push_back(x.values.values[i]);
        }
    }
    const Dims strides = dense_placement(shape).strides;
    const Array rows = generate({std::ssize(kept), std::ssize(shape)}, [&](const Dims& at) {
        const std::size_t axis = static_cast<std::size_t>(at[1]);
        return static_cast<int64_t>(positions[static_cast<std::size_t>(at[0])]) / strides[axis] % shape[axis];
    });
    trial.check("compress", elements(compress(mask.view, x.view)), list(kept));
    trial.check("flatnonzero", elements(flatnonzero(mask.view)), list(positions));
    trial.check("argwhere", elements(argwhere(mask.view)), rows);
    if (shape.empty())
        return;
    int64_t axis = 0;
    for (const wf::Tensor<int64_t, B>& indices : nonzero(mask.view)) {
        trial.check("nonzero", elements(indices),
                    generate({rows.shape[0]}, [&](const Dims& at) { return rows.at({at[0], axis}); }));
        ++axis;
    }
}

} // namespace

DIFFERENTIAL_TEST_CASE("gathers", 200, 6) {
    (trial.turn(2) == 0 ? check_take<uint8_t, uint8_t, B> : check_take<int, int, B>)(trial);
}

DIFFERENTIAL_TEST_CASE("scatters", 160, 5) {
    (trial.turn(2) == 0 ? check_scatter<float, B> : check_scatter<int, B>)(trial);
}

DIFFERENTIAL_TEST_CASE("inexact scatters", 30, 1) {
    trial.make_inexact();
    check_scatter<float, B>(trial);
}

DIFFERENTIAL_TEST_CASE("compactions", 40, 3, 12) {
    (trial.turn(4) == 1 ? check_mask<uint8_t, B> : check_mask<int, B>)(trial);
}

DIFFERENTIAL_TEST_CASE("bincount", 40, 3) {
    const int64_t bins = trial.pick({1, 7, 256, 700, 20'000});
    const Operand<int, B> x = trial.operand<int, B>({trial.extent(1, trial.size(3000, 300'000))}, 0, bins - 1);
    Array counts = constant({bins}, 0);
    for (const Real value : x.values.values)
        ++counts.values[static_cast<std::size_t>(value)];
    trial.check("bincount", elements(bincount(x.view, bins)), counts);
}

} // namespace test::indexing
