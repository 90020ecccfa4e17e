#include "each_level.hpp"

namespace {

/// Its initialiser must run once, and only in the chosen build.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const weft::Tensor<float> offset = weft::full<float>({}, ++calls * 3);

} // namespace

int calls = 0;

std::string built_for() {
    return weft::detail::cpu::features;
}

weft::Tensor<float> add_neighbours(const weft::Tensor<float>& row, const weft::StencilOptions& options) {
    ++calls;
    return weft::stencil<1>([](auto w) { return w(-1) + w(1); }, options, row) + offset;
}
