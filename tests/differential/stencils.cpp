// Chains and diamonds of stencils with mixed borders.

#include "differential/family.hpp"
#include "support/weigh_taps.hpp"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

namespace test::stencils {
namespace {

/// Stages of wrapping `uint16` arithmetic, each built on any of those before it.
template <class B>
class StencilGraph {
public:
    StencilGraph(Trial& trial, const Dims& shape) : trial_(&trial) {
        const Operand<Element, B> image = trial.operand<Element, B>(shape, 0, 65535);
        stages_.push_back({reshape(image.view, shape), image.values});
    }

    /// Adds a stage that reads the last one, and perhaps an earlier one.
    void grow() {
        const Stage& last = stages_.back();
        const Stage& earlier = partner();
        const Edge edge = trial_->edge(true);
        const std::int64_t kind = trial_->between(0, 7);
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

    /// Checks the last stage, alone or added to an earlier one.
    void check() {
        const Stage& last = stages_.back();
        const Stage& earlier = partner();
        if (trial_->one_in(2))
            trial_->check("the last stage", last.lazy, last.values);
        else
            trial_->check("the sum of two stages", last.lazy + earlier.lazy, sum(last.values, earlier.values));
    }

private:
    using Element = std::uint16_t;

    struct Stage {
        decltype(reshape(wf::View<const Element, B>(), {})) lazy;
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
        std::size_t number = trial_->bits() % stages_.size();
        while (stages_[number].values.shape != stages_.back().values.shape)
            ++number;
        trial_->note("beside stage " + std::to_string(number));
        return stages_[number];
    }

    bool accept(const Dims& shape, const Dims& window, const Edge& edge) {
        const bool fits = window.size() <= shape.size() && window_fits(shape, window, edge);
        if (fits)
            trial_->note("window " + to_text(window) + ", " + edge.name());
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

    Trial* trial_;
    std::deque<Stage> stages_;
};

/// Rank 1 to 4, with extents from 1, so that many are smaller than a radius.
Dims small_shape(Trial& trial) {
    Dims shape(trial.pick<std::size_t>({1, 2, 2, 2, 3, 3, 4}));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = axis < 2 ? trial.pick<std::int64_t>({1, 2, 3, 4, 6, 9, 14, 32, 35}) : trial.between(1, 5);
    return shape;
}

} // namespace

DIFFERENTIAL_TEST_CASE("stencils", 400, 4) {
    // The CPU divides the large shapes into strips for its threads, and into tiles of columns.
    const Dims shape = trial.is_large()
                           ? trial.pick<Dims>({{301, 170}, {120, 5, 70}, {5, 20'001}, {3, 7001, 3}, {150'001}})
                           : small_shape(trial);
    StencilGraph<B> graph(trial, shape);
    // Few windows have one axis.
    for (std::int64_t stages = trial.between(trial.size(1, 3), 6) * (shape.size() == 1 ? 3 : 1); stages > 0; --stages)
        graph.grow();
    graph.check();
}

} // namespace test::stencils
