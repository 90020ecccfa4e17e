// The edge chain as firmware, against OpenCV's bytes.

#include "firmware.hpp"

#include <weft/image.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace wf = weft;
namespace im = weft::image;
using firmware::require;

namespace {

std::array<std::byte, 32 << 10> memory;

wf::Tensor<std::uint8_t> edges(const wf::View<const std::uint8_t>& rgb) {
    const auto blurred = im::gaussian_blur<5>(im::to_gray(rgb));
    return im::threshold(abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred)), 60);
}

} // namespace

int main() {
    static wf::Arena arena(memory);
    wf::set_allocator(&arena);
    wf::set_error_handler(&firmware::handle_error);

    const wf::View<const std::uint8_t> picture =
        wf::borrow(firmware::elements_of<std::uint8_t>(edges_input), {21, 140, 3});
    const std::uint8_t* expected = firmware::elements_of<std::uint8_t>(edges_masks);
    const std::int32_t* size = firmware::elements_of<std::int32_t>(edges_sizes);
    for (; expected != std::end(edges_masks); size += 2) {
        const wf::Tensor<std::uint8_t> mask = edges(slice(picture, wf::range(0, size[0]), wf::range(0, size[1])));
        const std::size_t bytes = static_cast<std::size_t>(mask.size());
        require(arena.used_bytes() >= bytes, "the result lies in the arena");
        require(std::memcmp(mask.data(), expected, bytes) == 0, "the edges are OpenCV's");
        expected += bytes;
    }
    require(arena.used_bytes() == 0, "all memory has gone back to the arena");
    std::printf("arena: %u bytes\n", static_cast<unsigned>(arena.peak_bytes()));

    firmware::expect_error(wf::ErrorKind::shape, "(21, 140, 2)");
    edges(slice(picture, wf::_, wf::_, wf::range(0, 2)));
    return EXIT_FAILURE;
}
