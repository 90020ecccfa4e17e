// Times the detector of examples/detect on one NV12 frame, for detect.py. It prints a JSON object with the median times
// of a whole frame and of the network alone, the calls of `new` in a frame, and the faces.
//
//     bench_detect MODEL FRAME.npy THREADS

#include "../examples/models/yunet.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

namespace wf = weft;

namespace {

constexpr std::size_t repeats = 101;
std::atomic<std::size_t> allocations = 0;

void* allocate(std::size_t bytes, std::size_t alignment) {
    ++allocations;
    void* const memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    if (memory == nullptr)
        throw std::bad_alloc();
    return memory;
}

template <class Work>
double median_ms(const Work& work) {
    std::array<double, repeats> times{};
    for (double& time : times) {
        const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
        work();
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[repeats / 2];
}

} // namespace

// The other forms call these.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    return allocate(bytes, alignof(std::max_align_t));
}

[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return allocate(bytes, static_cast<std::size_t>(alignment));
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

int main(int argc, char** argv) {
    if (argc != 4) {
        std::fputs("usage: bench_detect MODEL FRAME.npy THREADS\n", stderr);
        return 2;
    }
    wf::set_num_threads(static_cast<int>(std::strtol(argv[3], nullptr, 10)));
    const wf::Tensor<std::uint8_t> frame = wf::load_npy<std::uint8_t>(argv[2]);
    const std::int64_t height = frame.shape()[0] * 2 / 3;
    models::FaceDetector<wf::Cpu> detector(argv[1]);
    std::vector<models::Face> faces;
    const auto detect = [&] {
        faces = detector(
            wf::image::nv12_to_bgr(slice(frame, wf::range(0, height)), slice(frame, wf::range(height, wf::_))));
    };
    for (int warming = 0; warming < 5; ++warming)
        detect();
    const std::size_t before = allocations;
    const double frame_ms = median_ms(detect);
    const double calls = static_cast<double>(allocations - before) / repeats;
    const double network_ms = median_ms([&] { static_cast<void>(detector.network()(detector.input())); });

    std::printf(R"({"frame_ms": %g, "network_ms": %g, "allocations": %g, "faces": [)", frame_ms, network_ms, calls);
    for (const models::Face& face : faces)
        std::printf("%s[%g, %g, %g, %g, %g]", &face == faces.data() ? "" : ", ", face.left, face.top, face.right,
                    face.bottom, face.score);
    std::puts("]}");
}
