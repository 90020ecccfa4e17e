// Times a network of gpu_networks.py on the OpenCL device, in float and in half. With `first`, it only times how long
// a process takes to open the device, and then to load the network and get its first result.

#include "gpu_cases.hpp"

#include <weft/model.hpp>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

namespace wf = weft;
using bench::GpuCases;

template <class Work>
void time_once(const char* name, const Work& work) {
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    work();
    wf::synchronize<wf::OpenCL>();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::cout << name << ' ' << time.count() << '\n';
}

void time_first_run(const GpuCases& cases, const std::string& name) {
    time_once("opening", &bench::require_gpu);
    const bench::OnGpu<> input = cases.load(name + "_batch1");
    time_once("first", [&] { static_cast<void>(wf::Model<wf::OpenCL>(cases.folder / (name + ".onnx"))(input)); });
}

/// `T` is the type of its input.
template <class T>
void time_network(const GpuCases& cases, const std::string& name) {
    bench::require_gpu();
    for (const wf::Precision precision : {wf::Precision::full, wf::Precision::half}) {
        const wf::Model<wf::OpenCL> model(cases.folder / (name + ".onnx"), {.precision = precision});
        for (const char* batch : {"_batch1", "_batch64"}) {
            const bench::OnGpu<T> input = cases.load<T>(name + batch);
            cases.time(name + batch + (precision == wf::Precision::half ? "_half" : ""),
                       [&] { return model(input).template get<float>(0); });
        }
    }
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3 && argc != 4)
        throw std::invalid_argument("run this through gpu_networks.py");
    const GpuCases cases{argv[1]};
    const std::string name = argv[2];
    if (argc == 4)
        time_first_run(cases, name);
    else if (name == "minilm")
        time_network<std::int64_t>(cases, name);
    else
        time_network<float>(cases, name);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
