#include "support/tensors.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <locale>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

namespace {

struct GroupsThousands : std::numpunct<char> {
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

std::string printed(const wf::Shape& shape) {
    std::ostringstream stream;
    stream.imbue(std::locale(std::locale::classic(), new GroupsThousands));
    stream << shape;
    return stream.str();
}

} // namespace

TEST_CASE("a shape takes integers of any type, and no floats") {
    const wf::Shape shape{std::size_t{2}, std::int8_t{3}, 5'000'000'000};
    CHECK(test::Dims(shape.begin(), shape.end()) == test::Dims{2, 3, 5'000'000'000});
    CHECK(wf::Shape(std::vector<unsigned>{2, 3}) == wf::Shape(std::array{2, 3}));
    CHECK(wf::Shape{2, 3} != wf::Shape{2, 3, 1});
    STATIC_REQUIRE(!std::is_constructible_v<wf::Shape, int, double>);
    STATIC_REQUIRE(!std::is_constructible_v<wf::Shape, std::vector<float>>);
}

TEST_CASE("a shape prints as in NumPy, whatever the locale") {
    CHECK(printed({}) == "()");
    CHECK(printed({4}) == "(4,)");
    CHECK(printed({1920, 1080, 3}) == "(1920, 1080, 3)");
}

TEST_CASE("shapes are checked for rank and overflow") {
    CHECK(wf::empty<bool>({1, 2, 1, 2, 1, 2, 1, 2}).rank() == 8);
    CHECK_ERROR(wf::ShapeError, "shape: a tensor has at most 8 axes", wf::Shape{1, 1, 1, 1, 1, 1, 1, 1, 1});
    CHECK_ERROR(wf::ShapeError, "shape: 18446744073709551615 does not fit int64", wf::Shape{UINT64_MAX});

    const auto one = wf::empty<float>({});
    CHECK(broadcast_to(one, {1LL << 31, 5}).size() == 5LL << 31);
    CHECK_ERROR(wf::ShapeError, "add: shape (1099511627776, 1099511627776) has too many elements",
                broadcast_to(one, {1LL << 40, 1}) + broadcast_to(one, {1LL << 40}));
}

TEST_CASE("every error is a wf::Error and a std::exception") {
    STATIC_REQUIRE(std::is_base_of_v<std::exception, wf::Error>);
    STATIC_REQUIRE(std::is_base_of_v<wf::Error, wf::ShapeError> && std::is_base_of_v<wf::Error, wf::ValueError>);
    STATIC_REQUIRE(std::is_base_of_v<wf::Error, wf::IoError> && std::is_base_of_v<wf::Error, wf::DeviceError>);
}
