#include "support/backends.hpp"

#include <cstdint>

using test::list;
using wf::_;

TEST_CASE("each compound assignment applies its own operator") {
    wf::Tensor<int> a = {7, -20};
    CHECK_ELEMENTS(a += 5, list({12, -15}));
    CHECK_ELEMENTS(a -= 2, list({10, -17}));
    CHECK_ELEMENTS(a *= 9, list({90, -153}));
    CHECK_ELEMENTS(a /= 4, list({22, -38}));
    CHECK_ELEMENTS(a %= 15, list({7, -8}));
    CHECK_ELEMENTS(a <<= 3, list({56, -64}));
    CHECK_ELEMENTS(a >>= 1, list({28, -32}));
    CHECK_ELEMENTS(a |= 5, list({29, -27}));
    CHECK_ELEMENTS(a &= 15, list({13, 5}));
    CHECK_ELEMENTS(a ^= 6, list({11, 3}));
}

BACKEND_TEST_CASE("a compound assignment broadcasts its value, but never its target") {
    wf::Tensor<int, B> a = {{1, 2}, {3, 4}};
    a += slice(a, 0);
    CHECK_ELEMENTS(a, {{2, 2}, {2, 4, 4, 6}});
    slice(a, _, 1) += 10;
    CHECK_ELEMENTS(a, {{2, 2}, {2, 14, 4, 16}});

    wf::Tensor<int, B> row = {1, 2};
    CHECK_ERROR(wf::ShapeError, "add: cannot broadcast (2, 2) to (2,)", row += a);
    CHECK_ELEMENTS(row, list({1, 2}));
}

BACKEND_TEST_CASE("a half tensor is updated in float and rounded once") {
    wf::Tensor<wf::half, B> a = {2048, 1};
    a += 1.5;
    CHECK_ELEMENTS(a, list({2050, 2.5}));
}
