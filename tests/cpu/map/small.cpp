// Statements of a few elements skip the planners. They must agree with plain loops on both sides of that limit.

#include "support/backends.hpp"
#include "support/products.hpp"

#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <thread>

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

TEST_CASE("small products nest, in a statement that may overwrite its operands") {
    for (const std::int64_t side : {1, 6, 11, 12}) {
        CAPTURE(side);
        const test::Array f = test::noise({side, side}, -3, 3);
        const test::Array p = test::permuted(test::noise({side, side}, -2, 4), {1, 0});
        const auto product = [&](const test::Array& a, const test::Array& b) {
            return test::generate({side, side}, [&](const test::Dims& at) {
                test::Real sum = 0;
                for (std::int64_t k = 0; k < side; ++k)
                    sum += a.at({at[0], k}) * b.at({k, at[1]});
                return sum;
            });
        };
        const wf::Tensor<float> x = test::tensor<float>(f);
        wf::Tensor<float> y = test::tensor<float>(p);
        const test::Array inner = product(test::transform(f, p, std::minus()), p);
        CHECK_ELEMENTS(transpose(matmul(x - y, y)), test::permuted(inner, {1, 0}));
        y = matmul(matmul(x - y, y), transpose(x)) + y;
        const test::Array step = test::transform(product(inner, test::permuted(f, {1, 0})), p, std::plus());
        CHECK_ELEMENTS(y, step);
        y = matmul(x, y);
        CHECK_ELEMENTS(y, product(f, step));
    }
}

TEST_CASE("a small tensor's memory lasts as long as its expressions on any thread, and no longer") {
    const auto address_of_next = [] { return static_cast<const void*>(wf::zeros<float>({37}).data()); };
    std::optional<wf::Tensor<float>> a = wf::ones<float>({37});
    const void* const address = a->data();
    wf::Tensor<float> b = *a * *a + *a;
    auto later = std::make_optional(*a + *a);
    a.reset();
    CHECK(address_of_next() != address);
    std::thread([&] { b = *later + b; }).join();
    CHECK(item(sum(b)) == 4 * 37);
    later.reset();
    CHECK(address_of_next() == address);
}
