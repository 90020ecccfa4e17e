// A library for photograph.py, which times the edge chain in turn with OpenCV and Halide from PyPI.

#include "workloads.hpp"

#include <cstdint>

extern "C" void find_edges(const std::uint8_t* rgb, std::uint8_t* edges, int height, int width, int threads) {
    wf::set_num_threads(threads);
    wf::borrow(edges, {height, width}) = bench::edges(wf::borrow(rgb, {height, width, 3}));
}
