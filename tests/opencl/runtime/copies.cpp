// The routes of large copies, page-locked tensors, and views of a device's memory.

#include "support/disguise.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace {

using Words = wf::Tensor<std::int32_t>;

/// Until the end of the scope, the device has memory of its own, and weft has queues of its own on it.
class AsDiscrete {
public:
    AsDiscrete() { wf::opencl::set_context(context_()); }
    AsDiscrete(const AsDiscrete&) = delete;
    AsDiscrete& operator=(const AsDiscrete&) = delete;
    ~AsDiscrete() { wf::opencl::release_context(context_()); } // NOLINT(bugprone-exception-escape): that fails the test

private:
    test::AsOnGpu gpu_;
    weft_clhpp::Context context_{test::device_info().handle};
};

bool counts_from(const Words& words, std::int32_t first) {
    return std::ranges::all_of(words, [&](std::int32_t word) { return word == first++; });
}

} // namespace

OPENCL_TEST_CASE("large copies arrive whole and in order, from any memory, waited for at once or later") {
    cl_command_queue usual = wf::opencl::queue();
    {
        const AsDiscrete discrete;
        // Two chunks, and more than a ring of them with a short last one.
        for (const std::int64_t count : {262'144, 1'300'001}) {
            for (const bool is_locked : {false, true}) {
                CAPTURE(count, is_locked);
                const auto make = [&] {
                    return is_locked ? wf::opencl::page_locked<std::int32_t>({count})
                                     : wf::empty<std::int32_t>({count});
                };
                wf::Tensor<std::int32_t, wf::OpenCL> whole = wf::empty<std::int32_t, wf::OpenCL>({count + 3});
                const auto device = slice(whole, wf::range(3, wf::_));
                std::vector<Words> frames;
                std::vector<wf::Event> events;
                // More frames than depots pass through one device tensor, with no wait between them.
                for (std::int32_t frame = 0; frame < 5; ++frame) {
                    Words& in = frames.emplace_back(make());
                    std::iota(in.begin(), in.end(), frame);
                    events.push_back(wf::copy_async(device, in));
                    events.push_back(wf::copy_async(frames.emplace_back(make()), device));
                }
                wf::synchronize<wf::OpenCL>();
                for (std::int32_t frame = 0; frame < 5; ++frame)
                    CHECK(counts_from(frames[2 * static_cast<std::size_t>(frame) + 1], frame));
                const wf::Stats cost = test::cost_of([&] {
                    wf::copy(device, frames[2]);
                    wf::copy(frames[0], device);
                });
                CHECK(counts_from(frames[0], 1));
                CHECK(cost.bytes_transferred == 8 * count);
            }
        }
    }
    wf::opencl::set_queue(usual);
}

OPENCL_TEST_CASE("a host view reads and writes a device's tensor, without a copy where the memory is shared") {
    wf::Tensor<float, wf::OpenCL> x{{1, 2, 3}, {4, 5, 6}};
    const wf::Recording doubling = wf::record<wf::OpenCL>([&] { x = x + x; });
    const float* first = nullptr;
    const wf::Stats cost = test::cost_of([&] {
        const wf::View<float> column = wf::opencl::host_view(slice(flip(x, 0), wf::_, 1), {.overwrites = true});
        column(0) = 50;
        column(1) = 20;
        first = &column(1) - 1;
        const std::string refusal = "OpenCL: a tensor is used while a host_view of it exists; let the view go first";
        CHECK_ERROR(wf::DeviceError, refusal, x = x + x);
        CHECK_ERROR(wf::DeviceError, refusal, doubling());
        CHECK_ERROR(wf::DeviceError, refusal, wf::to<wf::Cpu>(x));
        CHECK_ERROR(wf::DeviceError, refusal, wf::opencl::host_view(x));
    });
    doubling();
    const wf::View<const float> all = wf::opencl::host_view(std::as_const(x));
    CHECK_ELEMENTS(all, test::Array{{2, 3}, {4, 40, 12, 16, 100, 24}});
    CHECK(cost.bytes_transferred == (test::device_info().shares_host_memory ? 0 : 32));
    if (test::device_info().description.platform == "Portable Computing Language")
        CHECK(all.data() == first); // the driver gave its own memory both times
    CHECK(wf::opencl::host_view(wf::Tensor<float, wf::OpenCL>()).size() == 0);
}
