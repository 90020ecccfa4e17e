#include <weft/weft.hpp>

int main() {
    const weft::Tensor<float> x{1, 2, 3};
    return weft::item(sum(x * x)) == 14 ? 0 : 1;
}
