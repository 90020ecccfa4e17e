// Times the sorts and scatters of gpu_sorts.py on the OpenCL device.

#include "gpu_cases.hpp"

#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

namespace wf = weft;
using bench::GpuCases;
using bench::OnGpu;

template <class T>
void time_sort(const GpuCases& cases, const std::string& name) {
    const OnGpu<T> x = cases.load<T>(name + ".values");
    cases.time<T>(name, [&] { return sort(x); });
}

template <class T>
void time_scatter(const GpuCases& cases, const std::string& name) {
    const OnGpu<T> values = cases.load<T>(name + ".values");
    const OnGpu<std::int64_t> indices = cases.load<std::int64_t>(name + ".indices");
    const OnGpu<T> target = cases.load<T>(name + ".target");
    cases.time_into(name, target, [&](OnGpu<T>& out) { scatter_add(out, indices, values); });
    cases.time_into(name + "_unchecked", target,
                    [&](OnGpu<T>& out) { scatter_add(out, indices, values, 0, {.mode = wf::IndexMode::fill}); });
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2)
        throw std::invalid_argument("run this through gpu_sorts.py");
    bench::require_gpu();
    const GpuCases cases{argv[1]};
    time_sort<float>(cases, "sort_float");
    time_sort<double>(cases, "sort_double");
    time_sort<float>(cases, "sort_rows");
    for (const char* name : {"scatter_float", "scatter_few", "scatter_sparse", "scatter_rows"})
        time_scatter<float>(cases, name);
    time_scatter<std::int32_t>(cases, "scatter_int32");
    time_scatter<std::int64_t>(cases, "scatter_int64");
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
