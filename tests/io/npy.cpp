#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/io.hpp>

#include <cstdint>
#include <filesystem>
#include <limits>
#include <locale>
#include <string>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;
using namespace test;

namespace {

constexpr Real infinity = std::numeric_limits<Real>::infinity();

Path array_file(const std::string& name) {
    return fixture("arrays/" + name + ".npy");
}

/// What the fixture named after each type holds.
template <class T>
Array samples() {
    if constexpr (std::is_integral_v<T>)
        return {{2, 3}, {std::numeric_limits<T>::min(), 0, 1, 2, 100, std::numeric_limits<T>::max()}};
    else
        return {{2, 3}, {-1.5, -0.0, 0x1p-24, 65504, infinity, std::numeric_limits<Real>::quiet_NaN()}};
}

template <class T>
void check_type(const std::string& name) {
    INFO(name);
    CHECK(wf::npy_info(array_file(name)).dtype == name);
    CHECK_ELEMENTS(wf::load_npy<T>(array_file(name)), samples<T>());
    CHECK_ELEMENTS(wf::load_npy<double>(array_file(name)),
                   transform(samples<T>(), [](Real value) { return static_cast<double>(value); }));
    if (sizeof(T) > 1)
        CHECK_ELEMENTS(wf::load_npy<T>(array_file(name + "_big")), samples<T>());

    const Folder folder;
    wf::save_npy(folder / "a.npy", tensor<T>(samples<T>()));
    CHECK(bytes_of(folder / "a.npy") == bytes_of(array_file(name)));
}

/// A file of version 1.0 with this dictionary, followed by the `int16` elements 1 and 2.
std::string with_header(const std::string& dictionary) {
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary +
           std::string("\1\0\2\0", 4);
}

std::string with_shape(const std::string& shape) {
    return with_header("{'descr': '<i2', 'fortran_order': False, 'shape': " + shape + "}");
}

std::string npy_refusal(const Path& path) {
    return cause_of([&] { return wf::load_npy<double>(path); });
}

} // namespace

TEST_CASE("every element type loads in both byte orders, and saves as NumPy's bytes") {
    check_type<std::int8_t>("int8");
    check_type<std::int16_t>("int16");
    check_type<std::int32_t>("int32");
    check_type<std::int64_t>("int64");
    check_type<std::uint8_t>("uint8");
    check_type<std::uint16_t>("uint16");
    check_type<std::uint32_t>("uint32");
    check_type<std::uint64_t>("uint64");
    check_type<wf::half>("float16");
    check_type<float>("float32");
    check_type<double>("float64");
}

TEST_CASE("any nonzero byte loads as true") {
    const Folder folder;
    wf::save_npy(folder / "a.npy", wf::load_npy<bool>(array_file("bool_bytes")));
    CHECK(bytes_of(folder / "a.npy") == bytes_of(array_file("bool")));
    CHECK_ELEMENTS(wf::load_npy<float>(array_file("bool_bytes")), list({0, 1, 1}));
}

TEST_CASE("every version and order gives NumPy's values") {
    for (const char* name : {"version1", "version2", "version3", "fortran", "fortran_big"}) {
        INFO(name);
        CHECK_ELEMENTS(wf::load_npy<std::int16_t>(array_file(name)), iota({2, 3, 4}));
        CHECK_ELEMENTS(wf::load_npy<float>(array_file(name)), iota({2, 3, 4}));
    }
}

BACKEND_TEST_CASE("ranks 0 and 8 and empty arrays load, and save as NumPy's bytes") {
    const Folder folder;
    const auto check = [&](const char* name, const Array& expected) {
        INFO(name);
        const wf::Tensor<std::int16_t, B> loaded = wf::load_npy<std::int16_t, B>(array_file(name));
        CHECK_ELEMENTS(loaded, expected);
        wf::save_npy(folder / "a.npy", loaded);
        CHECK(bytes_of(folder / "a.npy") == bytes_of(array_file(name)));
    };
    check("rank0", constant({}, 7));
    check("rank8", iota({1, 2, 1, 3, 1, 2, 2, 1}));
    check("empty", constant({2, 0, 3}, 0));
}

BACKEND_TEST_CASE("views and lazy expressions are saved in row-major order") {
    const Folder folder;
    const std::string expected = bytes_of(array_file("version1"));
    const Array transposed = generate({4, 3, 2}, [](const Dims& i) { return 12 * i[2] + 4 * i[1] + i[0]; });
    wf::save_npy(folder / "a.npy", transpose(tensor<std::int16_t, B>(transposed)));
    CHECK(bytes_of(folder / "a.npy") == expected);
    wf::save_npy(folder / "a.npy", slice(tensor<std::int16_t, B>(iota({2, 2, 3, 4})), 1) - 24);
    CHECK(bytes_of(folder / "a.npy") == expected);
    wf::save_npy(folder / "a.npy", slice(tensor<std::int16_t, B>(iota({3, 2})), 1));
    CHECK_ELEMENTS(wf::load_npy<std::int16_t>(folder / "a.npy"), list({2, 3}));
}

TEST_CASE("npy_info describes a file without allocating its elements") {
    wf::NpyInfo info;
    CHECK(cost_of([&] { info = wf::npy_info(array_file("fortran_big")); }).allocations == 0);
    CHECK(info.shape == wf::Shape{2, 3, 4});
    CHECK(info.dtype == "int16");
    CHECK(info.fortran_order);
    CHECK_FALSE(wf::npy_info(array_file("version3")).fortran_order);
}

TEST_CASE("elements convert only to a type that holds them") {
    CHECK_ELEMENTS(wf::load_npy<std::int16_t>(array_file("uint8")), samples<std::uint8_t>());
    CHECK_ELEMENTS(wf::load_npy<long long>(array_file("int32_big")), samples<std::int32_t>());
    CHECK_ELEMENTS(wf::load_npy<wf::half>(array_file("float32")), samples<float>());
    CHECK_ELEMENTS(wf::load_npy<float>(array_file("float64")), samples<float>());
    CHECK_ELEMENTS(wf::load_npy<wf::half>(array_file("uint8")), samples<std::uint8_t>());

    const std::string fix = ", then use wf::cast or wf::saturate_cast";
    CHECK(cause_of([] { return wf::load_npy<std::int32_t>(array_file("float64")); }) ==
          "int32 cannot hold its float64 elements; load them as double" + fix);
    CHECK(cause_of([] { return wf::load_npy<std::int32_t>(array_file("int64")); }) ==
          "int32 cannot hold its int64 elements; load them as int64" + fix);
    CHECK(cause_of([] { return wf::load_npy<float>(array_file("tenths")); }) ==
          "it holds 1e+300, which is beyond the range of float; load it as double" + fix);
    for (const char* name : {"uint16", "int64"})
        CHECK(contains(cause_of([&] { return wf::load_npy<wf::half>(array_file(name)); }), "beyond the range of half"));
    CHECK_THROWS_AS(wf::load_npy<std::uint64_t>(array_file("int8")), wf::IoError);
    CHECK_THROWS_AS(wf::load_npy<std::int8_t>(array_file("uint8")), wf::IoError);
    CHECK_THROWS_AS(wf::load_npy<bool>(array_file("uint8")), wf::IoError);
}

TEST_CASE("complex numbers load and save as NumPy's do") {
    using Number = std::complex<float>;
    const Folder folder;
    for (const char* name : {"complex", "complex_fortran_big"}) {
        wf::save_npy(folder / "complex.npy", wf::load_npy<Number>(array_file(name)));
        CHECK(bytes_of(folder / "complex.npy") == bytes_of(array_file("complex")));
    }
    wf::save_npy(folder / "real.npy", wf::Tensor<double>{2, -3});
    CHECK(wf::load_npy<Number>(folder / "real.npy")(1) == Number(-3, 0));
    wf::save_npy(folder / "vast.npy", wf::Tensor<std::complex<double>>{std::complex(1.0, 1e300)});
    CHECK_THROWS_AS(wf::load_npy<Number>(folder / "vast.npy"), wf::IoError);
}

TEST_CASE("complex numbers load as pairs, and long doubles are rounded") {
    for (const char* name : {"complex", "complex_fortran_big"})
        CHECK_ELEMENTS(wf::load_npy<float>(array_file(name), {.complex_as_pairs = true}), iota({2, 3, 2, 2}));
    CHECK(wf::npy_info(array_file("complex_fortran_big")).dtype == "complex128");
#if defined(__x86_64__)
    CHECK_ELEMENTS(wf::load_npy<double>(array_file("extended")), iota({2, 3, 4}));
    CHECK_ELEMENTS(wf::load_npy<float>(array_file("complex_extended"), {.complex_as_pairs = true}), iota({2, 3, 2, 2}));
    CHECK(wf::npy_info(array_file("extended")).dtype == "float128");
    std::string vast = bytes_of(array_file("extended"));
    vast[vast.size() - 7] = 0x7f; // the high byte of the last exponent
    CHECK(contains(npy_refusal(Folder().holding(vast)), "beyond the range of double"));
#endif
}

TEST_CASE("a conversion reads a file of many chunks") {
    const Folder folder;
    const Array values = noise({101, 307}, -30000, 30000);
    wf::save_npy(folder / "a.npy", tensor<std::int16_t>(values));
    CHECK_ELEMENTS(wf::load_npy<float>(folder / "a.npy"), values);
}

TEST_CASE("bfloat16 is saved as float, and loads back") {
    const Folder folder;
    const Array values = list({-1.5, 0x1p100, 3});
    wf::save_npy(folder / "a.npy", tensor<wf::bfloat16>(values));
    CHECK(wf::npy_info(folder / "a.npy").dtype == "float32");
    CHECK_ELEMENTS(wf::load_npy<wf::bfloat16>(folder / "a.npy"), values);
}

TEST_CASE("headers from other writers are understood") {
    const Folder folder;
    for (const std::string& bytes : {with_header(R"({"shape":(2,),"descr":"<i2","fortran_order":True})"),
                                     with_shape("( 2L , ) ,\n"), with_shape("(2,)") + "a second array"})
        CHECK_ELEMENTS(wf::load_npy<std::int16_t>(folder.holding(bytes)), list({1, 2}));
}

TEST_CASE("a file that cannot be loaded is refused with the cause") {
    const Folder folder;
    const Path missing = folder / "missing.npy";
    CHECK_ERROR(wf::IoError, "npy_info: cannot read \"" + missing.string() + "\": No such file or directory",
                wf::npy_info(missing));
    CHECK(npy_refusal(folder.path()) == "it is a directory");
    CHECK(npy_refusal(folder.holding("")) == "the file is empty");
    CHECK(npy_refusal(folder.holding("1, 2, 3, 4, 5, 6\n")) == "it is not a .npy file");
    CHECK(contains(npy_refusal(fixture("archives/stored.npz")), "zip archive, such as .npz"));
    CHECK(contains(npy_refusal(array_file("complex")), "complex numbers"));
    CHECK(contains(npy_refusal(array_file("object")), "Python objects"));
    CHECK(contains(npy_refusal(array_file("structured")), "structured records"));
    CHECK(contains(npy_refusal(array_file("strings")), "strings"));
    CHECK(contains(npy_refusal(array_file("dates")), "dates"));
    CHECK(npy_refusal(array_file("rank9")) == "its shape has more than 8 axes");
    CHECK(contains(npy_refusal(folder.holding(with_shape("(2,)").replace(6, 1, "\4"))), "format version 4.0"));

    for (const std::string& bytes :
         {with_shape("(-2,)"), with_shape("(2.0,)"), with_shape("(1 2)"), with_shape("2"), with_shape("(2,)} {"),
          with_shape("(2,), 'more': 1"), with_header("{'descr': '<i2', 'shape': (2,)}"), with_header("{'descr"),
          with_header("")})
        CHECK(contains(npy_refusal(folder.holding(bytes)), "the header is malformed"));
}

TEST_CASE("a file cut at any byte is refused as truncated") {
    const Folder folder;
    const std::string whole = bytes_of(array_file("version2"));
    for (std::size_t size = 1; size < whole.size(); ++size)
        REQUIRE(contains(npy_refusal(folder.holding(whole.substr(0, size))), "the file is truncated"));
}

TEST_CASE("a header that claims too much is refused before allocating") {
    const Folder folder;
    const wf::Stats cost = cost_of([&] {
        CHECK(npy_refusal(folder.holding(with_shape("(1000000, 1000000)"))) ==
              "the file is truncated: 2000000000000 bytes are needed for the elements, but 4 are left");
        for (const char* shape : {"(4294967296, 4294967296)", "(99999999999999999999,)", "(0, 9223372036854775807)"})
            CHECK(npy_refusal(folder.holding(with_shape(shape))) == "its shape has too many elements");
        CHECK(npy_refusal(folder.holding(std::string("\x93NUMPY\2\0\xff\xff\xff\xff{}", 14))) ==
              "the file is truncated: 4294967295 bytes are needed for the header, but 2 are left");
    });
    CHECK(cost.allocations == 0);
}

TEST_CASE("the locale does not reach a header") {
    struct German : std::numpunct<char> {
        [[nodiscard]] char do_thousands_sep() const override { return '.'; }
        [[nodiscard]] char do_decimal_point() const override { return ','; }
        [[nodiscard]] std::string do_grouping() const override { return "\3"; }
    };
    const Folder folder;
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
    wf::save_npy(folder / "a.npy", wf::empty<float>({12345, 0}));
    const wf::Shape shape = wf::npy_info(folder / "a.npy").shape;
    std::locale::global(before);
    CHECK(contains(bytes_of(folder / "a.npy"), "'shape': (12345, 0)"));
    CHECK(shape == wf::Shape{12345, 0});
}

TEST_CASE("a failed save names the cause, and leaves the earlier file and no other") {
    const Folder folder;
    const Path path = folder.holding("earlier");
    // The small one fails only when the file is closed.
    for (const std::int64_t size : {1, 100000}) {
        const wf::Tensor<float> values = tensor<float>(iota({size}));
        CHECK(cause_without_room([&] { wf::save_npy(path, values); }) == "File too large");
    }
    const wf::Tensor<float> one = {1};
    CHECK(cause_of([&] { wf::save_npy(folder / "missing/a.npy", one); }) == "No such file or directory");
    CHECK(cause_of([&] { wf::save_npy(folder.path(), one); }) == "it is a directory");
    CHECK(bytes_of(path) == "earlier");
    CHECK(folder.file_count() == 1);
}

TEST_CASE("saving keeps links, permissions, owners and pipes") {
    const Folder folder;
    const wf::Tensor<std::int16_t> seven = tensor<std::int16_t>(constant({}, 7));
    const std::string expected = bytes_of(array_file("rank0"));

    const Path target = folder.holding("earlier");
    const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(target, secret);
    const bool is_given_away = chown(target.c_str(), 1234, 5678) == 0; // only as root
    fs::create_symlink(target.filename(), folder / "link");
    wf::save_npy(folder / "link", seven);
    if (struct stat saved{}; is_given_away) {
        REQUIRE(stat(target.c_str(), &saved) == 0);
        CHECK(saved.st_uid == 1234);
        CHECK(saved.st_gid == 5678);
    }
    CHECK(fs::is_symlink(folder / "link"));
    CHECK(fs::status(target).permissions() == secret);
    CHECK(bytes_of(target) == expected);

    const Path pipe = folder / "pipe";
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
    CHECK(npy_refusal(pipe) == "it is not a regular file");
    const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
    wf::save_npy(pipe, seven);
    std::string received(expected.size(), ' ');
    CHECK(read(reader, received.data(), received.size()) == std::ssize(expected));
    close(reader);
    CHECK(received == expected);
    CHECK(fs::is_fifo(pipe));
}
