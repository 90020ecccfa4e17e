// Programs that must not compile. Each `#if` is one test, which passes if the compiler's output matches the pattern in
// its comment. With none of them the file must compile.

#include <weft/weft.hpp>
#if defined(MIXED_BACKENDS) || defined(DEVICE_ELEMENT) || defined(DEVICE_ITERATION)
#include <weft/opencl.hpp>
#endif
#if defined(RFFT_OF_COMPLEX)
#include <weft/fft.hpp>
#endif
#if defined(COMPLEX_MAP) || defined(COMPLEX_WARP_MATRIX)
#include <weft/image.hpp>
#endif
#if defined(CALIBRATING_COMPLEX)
#include <weft/nn/calibration.hpp>
#endif
#if defined(FOLDING_MIXED_TYPES)
#include <weft/nn/batch_norm.hpp>
#endif

#include <cstdint>
#include <utility>
#include <vector>

namespace wf = weft;

void misuse([[maybe_unused]] wf::Tensor<float>& floats, [[maybe_unused]] wf::Tensor<std::uint8_t>& bytes) {
#if defined(NARROWING) // would narrow the element type; say wf::cast<T> or wf::saturate_cast<T>
    bytes = floats;
#elif defined(INTEGERS_INTO_HALF)     // would narrow the element type; say wf::cast<T>
    const wf::Tensor<wf::half> halves = wf::Tensor<std::int64_t>();
#elif defined(DOUBLES_INTO_FLOATS)    // would narrow the element type; say wf::cast<T>
    floats = wf::arange(3) * 0.5 + wf::Tensor<double>();
#elif defined(FLOAT_INTO_INTEGERS)    // a floating-point number cannot be stored in an integer tensor
    bytes = 0.5;
#elif defined(MIXED_BACKENDS)         // on different backends; move one with wf::to
    floats = floats + wf::Tensor<float, wf::OpenCL>();
#elif defined(DEVICE_ELEMENT)         // the elements are on a device; bring them back with wf::to
    floats(0) = wf::Tensor<float, wf::OpenCL>()(0);
#elif defined(DEVICE_ITERATION)       // the elements are on a device; bring them back with wf::to
    for (const float element : wf::Tensor<float, wf::OpenCL>())
        floats += element;
#elif defined(UINT64_WITH_SIGNED)     // no integer type holds both uint64 and a signed type
    const auto sum = wf::Tensor<std::uint64_t>() + wf::Tensor<int>();
#elif defined(BOOL_MINUS_BOOL)        // bool cannot be subtracted
    const auto difference = (floats > 0) - (floats > 1);
#elif defined(GCD_OF_FLOATS)          // gcd and lcm take integers
    const auto divisor = gcd(floats, 2);
#elif defined(CAPTURING_LAMBDA)       // a lambda must not capture
    const float scale = floats(0);
    const auto scaled = wf::map([scale](auto x) { return x * scale; }, floats);
#elif defined(IF_ON_A_VALUE)          // cannot branch on its values; choose with where
    const auto branch = [](auto x) {
        if (x > 0)
            return x;
        return -x;
    };
    const auto positive = wf::map(branch, floats);
#elif defined(FLOAT_ACCUMULATOR)      // start a sum with auto sum = x, not with float sum
    const auto add_taps = [](auto w) {
        float total = 0;
        for (int offset = -1; offset <= 1; ++offset)
            total += w(offset);
        return total;
    };
    floats = wf::stencil<1>(add_taps, floats);
#elif defined(TOO_FEW_OFFSETS)        // takes one offset for each radius
    const auto shifted = wf::stencil<1, 1>([](auto w) { return w(1); }, floats);
#elif defined(JOIN_WITHOUT_A_LIST)    // the operands go in one list
    const auto joined = concatenate(floats, floats);
#elif defined(MAX_OF_TWO_TENSORS)     // a reduction takes axes; wf::minimum and wf::maximum compare two tensors
    const auto greater = max(floats, bytes);
#elif defined(FLOAT_AXIS)             // no matching function for call to .*cumsum
    const auto totals = cumsum(floats, 0.0);
#elif defined(WIDENING_REDUCER)       // the lambda must return the type of its operands
    const auto total = wf::reduce([](auto a, auto b) { return a * 0.5 + b; }, 0, bytes);
#elif defined(SWAPPING_VIEWS)         // no matching function for call to .*swap
    auto first = slice(floats, 0);
    auto second = slice(floats, 1);
    std::swap(first, second);
#elif defined(ERASING_A_VIEW)         // deleted .*operator
    std::vector rows{slice(floats, 0), slice(floats, 1)};
    rows.erase(rows.begin());
#elif defined(WRITING_A_CONST_TENSOR) // the target is read-only
    slice(std::as_const(floats), 0) = 1;
#elif defined(WRITING_A_BROADCAST)    // the target is read-only
    broadcast_to(floats, {2, 2}) = 1;
#elif defined(RFFT_OF_COMPLEX)        // rfft takes real numbers
    const auto spectrum = wf::fft::rfft(wf::fft::fft(floats));
#elif defined(FLOAT_INDICES)          // indices must be integers
    const auto taken = take(bytes, floats);
#elif defined(SCATTER_NARROWING)      // would narrow the element type
    scatter_add(bytes, bytes, floats);
#elif defined(ORDERING_COMPLEX)       // complex numbers have no order
    const auto less = wf::Tensor<std::complex<float>>() < 1;
#elif defined(CLIPPING_COMPLEX)       // complex numbers have no order
    const auto clipped = clip(wf::Tensor<std::complex<float>>(), 0, 1);
#elif defined(MAX_OF_COMPLEX)         // complex numbers have no order
    const auto greatest = max(wf::Tensor<std::complex<double>>());
#elif defined(SORTING_COMPLEX)        // complex numbers have no order
    const auto sorted = sort(wf::Tensor<std::complex<float>>());
#elif defined(COMPLEX_MAP)            // this takes real ones
    const auto moved = wf::image::remap(bytes, floats, wf::Tensor<std::complex<float>>());
#elif defined(COMPLEX_WARP_MATRIX)    // this takes real ones
    const auto moved = wf::image::warp_affine(bytes, wf::Tensor<std::complex<double>>(), {2, 2});
#elif defined(CALIBRATING_COMPLEX)    // this takes real ones
    const auto chosen = wf::nn::choose_quantization<std::int8_t>(wf::Tensor<std::complex<float>>());
#elif defined(COMPLEX_INTO_FLOATS)    // a real tensor cannot take complex elements; say wf::real or wf::abs
    floats *= std::complex<float>(0, 1);
#elif defined(FOLDING_MIXED_TYPES)    // fold_batch_norm takes vectors of the weights' type
    const auto folded = wf::nn::fold_batch_norm(floats, floats, wf::Tensor<wf::half>(), floats, floats);
#endif
}
