// Drivers that fail or lag, and what weft asks of them in which order.

#include "faults/attempt.hpp"
#include "io/files.hpp"
#include "support/child.hpp"
#include "support/workload.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

namespace driver = wf::detail::driver;

constexpr const char* tiny_source = "kernel void weft(global int* x) { *x = 1; }";

/// Builds on the device in use, with a disk cache of its own.
struct FreshBuilder {
    test::Folder folder;
    driver::DeviceInfo device = driver::Context::current().device();

    /// The programs that it takes to build from source.
    std::int64_t build() const { // NOLINT(modernize-use-nodiscard)
        driver::Builder builder(driver::Context::current().handle(), device, driver::DiskCache(folder.path()));
        return test::cost_of([&] { static_cast<void>(builder.build(tiny_source)); }).programs_built;
    }
};

} // namespace

OPENCL_TEST_CASE("a failed build carries the compiler's log, changes nothing, and is not remembered") {
    wf::Tensor<int, wf::OpenCL> a = {1, 2};
    const auto statement = [&] { a = a ^ 7; };
    wf::opencl::release_kernels();
    const faults::Holdings before = faults::settled<wf::OpenCL>();
    faults::added_source = "\nconstant int spoilt = no_such_name;";
    const faults::Outcome outcome = faults::attempt({"clCreateProgramWithBinary", CL_INVALID_BINARY}, statement);
    faults::added_source = nullptr;
    CHECK(test::contains(outcome.error, "building a kernel"));
    CHECK(test::contains(outcome.error, "no_such_name"));
    CHECK(faults::leaks_since<wf::OpenCL>(before) == test::no_difference);
    statement();
    CHECK_ELEMENTS(a, test::Array({2}, {6, 5}));
}

OPENCL_TEST_CASE("a failure of queued work surfaces at a call that waits") {
    const wf::Tensor<int, wf::OpenCL> a = {5};
    CHECK(faults::attempt({"clFinish", CL_OUT_OF_RESOURCES}, wf::synchronize<wf::OpenCL>).error ==
          "OpenCL: earlier work failed with error -5 (out of resources)");
    const faults::Fault failed_event{"clWaitForEvents", CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};
    CHECK(faults::attempt(failed_event, [&] { static_cast<void>(wf::item(a)); }).error ==
          "OpenCL: a copy, or the work before it, failed with error -14");
    CHECK(wf::item(a) == 5);
}

OPENCL_TEST_CASE("a killed kernel is reported at the next wait, though the driver's calls all succeed") {
    if (test::device_info().failures_persist) // there they would not
        return;
    wf::Tensor<int, wf::OpenCL> a = {5};
    const auto error_of_wait = [&] { return test::message_of<wf::DeviceError>([&] { return wf::item(a); }); };
    const auto run_killed_among_others = [&] {
        a += 1;
        faults::kill_next_kernel(CL_OUT_OF_RESOURCES);
        a += 1;
        a += 1;
    };
    const std::string killed = "OpenCL: an earlier kernel failed with error -5 (out of resources)";
    run_killed_among_others();
    CHECK(error_of_wait() == killed);
    run_killed_among_others();
    CHECK(test::message_of<wf::DeviceError>(wf::synchronize<wf::OpenCL>) == killed);
    CHECK(test::contains(error_of_wait(), "nothing was thrown"));

    // The thread that queued it hears of it even if another waits first.
    run_killed_among_others();
    std::string elsewhere;
    std::thread([&] { elsewhere = error_of_wait(); }).join();
    CHECK(elsewhere == killed);
    CHECK(error_of_wait() == killed);

    std::thread([] { faults::call_back("GPU hang"); }).join();
    CHECK(error_of_wait() == "OpenCL: earlier work failed, and the driver says: GPU hang");
    // A callback from within one of the program's own calls is about that call.
    CHECK(faults::call_back("invalid value"));
    CHECK(test::contains(error_of_wait(), "nothing was thrown"));
}

OPENCL_TEST_CASE("a copy that throws has finished with host memory") {
    wf::Tensor<int, wf::OpenCL> device = {5};
    wf::Tensor<int> host = {0};
    for (const char* call : {"clFlush", "clWaitForEvents"}) {
        CHECK(faults::attempt({call, CL_OUT_OF_RESOURCES}, [&] { wf::copy(host, device); }).call == call);
        CHECK_FALSE(faults::is_copying());
        CHECK(faults::attempt({call, CL_OUT_OF_RESOURCES}, [&] { wf::copy(device, host); }).call == call);
        CHECK_FALSE(faults::is_copying());
    }
}

OPENCL_TEST_CASE("an allocation waits for released buffers that queued work still holds") {
    faults::settled<wf::OpenCL>();
    static_cast<void>(wf::empty<float, wf::OpenCL>({1000}));
    const std::int64_t with_idle_buffer = faults::holdings()["buffers"];
    wf::release_memory<wf::OpenCL>();
    bool has_room = false;
    wf::Tensor<float, wf::OpenCL> a;
    {
        const faults::Watch watch([&](std::string_view call) {
            has_room = has_room || call == "clFinish";
            return call == "clCreateBuffer" && !has_room ? CL_MEM_OBJECT_ALLOCATION_FAILURE : 0;
        });
        a = wf::empty<float, wf::OpenCL>({2000});
    }
    CHECK(faults::holdings()["buffers"] == with_idle_buffer);
}

OPENCL_TEST_CASE("a loop that never waits stays within reach of the device") {
    const test::Frame<wf::OpenCL> frame(16, 24);
    const auto map = test::workload<wf::OpenCL>().front();
    wf::Tensor<float, wf::OpenCL> y;
    const auto longest_run = [&](int launches, std::int64_t released_bytes) {
        int run = 0;
        int longest = 0;
        const faults::Watch watch([&](std::string_view call) {
            run = call == "clWaitForEvents" ? 0 : run + (call == "clEnqueueNDRangeKernel" ? 1 : 0);
            longest = std::max(longest, run);
            return 0;
        });
        for (int launch = 0; launch < launches; ++launch) {
            map.run(frame, y);
            static_cast<void>(wf::empty<std::uint8_t, wf::OpenCL>({released_bytes}));
            wf::release_memory<wf::OpenCL>();
        }
        return longest;
    };
    const int small_frames = longest_run(5000, 0);
    CHECK((small_frames >= 1024 && small_frames <= 2048));
    const int large_frames = longest_run(20, 64 << 20);
    CHECK((large_frames >= 4 && large_frames <= 5));
}

OPENCL_TEST_CASE("released kernels are freed, and come back") {
    const test::Frame<wf::OpenCL> frame(16, 24);
    const auto map = test::workload<wf::OpenCL>().front();
    const wf::Tensor<float> expected = test::result_of(map, frame);
    CHECK(faults::holdings()["kernels"] > 0);
    wf::opencl::release_kernels();
    CHECK(faults::holdings()["kernels"] == 0);
    CHECK(faults::holdings()["programs"] == 0);
    CHECK(test::same(test::result_of(map, frame), expected));
}

OPENCL_TEST_CASE("threads may share a new layer, and release kernels and buffers that the others are using") {
    const auto statements = test::workload<wf::OpenCL>();
    const auto layer =
        *std::ranges::find(statements, std::string_view("shared layer"), &test::Statement<wf::OpenCL>::name);
    const wf::Tensor<float> expected = test::result_of(layer, test::Frame<wf::OpenCL>(16, 24));
    const test::Frame<wf::OpenCL> frame(16, 24);
    std::atomic<int> right = 0;
    std::vector<std::thread> callers(4);
    for (std::thread& caller : callers) {
        caller = std::thread([&] {
            for (int round = 0; round < 10; ++round) {
                wf::Tensor<float, wf::OpenCL> y;
                layer.run(frame, y);
                wf::opencl::release_kernels();
                wf::release_memory<wf::OpenCL>();
                right += test::same(wf::to<wf::Cpu>(y), expected) ? 1 : 0;
            }
        });
    }
    for (std::thread& caller : callers)
        caller.join();
    CHECK(right == 40);
}

OPENCL_TEST_CASE("a binary is fetched only after its kernel is made, when a late compiler has run") {
    const FreshBuilder builder;
    std::vector<std::string_view> calls;
    {
        const faults::Watch watch([&](std::string_view call) {
            calls.push_back(call);
            return 0;
        });
        builder.build();
    }
    // The binary and its size are the last two things that are asked about the program.
    const auto made = std::find(calls.begin(), calls.end(), "clCreateKernel");
    CHECK(std::count(made, calls.end(), "clGetProgramInfo") >= 2);
    CHECK(std::count(made, calls.end(), "write") == 1);
    CHECK(builder.build() == 0);
}

OPENCL_TEST_CASE("a new driver, or one that refuses a saved binary, builds from source") {
    FreshBuilder builder;
    CHECK(builder.build() == 1);
    for (const char* call : {"clCreateProgramWithBinary", "clBuildProgram", "clCreateKernel"}) {
        std::int64_t built = 0;
        CHECK(faults::attempt({call, CL_INVALID_BINARY}, [&] { built = builder.build(); }).error.empty());
        CHECK(built == 1);
    }
    builder.device.driver_version += ".1";
    CHECK(builder.build() == 1);
    CHECK(builder.build() == 0);
}

TEST_CASE("a writer of the cache that is killed, or fills the disk, spoils no entry") {
    const test::Folder folder;
    const driver::DiskCache cache(folder.path(), 5000);
    const driver::DiskCache::Binary old_binary(1000, 1);
    const driver::DiskCache::Binary new_binary(1000, 2);
    const auto save = [&] { cache.save("key", new_binary); };
    cache.save("key", old_binary);

    CHECK(faults::attempt({"write", -1}, save).call == "write");
    CHECK(folder.file_count() == 1);
    for (int writer = 0; writer < 20; ++writer)
        CHECK(test::in_child([&] { return faults::attempt({"write", SIGKILL}, save).call.empty(); }) == -SIGKILL);
    CHECK(cache.load("key") == old_binary);

    // What they left behind counts towards the limit.
    CHECK(folder.file_count() == 21);
    save();
    CHECK(cache.load("key") == new_binary);
    CHECK(folder.file_count() <= 9);
}

TEST_CASE("memory may run out at any allocation while the cache is written and read") {
    const driver::DiskCache::Binary binary(1000, 1);
    faults::Fault fault{"malloc", 1};
    for (bool has_struck = true; has_struck; ++fault.first) {
        const test::Folder folder;
        const driver::DiskCache cache(folder.path());
        const faults::Holdings before = faults::settled<wf::Cpu>();
        bool is_right = true;
        const auto save_and_load = [&] {
            cache.save("key", binary);
            is_right = cache.load("key") == binary;
        };
        has_struck = !faults::attempt(fault, save_and_load).call.empty();
        CHECK(is_right);
        CHECK(faults::leaks_since<wf::Cpu>(before) == test::no_difference);
        cache.save("key", binary);
        CHECK(folder.file_count() == 1);
    }
}
