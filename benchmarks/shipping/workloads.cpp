#include "builds.hpp"

#include <weft/image.hpp>
#include <weft/nn.hpp>

namespace WEFT_BENCH_BUILD {

void product(Floats& out, const Floats& a) {
    out = matmul(a, a);
}

void convolution(Floats& out, const Floats& images) {
    static const weft::nn::Conv2d<float> layer(weft::random::normal({64, 64, 3, 3}, {.seed = 1}),
                                               weft::random::normal({64}, {.seed = 2}), {.padding = 1});
    out = weft::nn::relu(layer(images));
}

void sorting(Floats& out, const Floats& a) {
    out = weft::sort(a);
}

void resizing(Bytes& out, const Bytes& rgb) {
    out = weft::image::resize(rgb, {720, 1280});
}

} // namespace WEFT_BENCH_BUILD
