// Every primitive on every type, straight on packs. The build compiles this once for each instruction set.

#include "support/operations.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

using test::Array;
using test::Operation;
using test::type;

namespace {

/// The pack of the narrowest loop in which `T` can appear beside `Other`.
template <class T, class Other = T>
constexpr std::size_t lanes =
    wf::detail::simd::register_bytes / (sizeof(T) < sizeof(Other) ? sizeof(T) : sizeof(Other));

/// `count` elements at `a` and `b`, and those of the result.
struct Packs {
    const std::byte* a;
    const std::byte* b;
    std::byte* result;
};

/// Calls `step` for each `count` of the elements.
template <class T, class Result>
Array run_packs(const Array& a, const Array& b, std::size_t count, void (*step)(const Packs&)) {
    const auto padded = [&](Array array) {
        array.values.resize(array.values.size() + count);
        return test::tensor<T>(test::list(array.values));
    };
    const wf::Tensor<T> x = padded(a);
    const wf::Tensor<T> y = padded(b);
    wf::Tensor<Result> result = test::tensor<Result>(test::constant({x.size()}, 0));
    for (std::size_t i = 0; i < a.values.size(); i += count)
        step({reinterpret_cast<const std::byte*>(&x(i)), reinterpret_cast<const std::byte*>(&y(i)),
              reinterpret_cast<std::byte*>(&result(i))});
    std::vector<test::Real> values = test::elements(result).values;
    values.resize(a.values.size());
    return test::list(values);
}

template <class T, Operation operation>
Array run_operation(const Array& a, const Array& b) {
    constexpr bool compares = operation >= Operation::less && operation <= Operation::not_equal;
    using Result = std::conditional_t<compares, bool, T>;
    using Domain = wf::detail::simd::PackDomain<lanes<T, Result>>;
    return run_packs<T, Result>(a, b, lanes<T, Result>, [](const Packs& at) {
        Domain::store(at.result,
                      test::perform<operation>(Domain::template load<T>(at.a), Domain::template load<T>(at.b)));
    });
}

template <class T, Operation... operations>
void check_operations() {
    const auto [a, b] = test::all_pairs(test::edge_values(type<T>), test::edge_values(type<T>));
    test::check_results({operations...}, {run_operation<T, operations>(a, b)...}, type<T>, a, b);
}

template <class T, Operation shift>
void check_shift_by_number() {
    using Domain = wf::detail::simd::PackDomain<lanes<T>>;
    const auto step = [](const Packs& at) {
        Domain::store(at.result,
                      test::perform<shift>(Domain::template load<T>(at.a), *reinterpret_cast<const T*>(at.b)));
    };
    const Array values = test::edge_values(type<T>);
    for (const test::Real count : values.values) {
        const Array counts = test::constant(values.shape, count);
        test::check_results({shift}, {run_packs<T, T>(values, counts, lanes<T>, step)}, type<T>, values, counts);
    }
}

void check_conversion(const test::Type& from, const test::Type& to, const Array& actual, const Array& expected) {
    INFO(from.name << " to " << to.name);
    CHECK_ELEMENTS(actual, expected);
}

template <class From, class To>
void check_cast() {
    using Domain = wf::detail::simd::PackDomain<lanes<From, To>>;
    const auto step = [](const Packs& at) {
        Domain::store(at.result, wf::cast<To>(Domain::template load<From>(at.a)));
    };
    const Array values = test::edge_values(type<From>);
    check_conversion(type<From>, type<To>, run_packs<From, To>(values, values, lanes<From, To>, step),
                     test::cast(type<To>, type<From>, values));
}

template <class From, class To>
void check_saturate_cast() {
    using Domain = wf::detail::simd::PackDomain<lanes<From, To>>;
    const auto step = [](const Packs& at) {
        Domain::store(at.result, wf::saturate_cast<To>(Domain::template load<From>(at.a)));
    };
    const Array values = test::edge_values(type<From>);
    check_conversion(type<From>, type<To>, run_packs<From, To>(values, values, lanes<From, To>, step),
                     test::saturate_cast(type<To>, values));
}

template <class T, class... Others>
void check_casts_both_ways() {
    (check_cast<T, Others>(), ...);
    (check_cast<Others, T>(), ...);
}

} // namespace

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

TEMPLATE_TEST_CASE("integer primitives", "", int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t) {
    using enum Operation;
    check_operations<TestType, multiply, divide, modulo, absolute, minimum, maximum, add_sat, sub_sat, shift_left,
                     shift_right, where>();
    check_shift_by_number<TestType, shift_left>();
    check_shift_by_number<TestType, shift_right>();
}

TEST_CASE("primitives that are the same for every integer type") {
    using enum Operation;
    check_operations<int16_t, add, subtract, negate, bit_and, bit_or, bit_xor, bit_not, less_equal, equal>();
}

TEMPLATE_TEST_CASE("float primitives", "", float, double) {
    using enum Operation;
    check_operations<TestType, add, subtract, multiply, divide, modulo, floor_divide, negate, absolute, square_root,
                     multiply_add, minimum, less_equal, not_equal, where>();
    check_saturate_cast<TestType, int32_t>();
}

TEST_CASE("a product is rounded before it is added") {
    using Domain = wf::detail::simd::PackDomain<lanes<float>>;
    const auto step = [](const Packs& at) {
        const auto a = Domain::load<float>(at.a);
        Domain::store(at.result, a * a - Domain::load<float>(at.b));
    };
    CHECK_ELEMENTS(run_packs<float, float>(test::list({1 + 0x1p-12L}), test::list({1 + 0x1p-11L}), lanes<float>, step),
                   test::list({0}));
}

TEST_CASE("conversions") {
    check_casts_both_ways<float, bool, uint8_t, int16_t, int32_t, uint32_t, int64_t, uint64_t, double>();
    check_casts_both_ways<float, wf::half, wf::bfloat16>();
    check_casts_both_ways<double, int32_t, uint32_t, int64_t, uint64_t, wf::half>();
    check_casts_both_ways<int8_t, uint16_t, int64_t>();
    check_casts_both_ways<uint8_t, int16_t, uint64_t>();
    check_saturate_cast<float, uint8_t>();
    check_saturate_cast<int16_t, uint8_t>();
    check_saturate_cast<int32_t, int16_t>();
    check_saturate_cast<int32_t, int8_t>();
    check_saturate_cast<uint64_t, int32_t>();
}
