// Statements of a few elements skip the planners. They must agree with plain loops on both sides of that limit.

#include "support/backends.hpp"
#include "support/products.hpp"

#include <cstdint>
#include <functional>
#include <numeric>

TEST_CASE("small maps and reductions read any layout, and maps may overlap their target") {
    for (const std::int64_t side : {1, 5, 11, 12}) {
        CAPTURE(side);
        const test::Array values = test::noise({side, side}, -9, 9);
        const test::Array turned = test::permuted(values, {1, 0});
        wf::Tensor<float> x = test::tensor<float>(values);
        const auto sums = [&](const test::Array& of) {
            return test::generate({side}, [&](const test::Dims& at) {
                test::Real sum = 0;
                for (std::int64_t column = 0; column < side; ++column)
                    sum += of.at({at[0], column});
                return sum;
            });
        };
        CHECK_ELEMENTS(sum(x, 1), sums(values));
        CHECK_ELEMENTS(sum(transpose(x), 1), sums(turned));
        CHECK(item(sum(transpose(x))) == std::accumulate(values.values.begin(), values.values.end(), test::Real{0}));
        transpose(x) = x - transpose(x);
        CHECK_ELEMENTS(x, test::transform(turned, values, std::minus()));
    }
}

TEST_CASE("a small product has the bits that it has as a part of a large one") {
    using wf::_;
    const wf::Tensor<float> a = test::tensor<float>(test::noise({40, 7}, -99, 99)) * 0.37F;
    const wf::Tensor<float> b = test::tensor<float>(test::noise({7, 40}, -99, 99)) * 0.11F;
    const wf::Tensor<float> large = matmul(a, b) * 0.5F;
    for (const std::int64_t columns : {1, 5, 16}) {
        const auto rows = wf::range(0, 6);
        CHECK_ELEMENTS(matmul(slice(a, rows), slice(b, _, wf::range(0, columns))) * 0.5F,
                       test::elements(slice(large, rows, wf::range(0, columns))));
    }
}
