#include <weft/weft.hpp>

int main() {
    const weft::Tensor<int> a = {1, 2, 3};
    const weft::Tensor<int> b = a * a + 1;
    return b(2) == 10 ? 0 : 1;
}
