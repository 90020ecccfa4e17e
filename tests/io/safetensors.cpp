#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/safetensors.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

using namespace test;

namespace {

using Metadata = std::map<std::string, std::string>;

Path weights_file(const std::string& name) {
    return fixture("safetensors/" + name + ".safetensors");
}

std::string length_field(std::uint64_t length) {
    return {reinterpret_cast<const char*>(&length), sizeof(length)};
}

std::string with_json(const std::string& json, std::size_t data_bytes = 0) {
    return length_field(json.size()) + json + std::string(data_bytes, '\0');
}

std::string entry_text(const std::string& name, const std::string& shape, const std::string& offsets,
                       const std::string& dtype = "F32") {
    return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

std::string refusal_of_weights(const std::string& bytes) {
    const Folder folder;
    return cause_of([&] { static_cast<void>(wf::SafetensorsFile(folder.holding(bytes))); });
}

/// Checks the fixture's tensor of one type, and gives it back for saving.
template <class T>
wf::NamedTensor checked_weights(const wf::SafetensorsFile& file, const std::string& name) {
    INFO(name);
    const Array expected = name == "bool" ? Array{{2, 3}, {0, 1, 1, 1, 1, 1}} : Array{{2, 3}, {0, 1, 2, 3, 100, 127}};
    CHECK(file.dtype(name) == name);
    CHECK_ELEMENTS(file.load<double>(name), expected);
    return {name, file.load<T>(name)};
}

} // namespace

BACKEND_TEST_CASE("safetensors of every type are read, and written as the Python package writes them") {
    const wf::SafetensorsFile file(weights_file("types"));
    CHECK(file.names().size() == 16);
    CHECK(file.names().front() == "bfloat16");
    CHECK(file.metadata() == Metadata{{"format", "pt"}});
    CHECK(file.shape("empty") == wf::Shape{2, 0, 3});
    CHECK_ELEMENTS((file.load<float, B>("scalar")), Array({}, {-1.5}));

    const wf::Tensor<float, B> square = {{1, 2}, {3, 4}};
    const Folder folder;
    wf::save_safetensors(folder / "saved",
                         {checked_weights<bool>(file, "bool"),
                          checked_weights<std::int8_t>(file, "int8"),
                          checked_weights<std::int16_t>(file, "int16"),
                          checked_weights<std::int32_t>(file, "int32"),
                          checked_weights<std::int64_t>(file, "int64"),
                          checked_weights<std::uint8_t>(file, "uint8"),
                          checked_weights<std::uint16_t>(file, "uint16"),
                          checked_weights<std::uint32_t>(file, "uint32"),
                          checked_weights<std::uint64_t>(file, "uint64"),
                          checked_weights<wf::half>(file, "float16"),
                          checked_weights<wf::bfloat16>(file, "bfloat16"),
                          checked_weights<float>(file, "float32"),
                          checked_weights<double>(file, "float64"),
                          {"scalar", file.load<float, B>("scalar")},
                          {"empty", file.load<float, B>("empty")},
                          {"naïve \"name\"\n", transpose(square)}},
                         file.metadata());
    CHECK(bytes_of(folder / "saved") == bytes_of(weights_file("types")));

    wf::save_safetensors(folder / "saved", {});
    CHECK(bytes_of(folder / "saved") == bytes_of(weights_file("nothing")));
    CHECK(wf::SafetensorsFile(weights_file("nothing")).names().empty());
}

TEST_CASE("safetensors convert as .npy files do, and foreign types do not hide the rest") {
    const wf::SafetensorsFile file(weights_file("foreign"));
    CHECK(file.metadata() == Metadata{{"a", "1"}, {"b", ""}});
    CHECK(file.dtype("eight") == "float8_e4m3fn");
    CHECK(file.load<float>("plain")(0) == 0.1F);
    CHECK(file.contains("complex"));
    CHECK(!file.contains("__metadata__"));
    CHECK(cause_of([&] { return file.load<float>("eight"); }) ==
          R"("eight" holds float8_e4m3fn, for which there is no element type)");
    CHECK(file.load<std::complex<double>>("complex")(1) == 1.0);
    CHECK(
        cause_of([&] { return file.load<float>("complex"); }).starts_with("float cannot hold the complex64 elements"));
    CHECK(cause_of([&] {
              return file.load<std::int32_t>("plain");
          }).starts_with(R"(int32 cannot hold the float64 elements of "plain"; load them as double)"));
    CHECK(cause_of([&] { return file.shape("absent"); }) == R"(it has no tensor named "absent")");
}

TEST_CASE("safetensors headers may have spaces, null metadata and fields that are not defined") {
    const Folder folder;
    const wf::SafetensorsFile file(folder.holding(with_json(
        R"( {"__metadata__": null, "a": {"more": [{"shape": -1}], "shape": [2], "data_offsets": [0, 8], "dtype": "F32"}} )",
        8)));
    CHECK_ELEMENTS(file.load<float>("a"), Array({2}, {0, 0}));
}

TEST_CASE("damaged safetensors files and failed downloads are refused before any tensor is allocated") {
    const auto one = [](const std::string& shape, const std::string& offsets, const std::string& dtype = "F32") {
        return with_json("{" + entry_text("a", shape, offsets, dtype) + "}", 8);
    };
    const auto two = [](const std::string& name, const std::string& offsets) {
        return with_json("{" + entry_text("a", "[2]", "[0,8]") + "," + entry_text(name, "[2]", offsets) + "}", 16);
    };
    const std::vector<std::pair<std::string, std::string>> cases{
        {"version https://git-lfs.github.com/spec/v1\noid sha256:80c4\nsize 46807446\n", "it is a Git LFS pointer"},
        {"\n<!DOCTYPE html>\n<html>", "it is an HTML or XML page"},
        {"Entry not found", R"(it is not a safetensors file, but text that starts with "Entry not found")"},
        {"PK\3\4 and so on", "it is a zip archive or a pickle"},
        {length_field(~std::uint64_t{0}) + "{}", "it is not a safetensors file, or is damaged"},
        {length_field(99'999'999) + "{}", "the file is truncated: 99999999 bytes are needed for the header, but 2"},
        {one("[1000000000000]", "[0,4000000000000]"), "the file is truncated: 4000000000000 bytes are needed"},
        {one("[4294967296,4294967296]", "[0,0]"), R"(the shape (4294967296, 4294967296) of "a" has too many)"},
        {one("[3]", "[0,8]"), R"("a" has the data_offsets (0, 8), but float32 elements of shape (3,) take 12 bytes)"},
        {one("[2]", "[8,0]"), R"("a" has the data_offsets (8, 0))"},
        {one("[2]", "[8]"), R"("a" has the data_offsets (8,))"},
        {one("[1]", "[4,8]"), R"(the 4 bytes before "a" belong to no tensor)"},
        {one("[1]", "[0,4]"), "the last 4 bytes belong to no tensor"},
        {one("[-2]", "[0,8]"), R"("shape" of "a" is not a list of whole numbers)"},
        {one("[2.0]", "[0,8]"), R"("shape" of "a" is not a list)"},
        {one("[[2]]", "[0,8]"), R"("shape" of "a" is not a list)"},
        {one("2", "[0,8]"), R"("shape" of "a" is not a list)"},
        {one("[2]", "[0,9223372036854775808]"), R"("data_offsets" of "a" is not a list)"},
        {one("[1,1,1,1,1,1,1,1,2]", "[0,8]"), R"(the shape of "a" has more than 8 numbers)"},
        {one("[2]", "[0,8]", "Q4"), R"("a" has the unknown dtype "Q4")"},
        {one("[17]", "[0,8]", "F4"), R"("a" does not fill a whole number of bytes)"},
        {two("b", "[4,12]"), R"("b" overlaps "a")"},
        {two("a", "[8,16]"), R"(the header lists "a" twice)"},
        {with_json(R"({"a":{"shape":[],"shape":[]}})"), R"("a" has "shape" twice)"},
        {with_json(R"({"a":{"dtype":"F32","shape":[]}})"), R"("a" has no data_offsets)"},
        {with_json(R"({"a":1})"), R"("a" is not a JSON object)"},
        {with_json(R"({"__metadata__":{"epoch":1}})"), R"("epoch" of "__metadata__" is not a string)"},
        {with_json(std::string(100000, '[')), "the header is not a JSON object"},
        {with_json(R"({"a":{"b":)" + std::string(100000, '[')), "the header is nested more than 16 deep"},
        {with_json("{\"\xFF\":1}"), "the header is not valid JSON"},
        {with_json(std::string("{}\0x", 4)), "the header is not valid JSON, at its byte 3"},
        {with_json(""), "the header is not valid JSON"},
    };
    const std::int64_t allocations = wf::stats().allocations;
    for (const auto& [bytes, cause] : cases)
        CHECK(refusal_of_weights(bytes).substr(0, cause.size()) == cause);

    const std::string whole = bytes_of(weights_file("foreign"));
    for (std::size_t size = 1; size < whole.size(); ++size)
        CHECK(refusal_of_weights(whole.substr(0, size)).starts_with("the file is truncated"));
    CHECK(wf::stats().allocations == allocations);
}

TEST_CASE("saving safetensors leaves an earlier file, and its readers, as they were") {
    const Folder folder;
    const Path path = folder / "saved";
    const wf::Tensor<float> x = {1, 2};
    wf::save_safetensors(path, std::map<std::string, wf::Tensor<float>>{{"x", x}});
    const wf::SafetensorsFile reader(path);
    const std::string before = bytes_of(path);

    const auto refusal = [&](const std::string& second) {
        return message_of<wf::ValueError>([&] { wf::save_safetensors(path, {{"x", x}, {second, x}}); });
    };
    CHECK(refusal("x") == R"(save_safetensors: the name "x" is given twice)");
    CHECK(refusal("__metadata__") == R"(save_safetensors: the name "__metadata__" is reserved)");
    CHECK(refusal("\xFF").starts_with("save_safetensors: names and metadata must be UTF-8"));
    CHECK(cause_without_room([&] { wf::save_safetensors(path, {{"y", x}}); }) == "File too large");
    CHECK(bytes_of(path) == before);
    CHECK(folder.file_count() == 1);

    wf::save_safetensors(path, {{"another", wf::Tensor<float>{3, 4, 5}}});
    CHECK_ELEMENTS(reader.load<float>("x"), Array({2}, {1, 2}));
}

TEST_CASE("a tensor of a safetensors file does not overflow as it is narrowed") {
    const Folder folder;
    wf::save_safetensors(folder / "a", {{"x", wf::Tensor<float>{1, 70000}}});
    CHECK(contains(cause_of([&] { return wf::SafetensorsFile(folder / "a").load<wf::half>("x"); }),
                   "it holds 70000, which is beyond the range of half"));
}

TEST_CASE("an index joins the shards of a model") {
    const Folder folder;
    std::filesystem::create_directories(folder / "model/parts");
    wf::save_safetensors(folder / "model/one", {{"a", wf::arange(3)}, {"unlisted", wf::arange(1)}}, {{"format", "pt"}});
    wf::save_safetensors(folder / "model/parts/two", {{"b", wf::arange(2) + 5}});
    wf::save_safetensors(folder / "outside", {{"a", wf::arange(3)}});
    const auto open = [&](const std::string& json) {
        std::filesystem::rename(folder.holding(json), folder / "model/m.safetensors.index.json");
        return wf::SafetensorsFile(folder / "model/m.safetensors.index.json");
    };
    const wf::SafetensorsFile model =
        open(R"({"metadata": {"total_size": 20, "x": [1]}, "weight_map": {"b": "./parts/two", "a": "one"}, "y": {}})");
    CHECK(model.names() == std::vector<std::string>{"a", "b"});
    CHECK(model.metadata() == Metadata{{"format", "pt"}, {"total_size", "20"}});
    CHECK_ELEMENTS(model.load<int>("b"), list({5, 6}));
    CHECK(model.shape("a") == wf::Shape{3});
    CHECK(cause_of([&] { static_cast<void>(model.dtype("unlisted")); }) == R"(it has no tensor named "unlisted")");

    const auto refusal = [&](const std::string& json) { return cause_of([&] { static_cast<void>(open(json)); }); };
    const auto with_shard = [&](const std::string& name) {
        return refusal(R"({"weight_map": {"a": ")" + name + "\"}}");
    };
    for (const char* name :
         {"../outside", "parts/../../outside", R"(..\\outside)", "C:one", R"(one\u0000)", ".. /outside", ""})
        CHECK(contains(with_shard(name), "is not a path inside the index's folder"));
    CHECK(contains(with_shard((folder / "outside").generic_string()), "is not a path inside the index's folder"));
    CHECK(with_shard("parts/two") == R"(it lists "a" in "parts/two", which has no such tensor)");
    CHECK_THROWS_AS(open(R"({"weight_map": {"a": "absent"}})"), wf::IoError);
    CHECK(refusal(R"({"weight_map": {"a": "one", "a": "one"}})") == R"(it lists "a" twice)");
    CHECK(refusal(R"({"weight_map": {"a": {"b": "one"}}})") == R"(the shard of "a" is not a string)");
    CHECK(refusal(R"({"weight_map": ["one"]})") == "its weight_map is not a JSON object");
    CHECK(refusal(R"({"metadata": {}})") == "it has no weight_map");
    CHECK(refusal(R"({"x": )" + std::string(99, '[')) == "it is nested more than 16 deep, which is max_nesting");
    CHECK(refusal(R"({"weight_map": {)") == "it is not valid JSON, at its byte 17");
}
