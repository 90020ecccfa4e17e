// What statements cost, as `stats` and `explain` report it.

#include "support/backends.hpp"

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

using test::contains;
using test::cost_of;
using wf::_;
using wf::range;

namespace {

constexpr std::int64_t side = 512;
constexpr std::int64_t image_bytes = side * side * 4;

auto smooth(const wf::Expression auto& x) {
    return wf::stencil<1, 1>([](auto w) { return w(-1, 0) + w(0, 1); }, x);
}

/// The bytes that a statement takes when there are no idle buffers to reuse.
template <class B, class Action>
std::int64_t cold_bytes(const Action& action) {
    const test::Threads threads(2); // each has scratch of its own
    wf::synchronize<B>();
    wf::release_memory<B>();
    return cost_of(action).bytes_allocated;
}

} // namespace

BACKEND_TEST_CASE("a freed buffer is reused until release_memory") {
    const auto make = [] { static_cast<void>(wf::empty<float, B>({side, side})); };
    CHECK(cold_bytes<B>(make) == image_bytes);
    CHECK(cost_of(make).allocations == 0);
    wf::release_memory<B>();
    CHECK(cost_of(make).allocations == 1);
}

BACKEND_TEST_CASE("building and explaining an expression run nothing") {
    const auto a = wf::empty<float, B>({side, side});
    wf::release_memory<B>();
    const wf::Stats cost = cost_of([&] { static_cast<void>(wf::explain(transpose(smooth(a)) + a)); });
    CHECK(cost.allocations == 0);
    CHECK(cost.kernels_launched == 0);
}

BACKEND_TEST_CASE("a map writes a target of its shape in place, without a temporary") {
    const auto a = wf::zeros<float, B>({side, side});
    auto b = wf::zeros<float, B>({side, side});
    const void* const memory = wf::detail::Access::source(b).storage().handle;
    const auto on_threads = [&](int count) {
        const test::Threads threads(count);
        b = a + 1;
    };
    CHECK(cold_bytes<B>([&] { on_threads(1); }) == 0);
    // Several threads take a little scratch from the pool, once.
    CHECK(cold_bytes<B>([&] { on_threads(2); }) <= 4096);
    CHECK(cost_of([&] { on_threads(2); }).allocations == 0);
    CHECK(wf::detail::Access::source(b).storage().handle == memory);
}

BACKEND_TEST_CASE("only an overlap with another index mapping costs a temporary") {
    auto a = wf::zeros<float, B>({side, side});
    const auto part = [&](auto... subscripts) { return slice(a, subscripts...); };
    CHECK(cold_bytes<B>([&] { a = a + 1; }) < image_bytes / 4);
    CHECK(cold_bytes<B>([&] { part(range(_, side / 2)) = part(range(side / 2, _)) + 1; }) < image_bytes / 4);
    CHECK(cold_bytes<B>([&] { part(_, range(0, _, 2)) = part(_, range(1, _, 2)) + 1; }) < image_bytes / 4);
    CHECK(cold_bytes<B>([&] { a = transpose(a) + 1; }) >= image_bytes);
}

BACKEND_TEST_CASE("a node writes a contiguous target of another shape itself") {
    auto a = test::tensor<float, B>(test::iota({2, 3}));
    CHECK(wf::explain(ravel(transpose(a))).starts_with("1 pass"));
    a = reshape(transpose(a), {2, 3});
    CHECK_ELEMENTS(a, test::Array({2, 3}, {0, 3, 1, 4, 2, 5}));
}

BACKEND_TEST_CASE("after warm-up, the same statements allocate and build nothing, whatever their scalars") {
    auto a = wf::zeros<float, B>({side, side});
    auto b = wf::zeros<float, B>({side, side});
    const auto statements = [&](int number) {
        b = a + number;
        a = transpose(a) + number;
        b = smooth(transpose(smooth(b)));
        const wf::Tensor<float, B> local = b + number;
        static_cast<void>(wf::item(slice(local, 0, 0)));
    };
    statements(0);
    const wf::Stats cost = cost_of([&] {
        for (int number = 1; number <= 5; ++number)
            statements(number);
    });
    CHECK(cost.allocations == 0);
    CHECK(cost.programs_built == 0);
    CHECK((cost.kernels_launched == 0) == test::on_cpu<B>);
}

BACKEND_TEST_CASE("explain counts passes and temporaries") {
    const auto a = wf::empty<float, B>({side, side});
    const std::string elementwise = wf::explain(a * a + transpose(a));
    CHECK(contains(elementwise, "1 pass on"));
    CHECK(contains(elementwise, " 0 bytes of temporaries"));
    CHECK(contains(elementwise, "float (512, 512)"));
    CHECK(contains(wf::explain(wf::Tensor<float, B>()), "0 passes"));

    const auto shared = smooth(a);
    const std::string used_three_ways = wf::explain(shared + transpose(shared) + flip(shared));
    INFO(used_three_ways);
    CHECK(contains(used_three_ways, "2 passes on"));
    CHECK(contains(used_three_ways, " 1048576 bytes of temporaries"));
    CHECK(used_three_ways.find("stencil, radii") == used_three_ways.rfind("stencil, radii"));
}

BACKEND_TEST_CASE("assign computes a stencil that its values share once") {
    const auto a = wf::zeros<float, B>({side, side});
    auto u = wf::empty<float, B>({side, side});
    auto v = wf::empty<float, B>({side, side});
    const auto shared = smooth(a);
    const auto statement = [&] { wf::assign(std::tie(u, v), transpose(shared), flip(shared)); };
    CHECK(cold_bytes<B>(statement) < 2 * image_bytes);
    CHECK(cost_of(statement).kernels_launched <= 2);
}

BACKEND_TEST_CASE("frames of changing sizes, and many small tensors, reuse their buffers") {
    const auto round = [] {
        for (int frame = 0; frame < 12; ++frame)
            CHECK(wf::empty<float, B>({1500 + frame, 2000}).rank() == 2);
        std::vector<wf::Tensor<float, B>> small(1000);
        for (auto& tensor : small)
            tensor = wf::empty<float, B>({5});
    };
    CHECK(cold_bytes<B>(round) > 0);
    CHECK(cost_of(round).allocations == 0);
}
