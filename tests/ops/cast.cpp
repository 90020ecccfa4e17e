#include "support/backends.hpp"
#include "support/operations.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

using test::list;
using test::type;

namespace {

template <class B, class From, class... To>
void check_casts() {
    const test::Array values = test::edge_values(type<From>);
    const auto x = test::tensor<From, B>(values);
    const std::vector<test::Array> results = test::elements_of_each(wf::cast<To>(x)...);
    std::size_t next = 0;
    for (const test::Type& to : {type<To>...}) {
        INFO(type<From>.name << " to " << to.name);
        CHECK_ELEMENTS(results[next++], test::cast(to, type<From>, values));
    }
}

template <class B, class From, class... To>
void check_saturating_casts() {
    const test::Array values = test::edge_values(type<From>);
    const auto x = test::tensor<From, B>(values);
    const std::vector<test::Array> results = test::elements_of_each(wf::saturate_cast<To>(x)...);
    std::size_t next = 0;
    for (const test::Type& to : {type<To>...}) {
        INFO(type<From>.name << " to " << to.name);
        CHECK_ELEMENTS(results[next++], test::saturate_cast(to, values));
    }
}

} // namespace

BACKEND_TEST_CASE("cast from a float truncates, clamps and sends NaN to 0") {
    check_casts<B, float, bool, std::uint8_t, std::int16_t, std::int32_t, std::uint32_t, std::int64_t>();
    check_casts<B, wf::half, std::int8_t, wf::bfloat16>();
    if (test::has_doubles<B>()) {
        check_casts<B, float, double>();
        check_casts<B, double, std::int32_t, std::uint64_t, float>();
    }
}

BACKEND_TEST_CASE("cast from an integer keeps the low bits, or rounds to the nearest float") {
    check_casts<B, std::int8_t, std::uint16_t, std::uint64_t, float>();
    check_casts<B, std::uint64_t, bool, std::int8_t, float, wf::half>();
    check_casts<B, bool, std::int8_t, float>();
    if (test::has_doubles<B>())
        check_casts<B, std::uint64_t, double>();
}

BACKEND_TEST_CASE("saturate_cast rounds half to even and clamps") {
    check_saturating_casts<B, float, std::uint8_t, std::int16_t, std::int32_t, std::uint64_t>();
    check_saturating_casts<B, std::int32_t, std::uint8_t, std::int16_t, std::uint32_t>();
    check_saturating_casts<B, std::uint64_t, std::int8_t, std::int64_t>();
}
