#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/npz.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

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
        CHECK(npz_refusal(bytes_of(fixture("arrays/int8.npy"))) == "it is a .npy file, and not a .npz archive");
        CHECK(contains(npz_refusal(with_entry("stored", 8, "\1")), "it is encrypted"));
        CHECK(contains(npz_refusal(with_entry("stored", 10, "\14")), "it is compressed by method 12"));
        CHECK(contains(npz_refusal(with_entry("stored", 20, "\1\1\1\1\1\1\1\1")), "the file is truncated"));
        CHECK(contains(npz_refusal(with_entry("stored", 42, "\1\1\1\1")), "the file is truncated"));
        for (const char* name : {"stored", "compressed"})
            CHECK(contains(npz_refusal(with_entry(name, 24, "\1\1\1\1")), "cannot hold the 16843009 it claims"));
        const std::string whole = bytes_of(archive_file("zip64"));
        for (std::size_t size = 2; size < whole.size(); size += 7)
            REQUIRE(contains(npz_refusal(whole.substr(0, size)), "the file is truncated"));
    });
    CHECK(cost.allocations == 0);
    CHECK(contains(npz_refusal(with_entry("compressed", 16, "\1\1")), "the checksum is wrong"));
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
