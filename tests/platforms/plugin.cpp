#include "plugin.hpp"

#include <utility>

weft::Tensor<float> plugin_add(const weft::Tensor<float>& a, const weft::Tensor<float>& b) {
    return a + b;
}

void plugin_keep(weft::Tensor<float>&& tensor) {
    static weft::Tensor<float> kept;
    kept = std::move(tensor);
}
