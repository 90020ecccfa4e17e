// Habits from NumPy and Eigen that must not compile. habits.cmake checks that the compiler gives exactly one error for
// each, and that the error, or a line of weft that its note quotes, has the text of the comment above it.

#include <weft/weft.hpp>

#include <cmath>
#include <vector>

namespace wf = weft;

void habits(wf::Tensor<float>& a) {
    // error: say_wf_item_to_read_a_number
    [[maybe_unused]] const float total = sum(a);
    // error: a tensor is not a number; say wf::item(x)
    if (max(a) > 1)
        a = 0;
    // error: write exp(x) without std::
    a = wf::map([](auto x) { return std::exp(x); }, a);
    // note: write exp(a) without std::
    a = std::exp(a);
    // note: write exp(a) without std::
    a = std::sqrt(a + 1);
    // error: a lambda takes one auto parameter for each operand
    a = wf::map([](float x) { return x; }, a);
    // error: for a power say pow(a, 2) or square(a)
    a = a ^ 2;
    // error: or fill a tensor with a = {1, 2, 3}
    a = a << 1;
    // error: a subscript cannot be a tensor or a list; say take
    a[a > 0] = 0;
    // error: a subscript is an integer
    a(0.5) = 0;
    // error: a lazy expression has no elements yet
    a = (a + 1)(0, 1);
    // error: wf::minimum and wf::maximum compare with a number
    a = max(a, 0.5);
    // error: pass wf::keepdims and not true
    a = sum(a, 0, true);
    // error: a shape or a list of axes goes in braces
    a = reshape(a, 2, 3);
    // error: name the element type
    a = wf::zeros({2, 3});
    // error: a Tensor is made from its elements
    const wf::Tensor<float> sized(2, 3);
    // error: a std::vector is not a tensor
    a = a + std::vector<float>{1, 2};
    // error: clip takes both limits
    a = clip(a, 0, wf::_);
}
