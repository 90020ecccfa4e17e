// A keyword spotter as firmware, against the bytes of LiteRT's reference kernels.

#include "firmware.hpp"

#include <weft/model.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace wf = weft;
using firmware::require;

namespace {

std::array<std::byte, 100'000> memory;

} // namespace

int main() {
    static wf::Arena arena(memory);
    wf::set_allocator(&arena);
    wf::set_error_handler(&firmware::handle_error);

    const wf::Model<> model(keywords);
    const wf::View<const std::int8_t> input =
        wf::borrow(firmware::elements_of<std::int8_t>(keywords_input), {1, 49, 10, 1});
    for (int run = 0; run < 3; ++run) {
        const wf::ModelOutputs<> outputs = model(input);
        const std::int8_t* expected = firmware::elements_of<std::int8_t>(keywords_outputs);
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const wf::View<const std::int8_t> output = outputs.view<std::int8_t>(i);
            require(std::memcmp(output.data(), expected, static_cast<std::size_t>(output.size())) == 0,
                    "the outputs are LiteRT's");
            expected += output.size();
        }
        require(static_cast<const void*>(expected) == std::end(keywords_outputs), "all outputs are there");
    }
    std::printf("arena: %u bytes\n", static_cast<unsigned>(arena.peak_bytes()));

    static wf::Arena nothing({});
    wf::set_allocator(&nothing);
    firmware::expect_error(wf::ErrorKind::device, "the allocator has no room");
    model(input);
    return EXIT_FAILURE;
}
