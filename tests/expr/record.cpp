// wf::record and wf::profile. tests/steady/ repeats every kind of pass, and counts allocations and locks.

#include "support/backends.hpp"

#include <sstream>
#include <string>
#include <tuple>
#include <utility>

namespace {

template <class Step>
std::string refusal_of(const Step& step) {
    return test::message_of<wf::ValueError>([&] { static_cast<void>(wf::record(step)); });
}

} // namespace

BACKEND_TEST_CASE("a recording runs on the present elements, with the scalars that it was made with") {
    wf::Tensor<float, B> x{1, 2, 3};
    wf::Tensor<float, B> total = wf::zeros<float, B>({3});
    float factor = 2;
    const wf::Recording step = wf::record<B>([&] {
        wf::Tensor<float, B> own{10, 20, 30};
        own = own + x * factor;
        total = total + own;
    });
    CHECK_ELEMENTS(total, test::Array{{3}, {12, 24, 36}});
    factor = 100; // NOLINT(clang-analyzer-deadcode.DeadStores): the recording must not see it
    x = x + x * 0.5F;
    const wf::Stats cost = test::cost_of(step);
    CHECK_ELEMENTS(total, test::Array{{3}, {25, 50, 75}});
    CHECK(cost.allocations == 0);
    CHECK(cost.kernels_launched == (test::on_cpu<B> ? 0 : 2));
    CHECK(step.peak_bytes() >= 12);

    const wf::Recording twice = wf::record<B>([&] {
        step();
        step();
    });
    twice();
    CHECK_ELEMENTS(total, test::Array{{3}, {77, 154, 231}});
}

BACKEND_TEST_CASE("a recording copies between the backends, in order with the host's statements") {
    wf::Tensor<float> host{1, 2};
    wf::Tensor<float, B> device = wf::zeros<float, B>({2});
    const wf::Recording step = wf::record<B>([&] {
        wf::copy(device, host);
        host = host * 0;
        wf::copy(host, device + device);
        host = host + 1;
    });
    step();
    step();
    CHECK_ELEMENTS(host, test::Array{{2}, {15, 23}});
}

TEST_CASE("a recording keeps its tensors alive, and its temporaries share memory") {
    wf::Tensor<float> y;
    wf::Recording step;
    step();
    {
        wf::Tensor<float> x = wf::ones<float>({256, 256});
        step = wf::record([&] {
            for (int turn = 0; turn < 9; ++turn)
                x = transpose(x) + 1;
            y = x + 1;
        });
    }
    step();
    CHECK_ELEMENTS(y, test::constant({256, 256}, 20));
    CHECK(step.peak_bytes() >= 2 * 4 * 256 * 256);
    CHECK(step.peak_bytes() < 3 * 4 * 256 * 256);
}

BACKEND_TEST_CASE("what cannot be repeated is not recorded") {
    wf::Tensor<float, B> u{1, 2};
    wf::Tensor<float, B> v{3, 4};
    CHECK(test::contains(refusal_of([&] { static_cast<void>(item(slice(u, 0))); }), "the host reads"));
    CHECK(test::contains(refusal_of([&] { std::swap(u, v); }), "swapped or replaced"));
    CHECK(test::contains(refusal_of([&] { u = wf::eval(u + v); }), "swapped or replaced"));
    CHECK(test::contains(refusal_of([&] { static_cast<void>(wf::random::uniform<float, B>({2})); }), "random numbers"));
    CHECK(test::contains(refusal_of([] { static_cast<void>(wf::record([] {})); }), "makes a recording"));
    CHECK(test::contains(refusal_of([] { static_cast<void>(wf::profile([] {})); }), "makes a profile"));
    CHECK(item(slice(v, 0)) == 1);
}

TEST_CASE("a step may write an element through a slice, but not through the call operator") {
    wf::Tensor<float> u{1, 2, 3};
    wf::Tensor<float> v{0, 0, 0};
    for (const bool is_last : {true, false}) {
        const auto step = [&] {
            v = u + u;
            v(2) = -1;
            if (!is_last)
                v = v + v;
        };
        CHECK(test::contains(refusal_of(step), "through a(y, x)"));
    }
    wf::View<float> alias = wf::borrow(u.data(), {3});
    const wf::Recording step = wf::record([&] {
        u = u + u;
        slice(u, 2) = 7;
        u = u + u;
        alias = alias + alias;
    });
    step();
    CHECK_ELEMENTS(u, test::Array{{3}, {64, 128, 28}});
}

BACKEND_TEST_CASE("a profile lists the passes of statements and of recordings") {
    const wf::Tensor<float, B> x{1, 2, 3};
    wf::Tensor<float, B> y;
    const wf::Recording step = wf::record<B>([&] { y = x + x; });
    const wf::Profile profile = wf::profile([&] {
        y = x + x;
        step();
    });
    REQUIRE(profile.passes.size() == 2);
    for (const wf::Profile::Pass& pass : profile.passes) {
        CHECK(pass.description.starts_with("map to float (3,)"));
        CHECK(pass.is_on_device == !test::on_cpu<B>);
    }
    CHECK_ELEMENTS(y, test::Array{{3}, {2, 4, 6}});
}

TEST_CASE("a profile prints as a table") {
    std::ostringstream table;
    table << wf::Profile{{{"first", 0, 0.00005}, {"second", 1, 0.01245}}, 2};
    CHECK(table.str() == "        ms       %  pass\n"
                         "    0.0500    0.40  first\n"
                         "   12.4500   99.60  second\n"
                         "   12.5000  100.00  2 passes\n");
}
