// Printing and iteration.

#include "support/backends.hpp"
#include "support/layouts.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <locale>
#include <numeric>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

using test::Array;
using test::Dims;
using wf::_;
using wf::range;

namespace {

struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
};

template <wf::Expression E>
std::string printed(const E& x) {
    std::ostringstream stream;
    stream.imbue(std::locale(std::locale::classic(), new German));
    stream << std::hex << x;
    return stream.str();
}

std::string printed_as(const std::string& type, const Array& array) {
    return type == "bool"      ? printed(test::tensor<bool>(array))
           : type == "int8"    ? printed(test::tensor<std::int8_t>(array))
           : type == "uint64"  ? printed(test::tensor<std::uint64_t>(array))
           : type == "float16" ? printed(test::tensor<wf::half>(array))
           : type == "float32" ? printed(test::tensor<float>(array))
                               : printed(test::tensor<double>(array));
}

} // namespace

TEST_CASE("tensors print as in NumPy") {
    std::ifstream file(WEFT_TEST_DIR "/ops/data/printing.txt");
    REQUIRE(file.is_open());
    for (std::string line; std::getline(file >> std::ws, line);) {
        std::istringstream fields(line);
        std::string type;
        std::size_t rank = 0;
        fields >> type >> rank;
        Dims shape(rank);
        for (std::int64_t& extent : shape)
            fields >> extent;
        const std::vector<std::string> values(std::istream_iterator<std::string>(fields), {});
        std::size_t next = 0;
        const Array array = test::generate(
            shape, [&](const Dims&) { return std::strtold(values[next++ % values.size()].c_str(), nullptr); });
        std::string expected;
        std::getline(file, expected, '$');
        INFO(line);
        CHECK(printed_as(type, array) == expected);
    }
    CHECK(printed(wf::Tensor<wf::bfloat16>{0.1, 3.14159}) == "[0.1  3.14]");
}

BACKEND_TEST_CASE("printing computes only what it shows") {
    const wf::Tensor<float, B> a = {0.5, 1};
    CHECK(printed(wf::arange<float>(std::int64_t{1} << 40U) * 0 + expand_dims(a, 1)) ==
          "[[0.5 0.5 0.5 ... 0.5 0.5 0.5]\n [1.  1.  1.  ... 1.  1.  1. ]]");
}

TEST_CASE("tensors and views are ranges") {
    STATIC_REQUIRE(std::ranges::contiguous_range<wf::Tensor<int>>);
    STATIC_REQUIRE(std::ranges::random_access_range<wf::View<int>>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_reference_t<const wf::Tensor<int>>, const int&>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_reference_t<wf::View<const int>>, const int&>);
    STATIC_REQUIRE(!std::is_constructible_v<wf::Shape, wf::Tensor<int>>);
    STATIC_REQUIRE(!std::is_constructible_v<wf::Shape, wf::View<const int>>);

    wf::Tensor<int> a = wf::empty<int>({2, 3});
    std::iota(a.begin(), a.end(), 0);
    for (int& element : slice(a, _, range(_, _, 2)))
        element *= 10;
    CHECK_ELEMENTS(a, {{2, 3}, {0, 1, 20, 30, 4, 50}});
    std::ranges::sort(transpose(a));
    CHECK_ELEMENTS(a, {{2, 3}, {0, 4, 30, 1, 20, 50}});
    const wf::View<const int> repeated = broadcast_to(a, {4, 2, 3});
    CHECK(std::accumulate(repeated.begin(), repeated.end(), 0) == 420);
    CHECK(std::ranges::empty(slice(a, _, range(0, 0))));
    const std::random_access_iterator auto first = flip(a).begin();
    CHECK(first[1] == 20);
    CHECK(split(a, wf::Tensor<int>{1, 2}, 1).size() == 3);
}

TEST_CASE("iterators visit any strides in row-major order") {
    test::Random random(1);
    for (int round = 0; round < 200; ++round) {
        const test::Placement placement = test::random_placement(random, test::random_shape(random, 300));
        INFO(placement.describe());
        Array flat = test::noise({placement.end}, -999, 999);
        wf::Tensor<int> memory = test::tensor<int>(flat);
        const wf::View<int> view = wf::borrow(memory.data() + placement.offset, placement.shape, placement.strides);
        Array expected = placement.read(flat);
        CHECK(std::ranges::equal(view, expected.values));
        CHECK(std::equal(expected.values.rbegin(), expected.values.rend(), std::reverse_iterator(view.end())));
        const std::int64_t start = random.between(0, view.size());
        CHECK(std::equal(view.begin() + start, view.end(), expected.values.begin() + start, expected.values.end()));

        std::ranges::sort(view);
        std::ranges::sort(expected.values);
        placement.write(flat, expected);
        CHECK_ELEMENTS(memory, flat);
    }
}
