// Fails each allocation and each call to the driver in turn, in a statement of every kind.

#include "faults/attempt.hpp"
#include "support/workload.hpp"

#include <cstdint>
#include <functional>

namespace {

constexpr faults::Fault one_allocation{"malloc", 1};
constexpr faults::Fault all_allocations{"malloc", 1, 0, true};

/// Moves the fault from call to call until the statement gets through, and returns the number of errors.
/// The target has the result's shape if it is `reused`, and else a shape of its own.
template <class B>
int sweep(
    const test::Statement<B>& statement, const test::Frame<B>& frame, faults::Fault fault, bool reused,
    const std::function<void()>& forget = [] {}) {
    const wf::Tensor<float> expected = test::result_of(statement, frame);
    const wf::Tensor<float> marker = {{{{{42}}}}};
    int errors = 0;
    for (bool has_struck = true; has_struck; ++fault.first) {
        forget();
        faults::Holdings before = faults::settled<B>();
        const std::int64_t launched = wf::stats().kernels_launched;
        INFO(statement.name << ", failing " << fault.prefix << " " << fault.first << (fault.persists ? " on" : ""));
        {
            using Floats = wf::Tensor<float, B>;
            Floats y = reused ? wf::empty<float, B>(expected.shape()) : wf::to<B>(marker);
            const faults::Outcome outcome = faults::attempt(fault, [&] { statement.run(frame, y); });
            INFO(outcome.call << ": " << outcome.error);
            REQUIRE(outcome.is_clear());
            if (outcome.error.empty())
                REQUIRE(test::same(wf::to<wf::Cpu>(y), expected));
            else
                REQUIRE((reused ? y.shape() == expected.shape() : test::same(wf::to<wf::Cpu>(y), marker)));
            has_struck = !outcome.call.empty();
            errors += outcome.error.empty() ? 0 : 1;
        }
        forget();
        // From its first thousand launches on, a queue keeps one event.
        if (wf::stats().kernels_launched > launched && before["events"] == 0 && faults::settled<B>()["events"] == 1)
            before["events"] = 1;
        REQUIRE(faults::leaks_since<B>(before) == test::no_difference);
    }
    return errors;
}

} // namespace

BACKEND_TEST_CASE("host memory may run out at any allocation") {
    const test::Frame<B> frame(16, 24);
    for (const auto& statement : test::workload<B>()) {
        CHECK(sweep(statement, frame, all_allocations, false) > 0);
        sweep(statement, frame, one_allocation, true);
    }
}

TEST_CASE("host memory may run out at any allocation of a statement on several threads") {
    const test::Threads threads(3);
    const test::Frame<wf::Cpu> frame(384, 640);
    for (const auto& statement : test::workload<wf::Cpu>())
        CHECK(sweep(statement, frame, all_allocations, false) > 0);
}

OPENCL_TEST_CASE("device memory may run out at any allocation, at once or when a command needs it") {
    const test::Frame<wf::OpenCL> frame(16, 24);
    for (const auto& statement : test::workload<wf::OpenCL>()) {
        for (const char* calls : {"clCreateBuffer", "clEnqueue"}) {
            CHECK(sweep(statement, frame, {calls, CL_MEM_OBJECT_ALLOCATION_FAILURE, 0, true}, false) > 0);
            // One failure is met by making room.
            CHECK(sweep(statement, frame, {calls, CL_MEM_OBJECT_ALLOCATION_FAILURE}, true) == 0);
        }
    }
}

OPENCL_TEST_CASE("any call to the driver may fail") {
    const test::Frame<wf::OpenCL> frame(16, 24);
    for (const auto& statement : test::workload<wf::OpenCL>())
        CHECK(sweep(statement, frame, {"cl", CL_OUT_OF_HOST_MEMORY}, false) > 0);
}

OPENCL_TEST_CASE("any allocation or call may fail while a kernel is generated and loaded") {
    const test::Frame<wf::OpenCL> frame(16, 24);
    const auto map = test::workload<wf::OpenCL>().front();
    CHECK(sweep(map, frame, all_allocations, false, wf::opencl::release_kernels) > 0);
    CHECK(sweep(map, frame, {"cl", CL_OUT_OF_HOST_MEMORY, 0, true}, false, wf::opencl::release_kernels) > 0);
}
