// The user's side is the plain C interface of the OpenCL loader.

#include "support/backends.hpp"

#include <weft/interop/opencl.hpp>

#include <array>
#include <cstddef>
#include <numeric>
#include <vector>

namespace {

/// A program's own context and queue. weft is back on its former device afterwards.
class OwnQueue {
public:
    explicit OwnQueue(cl_command_queue_properties properties = 0) {
        REQUIRE(clGetCommandQueueInfo(wf::opencl::queue(), CL_QUEUE_DEVICE, sizeof(cl_device_id),
                                      static_cast<void*>(&device), nullptr) == CL_SUCCESS);
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueue(context, device, properties, nullptr);
    }

    OwnQueue(const OwnQueue&) = delete;
    OwnQueue& operator=(const OwnQueue&) = delete;

    ~OwnQueue() { // NOLINT(bugprone-exception-escape): CHECK_NOTHROW catches it
        CHECK_NOTHROW(wf::opencl::release_context(context));
        CHECK_NOTHROW(wf::opencl::set_device(former_));
        for (cl_mem buffer : buffers_)
            clReleaseMemObject(buffer);
        if (queue != nullptr)
            clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }

    cl_mem keep(cl_mem buffer) {
        REQUIRE(buffer != nullptr);
        return buffers_.emplace_back(buffer);
    }

    /// 0, 1, 2 and so on.
    cl_mem counting(std::size_t count, cl_mem_flags flags = CL_MEM_READ_WRITE) {
        std::vector<int> values(count);
        std::iota(values.begin(), values.end(), 0);
        return keep(clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof(int), values.data(), nullptr));
    }

    [[nodiscard]] std::vector<int> read(cl_mem buffer, std::size_t count, std::size_t first = 0) const {
        std::vector<int> values(count);
        REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, first * sizeof(int), count * sizeof(int), values.data(), 0,
                                    nullptr, nullptr) == CL_SUCCESS);
        return values;
    }

    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;

private:
    wf::opencl::Device former_ = wf::opencl::device();
    std::vector<cl_mem> buffers_;
};

cl_uint references_to(cl_mem buffer) {
    cl_uint count = 0;
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof(count), &count, nullptr);
    return count;
}

cl_uint references_to(cl_context context) {
    cl_uint count = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof(count), &count, nullptr);
    return count;
}

using wf::opencl::from_buffer;
using Ints = std::vector<int>;

} // namespace

OPENCL_TEST_CASE("weft's kernels and a user's commands take turns on the user's queue and buffer") {
    OwnQueue own;
    wf::opencl::set_queue(own.queue);
    CHECK(wf::opencl::queue() == own.queue);
    CHECK(wf::opencl::context() == own.context);

    cl_mem buffer = own.counting(6);
    const auto allocations = wf::stats().allocations;
    auto view = from_buffer<int>(buffer, {2, 3});
    view = view + 10;
    const int seven = 7;
    clEnqueueFillBuffer(own.queue, buffer, &seven, sizeof(int), 0, sizeof(int), 0, nullptr, nullptr);
    view = view + 100;
    CHECK(own.read(buffer, 6) == Ints{107, 111, 112, 113, 114, 115});
    CHECK(wf::stats().allocations == allocations);

    const wf::Tensor<int, wf::OpenCL> result = view + 1;
    auto [its_buffer, offset] = wf::opencl::as_buffer(wf::slice(result, 1));
    CHECK(own.read(its_buffer, 3, static_cast<std::size_t>(offset)) == Ints{114, 115, 116});
    CHECK(wf::opencl::as_buffer(view).buffer == buffer);
    CHECK(wf::opencl::as_buffer(from_buffer<int>(nullptr, {0, 3})).buffer == nullptr);
}

OPENCL_TEST_CASE("a buffer is viewed with an offset and any strides, and its gaps are left alone") {
    OwnQueue own;
    wf::opencl::set_queue(own.queue);
    cl_mem buffer = own.counting(9);
    auto corners = from_buffer<int>(buffer, {2, 2}, {.offset = 8, .strides = {-2, -6}});
    corners = corners + 10;
    CHECK(own.read(buffer, 9) == Ints{10, 1, 12, 3, 4, 5, 16, 7, 18});

    // The last element ends the buffer in the middle of a vector.
    const wf::Tensor<int, wf::OpenCL> stepped = from_buffer<const int>(buffer, {5}, {.strides = {2}}) + 1;
    CHECK(own.read(wf::opencl::as_buffer(stepped).buffer, 5) == Ints{11, 13, 5, 17, 19});
}

OPENCL_TEST_CASE("overlaps are seen between views of one buffer, and between a sub-buffer and its parent") {
    OwnQueue own;
    wf::opencl::set_queue(own.queue);
    cl_uint alignment_bits = 0;
    clGetDeviceInfo(own.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(alignment_bits), &alignment_bits, nullptr);
    const std::size_t shift = alignment_bits / 32;
    const std::size_t count = 8 * shift;
    cl_mem parent = own.counting(shift + count);
    const cl_buffer_region region{shift * sizeof(int), count * sizeof(int)};
    cl_mem part = own.keep(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));

    from_buffer<int>(part, {count}) = from_buffer<int>(parent, {count}) + 1;
    Ints expected(count);
    std::iota(expected.begin(), expected.end(), 1);
    CHECK(own.read(parent, count, shift) == expected);

    from_buffer<int>(parent, {count}, {.offset = static_cast<int>(shift)}) = from_buffer<const int>(part, {count}) + 1;
    std::iota(expected.begin(), expected.end(), 2);
    CHECK(own.read(parent, count, shift) == expected);
    CHECK_THROWS_AS(from_buffer<int>(part, {count + 1}), wf::ShapeError);
}

OPENCL_TEST_CASE("a view retains its buffer for as long as an expression reads it") {
    OwnQueue own;
    wf::opencl::set_queue(own.queue);
    cl_mem buffer = own.counting(4);
    const cl_uint before = references_to(buffer);
    {
        const auto lazy = from_buffer<int>(buffer, {4}) + 1;
        CHECK(references_to(buffer) == before + 1);
        CHECK_ERROR(wf::DeviceError, "release_context: tensors, views or expressions still use 1 of its buffers",
                    wf::opencl::release_context(own.context));
        CHECK(wf::opencl::queue() == own.queue);
    }
    CHECK(references_to(buffer) == before);
}

OPENCL_TEST_CASE("contexts may be made, used and destroyed over and over") {
    const wf::Tensor<int, wf::OpenCL> outside = {7};
    for (int round = 0; round < 8; ++round) {
        OwnQueue own;
        const cl_uint before = references_to(own.context);
        if (round % 2 == 0)
            wf::opencl::set_queue(own.queue);
        else
            wf::opencl::set_context(own.context);
        CHECK((wf::opencl::queue() == own.queue) == (round % 2 == 0));
        {
            const wf::Tensor<int, wf::OpenCL> a = {round};
            CHECK(wf::item(a + 1) == round + 1);
            CHECK(test::contains(test::message_of<wf::DeviceError>([&] { return wf::item(outside + 1); }),
                                 "another context or queue"));
            CHECK(wf::item(outside) == 7);
        }
        CHECK(references_to(own.context) > before);
        wf::opencl::release_context(own.context);
        CHECK(wf::opencl::context() != own.context);
    }
    CHECK(wf::item(outside + 1) == 8);
}

OPENCL_TEST_CASE("a context that its user drops without telling weft never goes stale") {
    const OwnQueue own;
    std::array<cl_context, 4> dropped{};
    int round = 0;
    for (cl_context& context : dropped) {
        context = clCreateContext(nullptr, 1, &own.device, nullptr, nullptr, nullptr);
        wf::opencl::set_context(context);
        const wf::Tensor<int, wf::OpenCL> a = {++round};
        clReleaseContext(context);
        CHECK(wf::item(a + 1) == round + 1);
    }
    for (cl_context context : dropped)
        wf::opencl::release_context(context);
}

OPENCL_TEST_CASE("choosing a queue or a context again finds its tensors") {
    const OwnQueue own;
    wf::opencl::set_queue(own.queue);
    const wf::Tensor<int, wf::OpenCL> a = {1};
    wf::opencl::set_context(own.context, own.device);
    const wf::Tensor<int, wf::OpenCL> b = {2};
    wf::opencl::set_queue(own.queue);
    CHECK(wf::item(a + 1) == 2);
    wf::opencl::set_context(own.context);
    CHECK(wf::item(b + 1) == 3);
}

OPENCL_TEST_CASE("queues and buffers that weft cannot work with are refused") {
    CHECK_ERROR(wf::ValueError, "set_queue: the queue is null", wf::opencl::set_queue(nullptr));
    CHECK_ERROR(wf::ValueError, "set_context: the context is null", wf::opencl::set_context(nullptr));
    const auto refusal = [](const auto& action) { return test::message_of<wf::ValueError>(action); };
    if (const OwnQueue unordered(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); unordered.queue != nullptr)
        CHECK(test::contains(refusal([&] { wf::opencl::set_queue(unordered.queue); }), "out of order"));

    OwnQueue own;
    cl_mem buffer = own.counting(6);
    CHECK(test::contains(refusal([&] { return from_buffer<int>(buffer, {6}); }), "another context"));
    wf::opencl::set_queue(own.queue);
    CHECK_ERROR(wf::ShapeError,
                "from_buffer: shape (2, 3) with strides (3, 1) at offset 1 does not fit a buffer of 6 int32 elements",
                from_buffer<int>(buffer, {2, 3}, {.offset = 1}));
    CHECK_THROWS_AS(from_buffer<int>(buffer, {2}, {.strides = {-1}}), wf::ShapeError);
    CHECK_THROWS_AS(from_buffer<int>(buffer, {5}, {.strides = {std::int64_t{1} << 62}}), wf::ShapeError);
    CHECK_THROWS_AS(from_buffer<int>(buffer, {2, 3}, {.strides = {1}}), wf::ShapeError);
    CHECK_THROWS_AS(from_buffer<int>(nullptr, {1}), wf::ValueError);

    cl_mem constant = own.counting(4, CL_MEM_READ_ONLY);
    CHECK(test::contains(refusal([&] { return from_buffer<int>(constant, {4}); }), "CL_MEM_READ_ONLY"));
    CHECK(wf::item(from_buffer<const int>(constant, {}, {.offset = 3})) == 3);
    CHECK_THROWS_AS(from_buffer<const int>(own.counting(4, CL_MEM_WRITE_ONLY), {4}), wf::ValueError);
}

OPENCL_TEST_CASE("the manual's queue and buffer") {
    OwnQueue own;
    cl_context context = own.context;
    cl_command_queue queue = own.queue;
    cl_mem buffer = own.counting(6);
    Ints values(6);
    int* const results = values.data();
#include "interop/opencl.inc"
    CHECK(values == Ints{11, 12, 13, 14, 15, 16});
}
