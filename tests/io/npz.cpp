#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/npz.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace test;

namespace {

Path archive_file(const std::string& name) {
    return fixture("archives/" + name + ".npz");
}

std::string npz_refusal(const std::string& bytes) {
    const Folder folder;
    return cause_of([&] { return wf::NpzFile(folder.holding(bytes)).load<double>("fortran"); });
}

/// A fixture with other bytes at an offset into the first entry of its list of contents, which is "fortran".
std::string with_entry(const std::string& name, std::size_t offset, const std::string& field) {
    std::string bytes = bytes_of(archive_file(name));
    return bytes.replace(bytes.find("PK\1\2") + offset, field.size(), field);
}

} // namespace

TEST_CASE("every form of archive that NumPy writes gives its arrays") {
    for (const char* name : {"stored", "compressed", "piped", "zip64"}) {
        INFO(name);
        const wf::NpzFile file(archive_file(name));
        CHECK(file.names() == std::vector<std::string>{"arr_0", "fortran", "größe/0", "words"});
        CHECK(file.shape("fortran") == wf::Shape{2, 3, 4});
        CHECK(file.dtype("fortran") == "float64");
        CHECK_ELEMENTS(file.load<std::int16_t>("arr_0"), iota({2, 3, 4}));
        CHECK_ELEMENTS(file.load<float>("fortran"), iota({2, 3, 4}));
        CHECK_ELEMENTS(file.load<float>("größe/0"), constant({}, 1.5));
        CHECK(cause_of([&] { return file.load<float>("words"); }) ==
              R"(in "words.npy": it holds strings, for which there is no element type)");
        CHECK(!file.contains("absent"));
        CHECK(cause_of([&] { return file.shape("absent"); }) == R"(it has no array named "absent")");
    }
    CHECK(wf::NpzFile(archive_file("nothing")).names().empty());
}

TEST_CASE("the archives that release 0.1 saved open") {
    for (const char* name : {"released/plain.npz", "released/deflated.npz"}) {
        const wf::NpzFile file(fixture(name));
        CHECK_ELEMENTS(file.load<float>("floats"), Array({2, 2}, {1.125, -2, 1e20F, 0.5}));
        CHECK_ELEMENTS(file.load<std::int16_t>("größe"), Array({2, 2}, {1, 2, 3, 456}));
    }
}

TEST_CASE("names keep their control characters") {
    const std::vector<std::string> names{"\x1b[größe\x1f", "a\1b", "plain"};
    const wf::NpzFile released(fixture("released/control_characters.npz"));
    REQUIRE(released.names() == names);
    const wf::Tensor<std::int16_t> x = released.load<std::int16_t>(names[0]);
    CHECK_ELEMENTS(x, Array({3}, {1, 2, 3}));
    CHECK_ELEMENTS(released.load<float>(names[1]), Array({2}, {1.5, -2}));

    const Folder folder;
    wf::save_npz(folder / "a.npz", {{names[0], x}, {names[1], x}, {names[2], x}});
    CHECK(wf::NpzFile(folder / "a.npz").names() == names);
}

TEST_CASE("threads share an archive") {
    const wf::NpzFile file(archive_file("compressed"));
    std::array<wf::Tensor<double>, 4> arrays;
    std::vector<std::thread> threads;
    threads.reserve(arrays.size());
    for (wf::Tensor<double>& array : arrays)
        threads.emplace_back([&] {
            for (int i = 0; i < 50; ++i)
                array = file.load<double>("arr_0");
        });
    for (std::thread& thread : threads)
        thread.join();
    for (const wf::Tensor<double>& array : arrays)
        CHECK_ELEMENTS(array, iota({2, 3, 4}));
}

TEST_CASE("a pipe receives the same archive as a file") {
    const Folder folder;
    const wf::Tensor<float> x = {1, 2};
    wf::save_npz(folder / "file", {{"x", x}, {"y", x}}, {.compress = true});
    REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
    const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
    wf::save_npz(folder / "pipe", {{"x", x}, {"y", x}}, {.compress = true});
    std::string received(4096, ' ');
    received.resize(static_cast<std::size_t>(read(reader, received.data(), received.size())));
    close(reader);
    CHECK(received == bytes_of(folder / "file"));
}

TEST_CASE("an archive beyond a limit is refused, and one that just meets it opens") {
    const auto zeros = [](const wf::LoadArrayOptions& options) {
        return wf::NpzFile(archive_file("zeros"), options).load<std::uint8_t>("zeros");
    };
    CHECK(zeros({.max_inflated_bytes = (1 << 22) + 128}).shape() == wf::Shape{1 << 22});
    const wf::Stats cost = cost_of([&] {
        CHECK(contains(cause_of([&] { return zeros({.max_inflated_bytes = (1 << 22) + 127}); }),
                       "it inflates to 4194432 bytes, and max_inflated_bytes is 4194431"));
    });
    CHECK(cost.allocations == 0);
    CHECK_THROWS_AS(zeros({.max_inflated_bytes = 0}), wf::ValueError);

    // Each of these takes 60,050 bytes in the list of contents.
    const Folder folder;
    std::map<std::string, wf::Tensor<float>> tensors;
    for (const char letter : {'a', 'b', 'c', 'd', 'e'})
        tensors.emplace(std::string(60000, letter), wf::Tensor<float>{1});
    wf::save_npz(folder / "a", tensors);
    CHECK(wf::NpzFile(folder / "a", {.max_header_bytes = 300250}).names().size() == 5);
    CHECK(cause_of([&] { return wf::NpzFile(folder / "a", {.max_header_bytes = 300249}); }) ==
          "its list of contents takes 300250 bytes, and max_header_bytes is 300249");
    CHECK(cause_of([&] { return wf::NpzFile(folder / "a", {.max_header_bytes = 1000}); }) ==
          "its list of contents takes more than max_header_bytes, which is 1000");
}

TEST_CASE("an array of an archive does not overflow as it is narrowed") {
    const Folder folder;
    wf::save_npz(folder / "a", {{"x", wf::Tensor<double>{1, -1e300}}});
    CHECK(contains(cause_of([&] { return wf::NpzFile(folder / "a").load<float>("x"); }), "it holds -1e+300"));
}

BACKEND_TEST_CASE("a saved archive holds NumPy's .npy files, compressed or not") {
    const Folder folder;
    const Path path = folder / "a.npz";
    const Array values = noise({301, 307}, -30000, 30000);
    const std::vector<wf::NamedTensor> tensors{{"counting", tensor<std::int16_t, B>(iota({2, 3, 4}))},
                                               {"größe", tensor<float>(values)},
                                               {"empty", wf::empty<float>({0, 2})},
                                               {"short", tensor<wf::bfloat16>(list({-1.5, 0x1p100}))}};
    for (const bool compress : {false, true}) {
        wf::save_npz(path, tensors, {.compress = compress});
        CHECK(contains(bytes_of(path), bytes_of(fixture("arrays/version1.npy"))) == !compress);
        const wf::NpzFile file(path);
        CHECK_ELEMENTS((file.load<std::int16_t, B>("counting")), iota({2, 3, 4}));
        CHECK_ELEMENTS(file.load<float>("größe"), values);
        CHECK(file.shape("empty") == wf::Shape{0, 2});
        CHECK(file.dtype("short") == "float32");
        CHECK_ELEMENTS(file.load<float>("short"), list({-1.5, 0x1p100}));
    }
    wf::save_npz(path, std::map<std::string, wf::Tensor<float>>{});
    CHECK(bytes_of(path) == bytes_of(archive_file("nothing")));
}

TEST_CASE("a damaged archive is refused with the cause") {
    const wf::Stats cost = cost_of([] {
        CHECK(npz_refusal(bytes_of(fixture("arrays/int8.npy"))) == "it is not a .npz archive");
        CHECK(contains(npz_refusal(with_entry("stored", 8, "\1")), "it is encrypted"));
        CHECK(contains(npz_refusal(with_entry("stored", 10, "\14")), "it is compressed by method 12"));
        CHECK(contains(npz_refusal(with_entry("stored", 20, "\1\1\1\1\1\1\1\1")), "the file is truncated"));
        CHECK(contains(npz_refusal(with_entry("stored", 42, "\1\1\1\1")), "the archive is corrupt"));
        for (const char* name : {"stored", "compressed"})
            CHECK(contains(npz_refusal(with_entry(name, 24, "\1\1\1\1")), "cannot hold the 16843009 it claims"));
        const std::string whole = bytes_of(archive_file("zip64"));
        for (std::size_t size = 2; size < whole.size(); size += 7)
            REQUIRE(contains(npz_refusal(whole.substr(0, size)), "the file is truncated"));
    });
    CHECK(cost.allocations == 0);
    CHECK(contains(npz_refusal(with_entry("compressed", 16, "\1\1")), "CRC error"));
    CHECK(contains(npz_refusal(with_entry("stored", 16, "\1\1")), "CRC error"));
}

TEST_CASE("damage at any byte of an archive gives the right array or an IoError") {
    const Folder folder;
    const std::string whole = bytes_of(archive_file("zip64"));
    int refused = 0;
    for (std::size_t position = 0; position < whole.size(); ++position) {
        std::string damaged = whole;
        damaged[position] ^= 0x10;
        try {
            const wf::Tensor<double> array = wf::NpzFile(folder.holding(damaged)).load<double>("fortran");
            CHECK_ELEMENTS(array, iota({2, 3, 4}));
        } catch (const wf::IoError&) {
            ++refused;
        }
    }
    CHECK(refused > 100);
}

TEST_CASE("an archive that cannot be saved leaves the earlier file") {
    const Folder folder;
    const Path path = folder.holding("earlier");
    const wf::Tensor<float> x = {1, 2};
    CHECK_ERROR(wf::ValueError, R"(save_npz: the name "x" is given twice)", wf::save_npz(path, {{"x", x}, {"x", x}}));
    CHECK_THROWS_AS(wf::save_npz(path, {{"\xff", x}}), wf::ValueError);
    CHECK(cause_without_room([&] { wf::save_npz(path, {{"x", x}}, {.compress = true}); }) == "File too large");
    CHECK(bytes_of(path) == "earlier");
    CHECK(folder.file_count() == 1);
}
