// Times the edge chain on the OpenCL device from a host's frame to a host's result, by each route, and as a recording.

#include "batch_time.hpp"
#include "workloads.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

using Bytes = wf::Tensor<std::uint8_t>;
using DeviceBytes = wf::Tensor<std::uint8_t, wf::OpenCL>;

void time_routes(const std::string& name, const Bytes& picture, bool is_locked) {
    const auto make = [&](const wf::Shape& shape) {
        return is_locked ? wf::opencl::page_locked<std::uint8_t>(shape) : wf::empty<std::uint8_t>(shape);
    };
    const Bytes expected = bench::edges(picture);
    std::array<Bytes, 2> frames{make(picture.shape()), make(picture.shape())};
    std::array<Bytes, 2> results{make(expected.shape()), make(expected.shape())};
    frames[0] = frames[1] = picture;
    DeviceBytes frame = wf::to<wf::OpenCL>(picture);
    DeviceBytes edges = bench::edges(frame);
    bench::print_batch_time(name + "_one_frame", 20, [&](std::size_t i) {
        wf::copy(frame, frames[i % 2]);
        edges = bench::edges(frame);
        wf::copy(results[i % 2], edges);
    });
    std::array<wf::Event, 4> copies;
    bench::print_batch_time(name + "_overlapped", 20, [&](std::size_t i) {
        copies[i % 2] = wf::copy_async(frame, frames[i % 2]);
        edges = bench::edges(frame);
        copies[2 + i % 2].wait();
        copies[2 + i % 2] = wf::copy_async(results[i % 2], edges);
    });
    if (!item(all(results[0] == expected && results[1] == expected)))
        throw std::runtime_error(name + ": the device and the CPU disagree");
}

} // namespace

int main() try {
    bench::require_gpu();
    const Bytes picture = wf::random::integers<std::uint8_t>({2160, 3840, 3}, 0, 256, {.seed = 1});
    time_routes("4k_page_locked", picture, true);
    time_routes("4k_ordinary", picture, false);

    const DeviceBytes frame = wf::to<wf::OpenCL>(slice(picture, wf::range(0, 1080), wf::range(0, 1920)));
    DeviceBytes edges;
    const auto statement = [&] { edges = bench::edges(frame); };
    const wf::Recording step = wf::record<wf::OpenCL>(statement);
    bench::print_batch_time("1080p_statement", 200, [&](int) { statement(); });
    bench::print_batch_time("1080p_recorded", 200, [&](int) { step(); });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
