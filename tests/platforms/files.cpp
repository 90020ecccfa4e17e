// What weft asks of the system's files. io/ tests the formats.

#include "io/files.hpp"

#include <weft/io.hpp>

#include <filesystem>
#include <fstream>
#include <string>

TEST_CASE("files with any letters in their names are written, replaced and read") {
    const test::Folder folder;
    const test::Path inner = folder.path() / u8"größe данные";
    std::filesystem::create_directory(inner);
    const test::Path path = inner / u8"数据 \U0001f600.npy";
    // A text mode would change the first two of these bytes, and stop at the third.
    const wf::Tensor<std::uint8_t> bytes{10, 13, 26, 0, 255};
    wf::save_npy(path, wf::Tensor<std::uint8_t>{1});
    wf::save_npy(path, bytes);
    CHECK_ELEMENTS(wf::load_npy<std::uint8_t>(path), test::list({10, 13, 26, 0, 255}));
    CHECK(test::bytes_of(path).ends_with(std::string("\n\r\x1a\0\xff", 5)));
    CHECK(std::distance(std::filesystem::directory_iterator(inner), {}) == 1);

    const std::string message = test::message_of<wf::IoError>([&] { return wf::load_npy<float>(inner / u8"нет"); });
    CHECK(test::contains(message, "\xd0\xbd\xd0\xb5\xd1\x82"));
    CHECK(test::cause_of([&] { return wf::load_npy<float>(inner); }) == "it is a directory");
}

TEST_CASE("a file that is never committed leaves nothing behind") {
    const test::Folder folder;
    wf::detail::OutputFile("test", folder / "half").write("some");
    CHECK(folder.file_count() == 0);
}

TEST_CASE("tables are read in other encodings, and their numbers are rounded once") {
    const test::Folder folder;
    const auto read = [&](const std::string& bytes, const wf::LoadTextOptions& options) {
        return wf::load_text<double>(folder.holding(bytes), options);
    };
#if !defined(WEFT_TEST_NO_CODE_PAGES)
    CHECK(read("a,\x80\r\n1,2.5\r\n", {.columns = {"\xe2\x82\xac"}, .encoding = "Windows-1252"})(0, 0) == 2.5);
#endif
    const std::string smile = "\xf0\x9f\x98\x80";
    CHECK(read(std::string("\xfe\xff\xd8\x3d\xde\0\0\n\0007", 10), {.columns = {smile}})(0, 0) == 7);
    CHECK(read(std::string("\0\xf6\1\0\n\0\0\0008\0\0\0", 12), {.columns = {smile}, .encoding = "utf-32le"})(0, 0) ==
          8);
    CHECK(test::cause_of([&] {
              return read(std::string("\xff\xfe"
                                      "1\0\n\0\0\xdc",
                                      8),
                          {});
          }) == "line 2 is not valid UTF-16");
    CHECK_THROWS_AS(read("1", {.encoding = "Windows-1"}), wf::ValueError);

    const wf::Tensor<double> numbers = read("0.1,9007199254740993,4.9e-324,-inf", {});
    CHECK((std::vector(numbers.begin(), numbers.end()) == std::vector{0.1, 0x1p53, 0x1p-1074, -HUGE_VAL}));
    CHECK_THROWS_AS(read("1\n1e999", {}), wf::IoError);
}
