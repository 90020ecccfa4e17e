// A program for gdb to stop in. The comments say what gdb must print for each variable.

#include <weft/weft.hpp>

#include <complex>
#include <cstdint>
#include <vector>

namespace wf = weft;

extern "C" [[gnu::noinline]] void stop_here() {
    __asm__ volatile("");
}

int main() {
    // a is Tensor<float> of shape (2, 3) = {{0.1, 2.0, 3.0}, {4.0, 5.0, -6.0}}
    wf::Tensor<float> a = {{0.1F, 2, 3}, {4, 5, -6}};
    // view is View<float> of shape (2,) = {-6.0, 3.0}
    const wf::View<const float> view = flip(a(wf::_, 2));
    // reference is View<float> of shape () = 4.0
    const wf::View<float>& reference = a[1][0];
    // truths is Tensor<bool> of shape (2,) = {true, false}
    const wf::Tensor<bool> truths = {true, false};
    // halves is Tensor<half> of shape (2,) = {0.1, 65500.0}
    const wf::Tensor<wf::half> halves = {0.1F, 65504};
    // coarse is Tensor<bfloat16> of shape (1,) = {1.5}
    const wf::Tensor<wf::bfloat16> coarse = {1.5F};
    std::complex<double> number(1, -2);
    // pairs is View<complex<double>> of shape (1,) = {(1.0, -2.0)}
    const auto pairs = wf::borrow(&number, {1});
    std::vector<std::uint8_t> bytes(1000, 7);
    bytes.back() = 255;
    // many is View<uint8> of shape (1000,) = {7, 7, 7, ..., 7, 7, 255}
    const auto many = wf::borrow(bytes.data(), {1000});
    // nothing is Tensor<int32> of shape (0,)
    const wf::Tensor<int> nothing;
    // shape is (2, 3)
    const wf::Shape shape = a.shape();
    // lazy is lazy expression of shape (2, 3)
    const auto lazy = a + 1;
    stop_here();
}
