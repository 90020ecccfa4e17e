#include "support/backends.hpp"

#include <string>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

namespace driver = wf::detail::driver;
using test::contains;

namespace {

std::vector<driver::DeviceInfo> imaginary_devices() {
    std::vector<driver::DeviceInfo> devices(3);
    devices[0].description = {"pthread-EPYC", "Portable Computing Language", false, 0};
    devices[1].description = {"Iris Xe", "Intel", true, 1};
    devices[1].shares_host_memory = true;
    devices[2].description = {"GeForce RTX 4090", "NVIDIA CUDA", true, 2};
    return devices;
}

} // namespace

TEST_CASE("a GPU on any platform is preferred, and one with its own memory most") {
    auto devices = imaginary_devices();
    for (const std::size_t best : {2U, 1U, 0U}) {
        CHECK(driver::choose_device(devices, "").description.index == best);
        devices.pop_back();
    }
    CHECK(contains(test::message_of<wf::DeviceError>([&] { driver::choose_device(devices, ""); }),
                   "no device was found"));
}

TEST_CASE("a device that can run the kernels is preferred to any that cannot") {
    auto devices = imaginary_devices();
    devices[2].lack = "OpenCL C 1.2";
    CHECK(driver::choose_device(devices, "").description.index == 1);
    devices[1].lack = "64-bit integers";
    CHECK(driver::choose_device(devices, "").description.index == 0);
    CHECK(driver::choose_device(devices, "iris").description.index == 1);
}

TEST_CASE("a device is named by its index, or by part of its own or its platform's name") {
    const auto devices = imaginary_devices();
    const auto chosen = [&](const char* wanted) { return driver::choose_device(devices, wanted).description.index; };
    CHECK(chosen("0") == 0);
    CHECK(chosen("iris") == 1);
    CHECK(chosen("PORTABLE") == 0);
    CHECK(chosen("4090") == 2);
    for (const char* wanted : {"4", "Mali", "-1", "99999999999999999999999"})
        CHECK(contains(test::message_of<wf::DeviceError>([&] { chosen(wanted); }), "the devices are 0: pthread-EPYC"));
}

OPENCL_TEST_CASE("tensors outlive a change of device, and an unknown device is refused") {
    const auto first = wf::opencl::device();
    const wf::Tensor<int, wf::OpenCL> a = {7};
    for (const auto& other : wf::opencl::devices()) {
        if (!driver::all_devices()[other.index].lack.empty())
            continue;
        wf::opencl::set_device(other);
        CHECK(wf::opencl::device().name == other.name);
        CHECK(wf::item(a) == 7);
        const auto message = test::message_of<wf::DeviceError>([&] { return wf::item(a + 1); });
        CHECK(contains(message, other.index == first.index ? "nothing was thrown" : "but the device in use is"));
    }
    wf::opencl::set_device(first);
    CHECK_THROWS_AS(wf::opencl::set_device({"none", "", false, 99}), wf::DeviceError);
    CHECK(wf::item(a + 1) == 8);
}

OPENCL_TEST_CASE("a buffer beyond the device's memory is a clear error, and the device stays usable") {
    CHECK(contains(test::message_of<wf::DeviceError>([] { return wf::empty<float, wf::OpenCL>({1 << 22, 1 << 22}); }),
                   "allows in one buffer"));
    CHECK(wf::item(wf::full<int, wf::OpenCL>({1}, 5)) == 5);
}

OPENCL_TEST_CASE("a forked child gets a clear error") {
    const wf::Tensor<int, wf::OpenCL> a = {7};
    const pid_t child = fork();
    if (child == 0) {
        const auto says_fork = [](const auto& action) {
            return contains(test::message_of<wf::DeviceError>(action), "fork");
        };
        _exit(says_fork([&] { return wf::item(a); }) && says_fork([&] { return wf::eval(a + 1); }) &&
                      !wf::opencl::available()
                  ? 0
                  : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(wf::item(a + 1) == 8);
}
