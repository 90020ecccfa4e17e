#include "docs/manual.hpp"

#include <weft/safetensors.hpp>

namespace networks {

#include "networks/writing_a_model.definitions.inc"

TEST_CASE("Networks: a residual block from a file") {
    const test::InScratchFolder folder;
    const auto one = [](double value) { return test::filled<float>({1}, value); };
    wf::save_safetensors("block.safetensors", {{"conv.weight", test::filled<float>({1, 1, 3, 3}, 1)},
                                               {"bn.running_mean", one(5)},
                                               {"bn.running_var", one(4)},
                                               {"bn.weight", one(2)},
                                               {"bn.bias", one(-1)}});
    const Residual<wf::Cpu> block(wf::SafetensorsFile("block.safetensors"));
    const wf::Tensor<float> y = block(test::filled<float>({1, 3, 3, 1}, 1));
    CHECK(y(0, 0, 0, 0) == 0);
    CHECK(y(0, 1, 1, 0) == Approx(4));
}

} // namespace networks
