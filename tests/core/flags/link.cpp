// Calls the unit `plain`, which has this file's flags. With an argument it calls the unit `other` too, and passes
// tensors between the two. Without one, `other` is only linked, so the processor need not be able to run it.

#include "unit.hpp"

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

void check(bool holds, const char* what) {
    if (holds)
        return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(EXIT_FAILURE);
}

/// Every sum before the ReLU is negative, and the softmax is over one channel.
bool is_all_ones(const weft::Tensor<float>& values) {
    bool result = values.size() == 25;
    for (const float value : values)
        result = result && std::fabs(value - 1) < 1e-6F;
    return result;
}

/// The left half of the picture is black and the right half white, so only the middle is an edge.
bool has_middle_edge(const weft::Tensor<std::uint8_t>& edges) {
    return edges.shape() == weft::Shape{40, 50} && edges(20, 2) == 0 && edges(20, 25) == 255 && edges(20, 47) == 0;
}

} // namespace

int main(int argc, char** /*argv*/) try {
    weft::set_num_threads(3);
    weft::Tensor<std::uint8_t> picture = weft::zeros<std::uint8_t>({80, 100, 3});
    slice(picture, weft::_, weft::range(50, 100)) = 255;

    // The first n odd numbers add up to n squared.
    check(plain::total(plain::ramp({20, 10})) == 200 * 200, "a sum");
    check(plain::ramp({1000, 1000})(999, 999) == 1999999, "a map on several threads");
    check(is_all_ones(plain::layers(plain::ramp({5, 5}))), "layers");
    check(has_middle_edge(plain::edges(picture)), "edges");
    check(plain::plan().ends_with(WEFT_QUOTE(WEFT_ABI)), "the name of the flags");
    if (argc == 1)
        return 0;

    check(other::total(plain::ramp({20, 10})) == 200 * 200, "a tensor passes to the other unit");
    check(plain::total(other::ramp({20, 10})) == 200 * 200, "a tensor passes from the other unit");
    check(other::ramp({1000, 1000})(999, 999) == 1999999, "the other unit on the same threads");
    check(is_all_ones(other::layers(plain::ramp({5, 5}))), "layers in the other unit");
    check(has_middle_edge(other::edges(picture)), "edges in the other unit");
    check(plain::plan() != other::plan(), "each unit runs its own code");

    const std::int64_t before = weft::stats().allocations;
    static_cast<void>(other::ramp({777, 3}));
    const std::int64_t after = weft::stats().allocations;
    static_cast<void>(weft::empty<float>({777, 3}));
    check(after > before && weft::stats().allocations == after, "the units share one pool");
} catch (const weft::Error& error) {
    check(false, error.what());
}
