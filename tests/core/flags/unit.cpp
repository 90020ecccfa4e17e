#include "unit.hpp"

namespace wf = weft;
namespace im = weft::image;

namespace WEFT_TEST_UNIT {

std::string plan() {
    return wf::explain(ramp({100}) * 2) + wf::detail::text(WEFT_QUOTE(WEFT_ABI));
}

wf::Tensor<float> ramp(const wf::Shape& shape) {
    wf::Tensor<float> values = wf::reshape(wf::arange<float>(wf::detail::element_count(shape)), shape);
    values = values * 2 + 1;
    return values;
}

float total(const wf::View<const float>& values) {
    return wf::item(sum(values));
}

wf::Tensor<float> layers(const wf::Tensor<float>& square) {
    const wf::Tensor<float> sorted = wf::sort(-matmul(square, transpose(square)));
    const wf::nn::Conv2d<float> layer(wf::ones<float>({1, 1, 3, 3}), {.padding = 1});
    return wf::nn::softmax(wf::nn::relu(layer(wf::reshape(sorted, {1, -1, square.shape()[0], 1}))));
}

wf::Tensor<std::uint8_t> edges(const wf::Tensor<std::uint8_t>& rgb) {
    const auto blurred = im::gaussian_blur<5>(im::to_gray(im::resize(rgb, {40, 50})));
    return im::threshold(abs(im::sobel_x<3>(blurred)) + abs(im::sobel_y<3>(blurred)), 60);
}

} // namespace WEFT_TEST_UNIT
