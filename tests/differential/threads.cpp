// The CPU's results on up to 64 threads, against its results on one. A statement takes a thread for each 768 KiB that
// it moves, so these operands are too large for plain references, and the other files check the result of one thread.

#include "differential/family.hpp"
#include "support/weigh_taps.hpp"

#include <weft/image.hpp>
#include <weft/nn.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

namespace test::many_threads {
namespace {

/// Repeats a pattern of a prime length, so that rows and strips differ.
template <class T>
wf::View<const T> repeated(const Array& pattern, const Dims& shape) {
    const wf::Tensor<T> period = tensor<T>(pattern);
    wf::Tensor<T> result = wf::empty<T>(shape);
    for (std::int64_t first = 0; first < result.size(); first += period.size())
        std::copy_n(period.data(), std::min(period.size(), result.size() - first), result.data() + first);
    return result;
}

wf::View<const float> floats(Trial& trial, const Dims& shape) {
    trial.note(to_text(shape));
    return repeated<float>(trial.numbers<float>({10'007}, -4, 4), shape);
}

/// About so many elements, in a few long rows, in many short ones, or in a square.
Dims matrix_shape(Trial& trial, std::int64_t elements) {
    const std::int64_t rows =
        trial.pick({trial.between(2, 9), trial.between(1000, 3000), elements / trial.between(20, 90)});
    return {rows, elements / rows};
}

/// The target starts as `filler`, so that an element which no thread writes shows.
template <class E>
wf::Tensor<wf::value_type_t<E>> evaluated(const E& expression, int threads, int filler) {
    using T = wf::value_type_t<E>;
    const Threads limit(threads);
    wf::Tensor<T> result = wf::empty<T>(expression.shape());
    std::memset(result.data(), filler, static_cast<std::size_t>(result.size()) * sizeof(T));
    wf::View<T>(result).assign(expression);
    return result;
}

template <class E>
void check_threads(Trial& trial, const char* operation, const E& expression) {
    using T = wf::value_type_t<E>;
    const wf::Tensor<T> one = evaluated(expression, 1, 1);
    const int threads = trial.turn(2) == 0 ? 64 : static_cast<int>(trial.between(33, 63));
    trial.note("on " + std::to_string(threads) + " threads");
    const wf::Tensor<T> many = evaluated(expression, threads, 2);
    if (std::memcmp(one.data(), many.data(), static_cast<std::size_t>(one.size()) * sizeof(T)) != 0)
        trial.check(operation, elements(many), elements(one));
}

/// The same, for a statement whose plan shows that it is large enough. A planner may leave out some of 64 threads,
/// where that makes the shares equal.
template <class E>
void check_planned_threads(Trial& trial, const char* operation, const E& expression) {
    const Threads limit(64);
    const std::string plan = wf::explain(expression);
    INFO(plan);
    if (wf::num_threads() > 1) // WEFT_NO_THREADS keeps it at 1
        CHECK(std::stoi(plan.substr(plan.rfind(' ', plan.rfind(" thread") - 1))) > 16);
    check_threads(trial, operation, expression);
}

void check_formula(Trial& trial) {
    const Dims shape = matrix_shape(trial, 3'300'000);
    const auto a = reshape(floats(trial, shape), shape);
    const wf::View<const float> b = floats(trial, shape);
    const wf::View<const float> c = transpose(floats(trial, {shape[1], shape[0]}));
    check_planned_threads(trial, "a formula", (a * b + c) * 0.3F - a * c);
}

void check_stencils(Trial& trial) {
    const Dims shape{trial.between(700, 800), trial.between(950, 1100)};
    const auto weighed = [&](const auto& input) {
        return wf::stencil<1, 1>(WeighTaps<1, 1>{}, {trial.edge().as<wf::Border>()}, input);
    };
    check_planned_threads(trial, "two stencils", weighed(weighed(reshape(floats(trial, shape), shape))));
}

void check_sum(Trial& trial) {
    const Dims shape = matrix_shape(trial, 10'500'000);
    check_threads(trial, "sum", sum(floats(trial, shape), trial.pick<Dims>({{0}, {1}, {0, 1}})));
}

void check_scan(Trial& trial) {
    const Dims shape = matrix_shape(trial, 10'500'000);
    check_threads(trial, "cumsum", cumsum(floats(trial, shape), static_cast<std::size_t>(trial.between(0, 1))));
}

void check_matmul(Trial& trial) {
    const Dims extents = trial.pick<Dims>({{401, 333, 389}, {13, 700, 6001}, {6001, 250, 35}});
    const wf::View<const float> a = floats(trial, {extents[0], extents[1]});
    check_planned_threads(trial, "matmul", wf::matmul(a, floats(trial, {extents[1], extents[2]})));
}

template <wf::nn::ConvAlgorithm algorithm>
void check_convolution(Trial& trial) {
    const wf::View<const float> x = floats(trial, {2, trial.between(60, 70), trial.between(60, 70), 48});
    const wf::View<const float> weights = floats(trial, {50, 48, 3, 3});
    check_planned_threads(trial, "conv2d",
                          wf::nn::conv2d(x, weights, floats(trial, {50}), {.padding = 1, .algorithm = algorithm}));
}

void check_sort(Trial& trial) {
    check_threads(trial, "argsort", argsort(floats(trial, matrix_shape(trial, 1'100'000)), std::size_t{1}));
}

void check_images(Trial& trial) {
    const Dims shape{trial.between(1100, 1300), trial.between(2900, 3100), 3};
    const wf::View<const std::uint8_t> x = repeated<std::uint8_t>(trial.noise({10'007}, 0, 255), shape);
    check_threads(trial, "integral", wf::image::integral(x));
    check_threads(trial, "box_blur", wf::image::box_blur<3>(x));
    check_threads(trial, "resize", wf::image::resize(x, Dims{1001, 2003}));
}

void check_statement(Trial& trial) {
    using enum wf::nn::ConvAlgorithm;
    const std::array statements{check_formula,
                                check_stencils,
                                check_sum,
                                check_scan,
                                check_matmul,
                                check_convolution<direct>,
                                check_convolution<winograd>,
                                check_sort,
                                check_images};
    trial.make_inexact();
    if (!stays_small())
        statements[trial.turn(statements.size())](trial);
}

} // namespace

TEST_CASE("many threads (Cpu)") {
    run_family("many threads (Cpu)", {9, 0}, check_statement, nullptr);
}

} // namespace test::many_threads
