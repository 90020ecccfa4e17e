#include "builds.hpp"

#include <weft/image.hpp>

namespace im = weft::image;

void WEFT_BENCH_BUILD::edge_chain(Bytes& out, const Bytes& rgb) {
    const auto blurred = im::gaussian_blur<5>(im::to_gray(rgb));
    out = im::threshold(abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred)), 60);
}
