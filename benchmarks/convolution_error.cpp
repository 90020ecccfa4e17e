// Measures the error of each convolution algorithm, on the CPU and on the OpenCL device, as the table of
// docs/reference/convolutions.md.

#include "support/products.hpp"

#include <weft/nn.hpp>
#include <weft/opencl.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

namespace wf = weft;
namespace nn = weft::nn;

namespace {

constexpr std::int64_t side = 28;
constexpr std::int64_t channels = 128;

struct Method {
    const char* name;
    nn::ConvAlgorithm algorithm;
    std::int64_t tile = 0;
};

test::Array array_of(const wf::Tensor<float>& tensor) {
    return {{tensor.shape().begin(), tensor.shape().end()}, {tensor.begin(), tensor.end()}};
}

/// Normally distributed operands of type `T`, and the convolution of exactly those numbers in `double`.
template <class T>
class Trial {
public:
    Trial(std::int64_t down, std::int64_t across, std::int64_t groups)
        : x_(wf::random::normal<float>({1, side, side, channels}, {.seed = 1})),
          weights_(wf::random::normal<float>({channels, channels / groups, down, across}, {.seed = 2})),
          sliding_{{1, 1}, {1, 1}, {down / 2, across / 2}, {down / 2, across / 2}, groups},
          expected_(test::convolution(array_of(x_), array_of(weights_), test::list({0}), sliding_)) {}

    /// The greatest error of a result that is stored as `T`, over the root mean square of the results.
    template <class B>
    [[nodiscard]] double error(const Method& method) const {
        const wf::Tensor<T, B> result = nn::conv2d(wf::to<B>(x_), wf::to<B>(weights_),
                                                   {.padding = {sliding_.before[0], sliding_.before[1]},
                                                    .groups = sliding_.groups,
                                                    .algorithm = method.algorithm,
                                                    .winograd_tile = method.tile});
        const std::vector<test::Real>& values = expected_.values;
        const test::Real squares = std::inner_product(values.begin(), values.end(), values.begin(), test::Real{0});
        return static_cast<double>(test::greatest_error(array_of(wf::to<wf::Cpu>(result)), expected_) /
                                   std::sqrt(squares / static_cast<test::Real>(values.size())));
    }

private:
    wf::Tensor<T> x_;
    wf::Tensor<T> weights_;
    test::Sliding sliding_;
    test::Array expected_;
};

void print_rows(int down, int across, std::int64_t groups, const std::vector<Method>& methods) {
    const Trial<float> floats(down, across, groups);
    const Trial<wf::half> halves(down, across, groups);
    for (const Method& method : methods) {
        std::printf("| %d x %d | %s | %.1e | %.1e | %.1e | %.1e |\n", down, across, method.name,
                    floats.error<wf::Cpu>(method), floats.error<wf::OpenCL>(method), halves.error<wf::Cpu>(method),
                    halves.error<wf::OpenCL>(method));
    }
}

} // namespace

int main() {
    const Method direct{"`direct`", nn::ConvAlgorithm::direct};
    const Method gemm{"`gemm`", nn::ConvAlgorithm::gemm};
    const Method small_tile{"`winograd`, tile 2", nn::ConvAlgorithm::winograd, 2};
    const Method large_tile{"`winograd`, tile 4", nn::ConvAlgorithm::winograd, 4};
    std::printf("| Kernel | Algorithm | `float`, CPU | `float`, OpenCL | `half`, CPU | `half`, OpenCL |\n"
                "|---|---|---|---|---|---|\n");
    print_rows(3, 3, 1, {direct, gemm, small_tile, large_tile});
    print_rows(3, 3, channels, {{"Depthwise", nn::ConvAlgorithm::automatic}});
    print_rows(5, 5, 1, {direct, gemm, small_tile, large_tile});
    print_rows(7, 7, 1, {direct, gemm, small_tile});
    print_rows(1, 3, 1, {small_tile, large_tile});
    print_rows(1, 5, 1, {small_tile, large_tile});
    print_rows(1, 7, 1, {small_tile});
}
