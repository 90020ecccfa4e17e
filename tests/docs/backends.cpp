#include "docs/manual.hpp"

namespace {

// Drops what depends on the machine: the scratch, instruction set and threads of a pass, and a GPU's unrolling.
std::string on_any_machine(const std::string& text) {
    std::istringstream lines(text);
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with("#pragma unroll"))
            continue;
        if (line.ends_with(" thread") || line.ends_with(" threads"))
            line.erase(line.rfind(", ", line.rfind(", ") - 1));
        else if (line.ends_with(" scratch"))
            line.erase(line.rfind(", "));
        kept += line + '\n';
    }
    return kept;
}

} // namespace

TEST_CASE("Backends: explain prints what the page shows") {
    const wf::Tensor<float> x = wf::zeros<float>({64, 1000});
    test::Printed printed;
#include "backends/what_fuses.inc"
    const char* const shown =
#include "backends/what_fuses.output.inc"
        ;
    CHECK(on_any_machine(printed.text()) == on_any_machine(shown));
}

OPENCL_TEST_CASE("Backends: the page shows the kernel that weft generates") {
    test::Printed printed;
#include "backends/a_generated_kernel.inc"
    const char* const shown =
#include "backends/a_generated_kernel.output.inc"
        ;
    CHECK(on_any_machine(printed.text()) == shown);
}
