#include "docs/manual.hpp"

TEST_CASE("Random numbers") {
    const int n = 3;
    const int m = 4;
    const std::uint64_t step = 5;
    wf::Tensor<float> x = wf::ones<float>({1000});
#include "random/intro.inc"
    CHECK(noise.shape() == wf::Shape{3, 4});
    const wf::Tensor<int> throws = dice;
    CHECK(std::ranges::min(throws) == 1);
    CHECK(std::ranges::max(throws) == 6);
    CHECK(std::accumulate(x.begin(), x.end(), 0.0) == Approx(900).margin(40));
}
