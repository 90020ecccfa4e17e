// Faults while the process-wide runtime starts. Each try is a child of a process that has not used weft, so these tests
// are hidden from a run of the whole program.

#include "faults/attempt.hpp"
#include "support/child.hpp"

#include <algorithm>

namespace {

constexpr int survived = 0;
constexpr int never_struck = 1;

/// The number of calls that `works` makes, each of which has failed once in a child that then tried again.
int sweep_first_use(faults::Fault fault, bool (*works)()) {
    for (;; ++fault.first) {
        const int result = test::in_child([&] {
            bool is_right = true;
            const faults::Outcome outcome = faults::attempt(fault, [&] { is_right = works(); });
            const bool is_clear = outcome.is_clear() || test::contains(outcome.error, "no device was found");
            if (!is_clear || !is_right || !works())
                return 2;
            faults::Holdings held = faults::holdings();
            return held["contexts"] > 2 || held["queues"] > 1 ? 3 : outcome.call.empty() ? never_struck : survived;
        });
        INFO("failing " << fault.prefix << " " << fault.first);
        if (result == never_struck)
            return static_cast<int>(fault.first);
        REQUIRE(result == survived);
    }
}

} // namespace

TEST_CASE("memory may run out at any allocation of the first statement", "[.]") {
    const auto works = [] {
        wf::set_num_threads(2);
        wf::Tensor<float> x = wf::empty<float>({1 << 18});
        std::ranges::fill(x, 3.0F);
        const wf::Tensor<float> y = x * 2 + 1;
        return y(0) == 7 && y((1 << 18) - 1) == 7;
    };
    CHECK(sweep_first_use({"malloc", 1, 0, true}, works) > 0);
}

TEST_CASE("any allocation or call may fail while a device is opened", "[.][opencl]") {
    if (!test::holds_in_child(wf::opencl::available)) {
        test::has_device();
        return;
    }
    const auto works = [] {
        const auto& device = wf::detail::driver::Context::current().device();
        return !device.description.name.empty() && device.largest_buffer > 0 && device.widest_group > 0;
    };
    CHECK(sweep_first_use({"malloc", 1}, works) > 0);
    CHECK(sweep_first_use({"cl", CL_OUT_OF_HOST_MEMORY}, works) > 0);
}
