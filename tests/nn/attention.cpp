#include "nn/conv_cases.hpp"
#include "nn/layers.hpp"

#include <cstdint>
#include <limits>

using namespace test::convolutions;

BACKEND_TEST_CASE("attention gives PyTorch's results") {
    test::JoinedResults pytorch = conv_fixture("attention");
    const wf::Tensor<float, B> q = conv_operand<B>({2, 2, 3, 4}, 0);
    const wf::Tensor<float, B> k = conv_operand<B>({2, 2, 5, 4}, 1);
    const wf::Tensor<float, B> v = conv_operand<B>({2, 2, 5, 3}, 2);
    const Array additive = test::sixteenths({2, 1, 3, 5}, 3);
    // One query sees no key.
    const Array allowed = test::generate(
        additive.shape, [&](const Dims& at) { return additive.at(at) > 0 && (at[0] != 1 || at[2] != 1); });
    CHECK(conv_error(nn::attention(q, k, v), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, {.is_causal = true, .scale = 2}), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, test::tensor<float, B>(additive)), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, k, v, test::tensor<bool, B>(allowed)), pytorch.next()) < 1e-6);
    CHECK(conv_error(nn::attention(q, conv_operand<B>({0, 4}), conv_operand<B>({0, 3})),
                     test::constant({2, 2, 3, 3}, 0)) == 0);
}

BACKEND_TEST_CASE("attention leaves out the keys and values that a query does not see") {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
    test::Random random(20);
    // All scores are 0, so a query takes the mean of the values that it sees. The first query sees no key.
    const wf::Tensor<float, B> q = test::tensor<float, B>(test::constant({2, 3, 5, 4}, 0));
    const Array causal = test::generate({5, 5}, [](const Dims& at) { return at[1] <= at[0]; });
    const Array allowed = test::generate({5, 5}, [](const Dims& at) { return at[0] > 0 && (at[0] + at[1]) % 3 != 0; });
    const Array additive = test::transform(allowed, [&](Real sees) { return sees != 0 ? 0 : -infinity; });
    for (const Real odd : {nan, infinity}) {
        const Array keys = test::generate({5, 4}, [&](const Dims& at) { return at[0] == 4 ? odd : 1; });
        const Array values = test::generate({2, 1, 5, 19}, [&](const Dims& at) {
            return at[2] >= 2 && (at[0] + at[2] + at[3]) % 4 == 0 ? odd : static_cast<Real>(at[0] + at[2] * at[3]);
        });
        const auto expected = [&](const Array& sees) {
            return test::generate({2, 3, 5, 19}, [&](const Dims& at) {
                Real sum = 0;
                Real count = 0;
                for (std::int64_t key = 0; key < 5; ++key) {
                    count += sees.at({at[2], key});
                    sum += sees.at({at[2], key}) == 0 ? 0 : key == 4 ? nan : values.at({at[0], 0, key, at[3]});
                }
                return count == 0 ? 0 : sum / count;
            });
        };
        const wf::Tensor<float, B> k = test::tensor<float, B>(keys);
        const auto v = test::scattered<float, B>(random, values);
        CHECK_LAYER(nn::attention(q, k, v, {.is_causal = true}), expected(causal));
        for (const std::int64_t offset : {-2, 1})
            CHECK_LAYER(nn::attention(q, k, v, {.is_causal = true, .query_offset = offset}),
                        expected(test::generate({5, 5}, [&](const Dims& at) { return at[1] <= at[0] + offset; })));
        CHECK_LAYER(nn::attention(q, k, v, test::tensor<bool, B>(allowed)), expected(allowed));
        CHECK_LAYER(nn::attention(q, k, v, test::tensor<float, B>(additive)), expected(allowed));
    }
}

TEST_CASE("attention on the CPU is one pass for any strides, whose bits do not depend on the threads") {
    test::Random random(21);
    const Array q = test::sixteenths({2, 50, 19}, 0);
    const Array k = test::sixteenths({600, 19}, 1);
    const Array v = test::sixteenths({2, 600, 21}, 2);
    const Array mask = test::sixteenths({50, 600}, 3);
    const auto stored = [&](const Array& x) { return test::scattered<float, wf::Cpu>(random, x); };
    const auto lazy = nn::attention(stored(q), stored(k), stored(v), stored(mask), {.scale = 0.5});
    CHECK(wf::explain(lazy).starts_with("1 pass "));
    const int threads = wf::num_threads();
    wf::set_num_threads(1);
    const Array alone = test::elements(lazy);
    CHECK(test::greatest_error(alone, test::attention(q, k, v, mask, 0.5)) < 1e-6);
    wf::set_num_threads(5);
    CHECK_ELEMENTS(lazy, alone);
    wf::set_num_threads(threads);
}

TEST_CASE("attention says what does not fit") {
    const wf::Tensor<float> x = blank({1, 5, 6, 4});
    CHECK_THROWS_AS(nn::attention(x, x, blank({2, 4, 3, 3})), wf::ShapeError);
    CHECK_ERROR(wf::ValueError, "attention: a query offset of 2 needs .is_causal = true",
                nn::attention(x, x, x, {.query_offset = 2}));
    CHECK_ERROR(wf::ShapeError, "attention: cannot broadcast (5,) to (1, 5, 6, 6)", nn::attention(x, x, x, blank({5})));
}
