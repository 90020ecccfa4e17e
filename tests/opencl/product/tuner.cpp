// The tuner's choices, with a timer that is made up, and what becomes of them.

#include "io/files.hpp"
#include "support/disguise.hpp"

#include <weft/opencl/runtime/tunings.hpp>

#include <filesystem>
#include <random>
#include <string>

OPENCL_TEST_CASE("the fastest way is used from then on, and the trials leave the target alone") {
    // Without room for a tile, the ways are the four of the direct kernel. Its cache entry is its own.
    static test::Disguise* const small =
        new test::Disguise(test::gpu_disguise().answer(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{1024}));
    small->answers[CL_DRIVER_VERSION] = std::to_string(std::random_device()()) + '\0';
    const test::Disguised disguised(*small);
    const wf::Tensor<float, wf::OpenCL> a = test::tensor<float, wf::OpenCL>(test::constant({32, 32}, 1));
    wf::Tensor<float, wf::OpenCL> y = test::tensor<float, wf::OpenCL>(test::constant({32, 32}, 5));
    CHECK(test::contains(wf::explain(y + matmul(a, a)), "direct sums by 64 work-items"));
    static int trials = 0;
    wf::opencl::tune([&] {
        wf::detail::current_timer = [](void (*queue)(const void*), const void* context) {
            queue(context);
            return ++trials == 3 ? 1.0 : 2.0;
        };
        y = y + matmul(a, a);
        y = y + matmul(a, a);
    });
    CHECK(trials == 4);
    CHECK(wf::detail::current_timer == nullptr);
    CHECK_ELEMENTS(y, test::constant({32, 32}, 69));
    CHECK(test::contains(wf::explain(y + matmul(a, a)), "direct sums by 32 work-items"));

    const auto rows = slice(a, wf::range(0, 16));
    wf::opencl::tune([&] { y = matmul(rows, a) + slice(y, wf::range(0, 16)); });
    CHECK_ELEMENTS(y, test::constant({16, 32}, 101));
}

OPENCL_TEST_CASE("tunings outlive the process, unless they are damaged or another device's") {
    namespace driver = wf::detail::driver;
    const test::Folder folder;
    const auto with_tunings = [&](const std::string& name, const auto& use) {
        driver::DeviceInfo device = test::device_info();
        device.description.name = name;
        const driver::Builder builder(driver::Context::current().handle(), device, driver::DiskCache(folder.path()));
        driver::Tunings tunings(builder);
        return use(tunings);
    };
    const auto find = [](driver::Tunings& tunings) { return tunings.is_empty() ? "none" : tunings.find("first"); };
    with_tunings("one", [](driver::Tunings& tunings) { tunings.save("first", "a way"); });
    with_tunings("one", [](driver::Tunings& tunings) { tunings.save("second", "another"); });
    CHECK(with_tunings("one", find) == "a way");
    CHECK(with_tunings("other", find) == "none");
    const std::filesystem::path entry = std::filesystem::directory_iterator(folder.path())->path();
    std::filesystem::resize_file(entry, std::filesystem::file_size(entry) - 1);
    CHECK(with_tunings("one", find) == "none");
}
