#include "support/backends.hpp"

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

using test::iota;
using test::list;
using wf::_;

BACKEND_TEST_CASE("to makes a new tensor from any expression") {
    wf::Tensor<int> host = {{0, 1, 2}, {3, 4, 5}};
    const auto there = wf::to<B>(transpose(host));
    host = 0;
    STATIC_REQUIRE(std::is_same_v<decltype(there), const wf::Tensor<int, B>>);
    CHECK_ELEMENTS(wf::to<wf::Cpu>(there + 1), {{3, 2}, {1, 4, 2, 5, 3, 6}});
    CHECK_ELEMENTS(wf::to<wf::Cpu>(slice(there, 1)), list({1, 4}));
    CHECK_ELEMENTS(wf::to<B>(wf::arange(3)), iota({3}));
    CHECK_ELEMENTS(wf::to<B>(wf::empty<int>({2, 0})), {{2, 0}, {}});
}

BACKEND_TEST_CASE("copy writes existing elements, and broadcasts and widens as an assignment does") {
    auto there = test::tensor<int, B>(iota({2, 2}));
    const wf::View<const int, B> same_storage = there;
    wf::copy(slice(there, 1), wf::Tensor<int>{8, 9});
    CHECK_ELEMENTS(same_storage, {{2, 2}, {0, 1, 8, 9}});
    wf::copy(slice(there, _, 0), wf::Tensor<int>{6, 7});
    CHECK_ELEMENTS(same_storage, {{2, 2}, {6, 1, 7, 9}});

    std::array<int, 4> memory{};
    wf::copy(transpose(wf::borrow(memory.data(), {2, 2})), there);
    CHECK(memory == std::array{6, 7, 1, 9});

    wf::copy(there, wf::Tensor<std::int8_t>{-1, 2});
    CHECK_ELEMENTS(same_storage, {{2, 2}, {-1, 2, -1, 2}});
    CHECK_ERROR(wf::ShapeError, "copy: cannot broadcast (3,) to (2, 2)", wf::copy(there, wf::Tensor<int>{1, 2, 3}));
    CHECK_ELEMENTS(same_storage, {{2, 2}, {-1, 2, -1, 2}});
}

BACKEND_TEST_CASE("copy has finished with host memory when it returns") {
    std::vector<int> memory(200'000, 1);
    auto there = wf::empty<int, B>({200'000});
    wf::copy(there, wf::borrow(memory.data(), {200'000}));
    memory.assign(memory.size(), 2);
    CHECK_ELEMENTS(there, test::constant({200'000}, 1));
}

BACKEND_TEST_CASE("copy_async is complete after wait, and keeps a temporary alive until then") {
    const test::Array values = iota({100'000});
    auto there = wf::empty<int, B>(values.shape);
    wf::Event upload = wf::copy_async(there, test::tensor<int>(values));
    auto back = wf::zeros<int>(values.shape);
    upload.wait();
    upload.wait();
    wf::copy_async(back, there).wait();
    CHECK_ELEMENTS(back, values);

    there = 4;
    static_cast<void>(wf::copy_async(back, there));
    wf::synchronize<B>();
    CHECK_ELEMENTS(back, test::constant(values.shape, 4));
}

BACKEND_TEST_CASE("item takes the one element of any shape") {
    const auto a = test::tensor<int, B>(iota({2, 3}));
    CHECK(wf::item(slice(a, 1, 2)) == 5);
    CHECK(wf::item(slice(a + 1, wf::range(1, 2), wf::range(0, 1))) == 4);
    CHECK_ERROR(wf::ShapeError, "item: needs exactly one element, but the shape is (2, 3)", wf::item(a));
    CHECK_ERROR(wf::ShapeError, "item: needs exactly one element, but the shape is (0,)",
                wf::item(wf::Tensor<int, B>()));
}
