#pragma once

// Seeded graphs of stencils, with their results from the plain reference.

#include "support/random_maps.hpp"
#include "support/stencils.hpp"
#include "support/tensors.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

namespace test {

/// A stencil that gives every tap its own odd weight, so that no misplaced tap goes unnoticed.
template <int... Radii>
struct WeighTaps {
    static Array weights() {
        return transform(iota({(2 * Radii + 1)...}), [](Real tap) { return 2 * tap + 1; });
    }

    template <class Window>
    auto operator()(const Window& window) const {
        auto sum = window((-Radii)...);
        for (int tap = 1; tap < ((2 * Radii + 1) * ...); ++tap) {
            int rest = ((2 * Radii + 1) * ...);
            const std::array offsets{(tap / (rest /= 2 * Radii + 1) % (2 * Radii + 1) - Radii)...};
            sum += std::apply(window, offsets) * (2 * tap + 1);
        }
        return sum;
    }
};

/// Stages of wrapping `uint16` arithmetic, each built on any of those before it.
template <class B>
class StencilGraph {
public:
    StencilGraph(std::uint32_t seed, const Dims& shape) : random_(seed) {
        const Placement placement = random_placement(random_, shape);
        const Array flat = noise({placement.end}, 0, 65535, seed);
        memory_ = tensor<Element, B>(flat);
        stages_.push_back({reshape(view_of(memory_, placement), shape), placement.read(flat)});
        log_ = "seed " + std::to_string(seed) + ", " + placement.describe();
    }

    /// Adds a stage that reads the last one, and perhaps an earlier one.
    void grow() {
        const Stage& last = stages_.back();
        const Stage& earlier = partner();
        const Edge edge = all_edges[random_.bits() % all_edges.size()];
        const std::int64_t kind = random_.between(0, 7);
        if (kind == 0)
            add<2>(last.lazy, last.values, edge);
        else if (kind == 1)
            add<0, 3>(last.lazy, last.values, edge);
        else if (kind == 2)
            add<2, 0>(last.lazy, last.values, edge);
        else if (kind == 3)
            add<1, 1>(last.lazy, last.values, edge);
        else if (kind == 4)
            add<1, 1, 1>(last.lazy, last.values, edge);
        else if (kind == 5)
            add<1, 1>(last.lazy + earlier.lazy, sum(last.values, earlier.values), edge);
        else if (kind == 6)
            add_pair(last, earlier, edge);
        else
            add<1, 1>(flip(last.lazy, 0), upside_down(last.values), edge);
    }

    /// Checks the last stage, alone or added to an earlier one, written to a random layout.
    void check() {
        const Stage& last = stages_.back();
        const Stage& earlier = partner();
        const Placement target = random_placement(random_, last.values.shape);
        const Threads threads(random_.pick({1, 2, 3, 7}));
        Array expected = constant({target.end}, 1);
        wf::Tensor<Element, B> written = tensor<Element, B>(expected);
        const bool alone = random_.one_in(2);
        INFO(log_ << (alone ? "\ninto " : "\nadded, into ") << target.describe());
        if (alone)
            view_of(written, target) = last.lazy;
        else
            view_of(written, target) = last.lazy + earlier.lazy;
        target.write(expected, alone ? last.values : sum(last.values, earlier.values));
        CHECK_ELEMENTS(written, expected);
    }

private:
    using Element = std::uint16_t;

    struct Stage {
        decltype(reshape(wf::View<Element, B>(), {})) lazy;
        Array values;
    };

    struct TwoWindows {
        template <class Window>
        auto operator()(const Window& a, const Window& b) const {
            return a(-1, 2) + b(1, -2);
        }
    };

    static Array wrapped(const Array& a) {
        return transform(a, [](Real x) { return static_cast<std::int64_t>(x) % 65536; });
    }

    static Array sum(const Array& a, const Array& b) { return wrapped(transform(a, b, std::plus<>())); }

    static Array upside_down(const Array& a) {
        return generate(a.shape, [&](Dims index) {
            index[0] = a.shape[0] - 1 - index[0];
            return a.at(index);
        });
    }

    const Stage& partner() {
        std::size_t number = random_.bits() % stages_.size();
        while (stages_[number].values.shape != stages_.back().values.shape)
            ++number;
        log_ += " [" + std::to_string(number) + "]";
        return stages_[number];
    }

    bool accept(const Dims& shape, const Dims& window, const Edge& edge) {
        const bool fits = window.size() <= shape.size() && window_fits(shape, window, edge);
        log_ += fits ? "\nwindow " + to_text(window) + ", " + edge.name() : "";
        return fits;
    }

    template <int... Radii, class E>
    void add(const E& input, const Array& values, const Edge& edge) {
        const Array weights = WeighTaps<Radii...>::weights();
        if (accept(values.shape, weights.shape, edge))
            stages_.push_back({wf::stencil<Radii...>(WeighTaps<Radii...>{}, {edge.as<wf::Border>()}, input),
                               wrapped(correlate(values, weights, edge))});
    }

    void add_pair(const Stage& a, const Stage& b, const Edge& edge) {
        const auto tap = [&](const Stage& stage, std::size_t number) {
            Array weights = constant({3, 5}, 0);
            weights.values[number] = 1;
            return correlate(stage.values, weights, edge);
        };
        if (accept(a.values.shape, {3, 5}, edge))
            stages_.push_back(
                {wf::stencil<1, 2>(TwoWindows{}, {edge.as<wf::Border>()}, a.lazy, b.lazy), sum(tap(a, 4), tap(b, 10))});
    }

    Random random_;
    wf::Tensor<Element, B> memory_;
    std::deque<Stage> stages_;
    std::string log_;
};

template <class B>
void check_random_stencils(std::uint32_t seed, const Dims& shape, int stages) {
    StencilGraph<B> graph(seed, shape);
    for (int stage = 0; stage < stages; ++stage)
        graph.grow();
    graph.check();
}

/// Rank 1 to 4, with extents from 1, so that many are smaller than a radius.
inline Dims small_image_shape(std::uint32_t seed) {
    Random random(seed);
    Dims shape(random.pick<std::size_t>({1, 2, 2, 2, 3, 3, 4}));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = axis < 2 ? random.pick<std::int64_t>({1, 2, 3, 4, 6, 9, 14, 35}) : random.between(1, 5);
    return shape;
}

} // namespace test
