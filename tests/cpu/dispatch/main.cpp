// Calls a file that weft_dispatch_sources builds, and prints the instruction set that was chosen.

#include "each_level.hpp"

#include <cstdio>
#include <cstdlib>

namespace {

void require(bool holds, const char* what) {
    if (holds)
        return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(EXIT_FAILURE);
}

} // namespace

int main() {
#if defined(WEFT_COMPILED)
    require(built_for() == weft::cpu_features(), "the file and the core run on the same instruction set");
#endif
    const weft::Tensor<float> sums = add_neighbours(weft::arange<float>(1000), {.border = weft::Border::wrap});
    require(sums(0) == 999 + 1 + 3 && sums(500) == 499 + 501 + 3, "tensors and options pass in and out");
    require(calls == 2, "the builds share their variables");
    try {
        static_cast<void>(add_neighbours(weft::zeros<float>({}), {}));
        require(false, "an exception passes out");
    } catch (const weft::ShapeError&) {
        std::puts(built_for().c_str());
    }
}
