// Random numbers, of which any part is that part of the whole.

#include "differential/family.hpp"
#include "support/philox.hpp"
#include "support/products.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>

namespace test::random_numbers {

DIFFERENTIAL_TEST_CASE("random numbers", 90, 3) {
    const wf::random::Options options{.seed = trial.bits(), .stream = trial.bits()};
    const Dims shape = trial.shape(trial.size(1000, 100'000), 1);
    Dims order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + trial.between(0, std::ssize(order) - 1), order.end());
    const Array positions = permuted(iota(shape), order);
    const std::int64_t first = trial.between(0, positions.shape[0] - 1);
    const std::int64_t step = trial.pick({1, 1, 3, -1, -2});
    trial.note(to_text(shape) + " in the order " + to_text(order) + ", from and by " + to_text({first, step}));

    const auto part = [&](const auto& whole) { return slice(transpose(whole, order), wf::range(first, wf::_, step)); };
    const auto expected = [&](const std::function<Real(const Words&)>& draw) {
        Dims extents = positions.shape;
        extents[0] = (step > 0 ? extents[0] - 1 - first : -first) / step + 1;
        return generate(extents, [&](Dims at) {
            at[0] = first + at[0] * step;
            return draw(philox(static_cast<std::uint64_t>(positions.at(at)), options.stream, options.seed));
        });
    };
    if (trial.turn(3) == 0) {
        trial.check("uniform", part(wf::random::uniform<float, B>(shape, options)),
                    expected([](const Words& w) { return std::ldexp(w[0] >> 8U, -24); }));
    } else if (trial.turn(3) == 1) {
        trial.check("integers", part(wf::random::integers<int, B>(-3, 997, shape, options)),
                    expected([](const Words& w) { return std::floor(std::ldexp(w[0], -32) * 1000) - 3; }));
    } else {
        const Array drawn = trial.result(part(wf::random::normal<float, B>(shape, options)));
        trial.check("normal", drawn, expected(box_muller), {.absolute = 2e-5L});
        trial.check_as_on_cpu("normal", drawn);
    }
}

} // namespace test::random_numbers
