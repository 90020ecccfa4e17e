#include "plugin.hpp"
#include "support/tensors.hpp"

#include <algorithm>

TEST_CASE("tensors and errors pass between a program and a shared library") {
    wf::Tensor<float> ones = wf::empty<float>({1 << 20});
    std::ranges::fill(ones, 1.0F);
    const wf::Tensor<float> twos = plugin_add(ones, ones);
    const wf::Tensor<float> threes = twos + ones;
    CHECK(std::ranges::count(threes, 3.0F) == 1 << 20);
    CHECK_THROWS_AS(plugin_add(ones, wf::empty<float>({3})), wf::ShapeError);
    plugin_keep(std::move(ones));
}
