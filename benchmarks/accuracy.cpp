// Measures the greatest error of each elementary function, on the CPU and on the OpenCL device, as the table of
// docs/reference/math.md.
//
//     bench_accuracy [millions of float samples [millions of double samples [cpu]]]

#include "../tests/support/elementary.hpp"

#include <weft/opencl.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

namespace wf = weft;

namespace {

constexpr std::int64_t batch_size = 1 << 20;

/// The greatest errors on the CPU and on the device.
using Errors = std::array<double, 2>;

template <class T, class B>
using Function = wf::Tensor<T, B> (*)(const wf::Tensor<T, B>& x, const wf::Tensor<T, B>& y);

template <test::Op op, class T, class B>
wf::Tensor<T, B> evaluate(const wf::Tensor<T, B>& x, const wf::Tensor<T, B>& y) {
    return test::call<op>(x, y);
}

template <class T>
Errors measure_batch(const test::Elementary& function, std::int64_t batch, Function<T, wf::Cpu> on_cpu,
                     Function<T, wf::OpenCL> on_device) {
    wf::Tensor<T> x = wf::empty<T>({batch_size});
    wf::Tensor<T> y = wf::empty<T>({batch_size});
    for (std::int64_t i = 0; i < batch_size; ++i)
        std::tie(x(i), y(i)) = test::sample<T>(function, static_cast<std::uint64_t>(batch * batch_size + i));
    const wf::Tensor<T> host = on_cpu(x, y);
    const wf::Tensor<T> device =
        on_device == nullptr ? host : wf::to<wf::Cpu>(on_device(wf::to<wf::OpenCL>(x), wf::to<wf::OpenCL>(y)));
    Errors errors{};
    for (std::int64_t i = 0; i < batch_size; ++i) {
        const auto exact = function.reference(x(i), y(i));
        errors = {std::max(errors[0], test::ulp_error(host(i), exact)),
                  std::max(errors[1], test::ulp_error(device(i), exact))};
    }
    return errors;
}

template <class T>
Errors measure(const test::Elementary& function, std::int64_t batches, Function<T, wf::Cpu> on_cpu,
               Function<T, wf::OpenCL> on_device) {
    std::vector<Errors> found(static_cast<std::size_t>(batches));
    {
        const std::size_t count = std::max(1U, std::thread::hardware_concurrency());
        std::vector<std::jthread> threads;
        threads.reserve(count);
        for (std::size_t first = 0; first < count; ++first) {
            threads.emplace_back([&, first] {
                for (std::size_t batch = first; batch < found.size(); batch += count)
                    found[batch] = measure_batch(function, static_cast<std::int64_t>(batch), on_cpu, on_device);
            });
        }
    }
    Errors errors{};
    for (const Errors& each : found)
        errors = {std::max(errors[0], each[0]), std::max(errors[1], each[1])};
    return errors;
}

struct Settings {
    std::int64_t float_batches;
    std::int64_t double_batches;
    bool uses_device;
};

template <std::size_t Row>
void print_row(const Settings& settings) {
    constexpr test::Elementary function = test::elementary[Row];
    const auto errors = [&]<class T>(T /*type*/, std::int64_t batches) {
        return measure<T>(function, batches, evaluate<function.op, T, wf::Cpu>,
                          settings.uses_device ? evaluate<function.op, T, wf::OpenCL> : nullptr);
    };
    const Errors floats = errors(float{}, settings.float_batches);
    const Errors doubles = errors(double{}, settings.double_batches);
    std::printf("| `%s` | %g | %.2f | %.2f |", function.name, function.cpu_bound, floats[0], doubles[0]);
    if (settings.uses_device)
        std::printf(" %g | %.2f | %.2f |", function.opencl_bound, floats[1], doubles[1]);
    std::printf("\n");
    std::fflush(stdout);
}

} // namespace

int main(int argc, char** argv) {
    const Settings settings{argc > 1 ? std::stoll(argv[1]) : 16, argc > 2 ? std::stoll(argv[2]) : 2,
                            argc <= 3 && wf::opencl::available()};
    wf::set_num_threads(1);
    std::printf("| Function | CPU bound | %s float | double |", wf::detail::simd::instruction_set);
    if (settings.uses_device)
        std::printf(" OpenCL bound | %s float | double |", wf::opencl::device().name.c_str());
    std::printf("\n");
    [&]<std::size_t... Rows>(std::index_sequence<Rows...>) {
        (print_row<Rows>(settings), ...);
    }(std::make_index_sequence<test::elementary.size()>());
}
