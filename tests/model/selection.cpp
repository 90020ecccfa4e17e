// The stages of other platforms build a library from a stored selection. This notices when that has gone stale.

#include "io/files.hpp"

#include <weft/io.hpp>
#include <weft/model.hpp>

#include <cstdint>
#include <string>

TEST_CASE("the keyword spotter gives LiteRT's bytes with only the parts of its stored selection") {
    const test::Path folder = WEFT_TEST_DIR "/platforms/data";
    const wf::Tensor<std::int8_t> input = wf::load_npy<std::int8_t>(folder / "keywords_input.npy");
    const wf::detail::model::PartLog parts;
    const wf::ModelOutputs<> outputs = wf::Model<>(folder / "keywords.tflite")(input);
    const std::string stored = test::bytes_of(folder / "keywords.selection");
    for (const char* kind : {"format ", "operator ", "function ", "kernel "})
        CHECK(test::contains(parts.text(), kind));
    for (const std::string& part : parts.lines) {
        INFO("weft-run keywords.tflite --selection keywords.selection would add: " << part);
        CHECK(test::contains(stored, part + "\n"));
    }
    const wf::Tensor<std::int8_t> expected = wf::load_npy<std::int8_t>(folder / "keywords_outputs.npy");
    CHECK_ELEMENTS(reshape(outputs.get<std::int8_t>(0), {-1}), test::elements(slice(expected, wf::range(0, 12))));
    CHECK_ELEMENTS(reshape(outputs.get<std::int8_t>(1), {-1}), test::elements(slice(expected, wf::range(12, 76))));
}
