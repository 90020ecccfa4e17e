#pragma once

// The index of a sharded model, such as
// {"metadata": {"total_size": 40}, "weight_map": {"fc.bias": "model-00001-of-00002.safetensors"}}

#include <weft/core/config.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/unicode.hpp>

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

struct SafetensorsIndex {
    std::map<std::string, std::string> shards; ///< for each tensor, the name of its file
    std::map<std::string, std::string> metadata;
};

/// Whether a path that a file gives stays below that file's folder, by the rules of POSIX and of Windows.
inline bool stays_in_folder(std::string_view path) {
    if (path.find_first_of(std::string_view("\\:\0", 3)) != std::string_view::npos)
        return false;
    for (;;) {
        const std::size_t slash = path.find('/');
        // Windows drops the dots and spaces at the end of a name, and so takes ".. " for the parent too.
        const std::string_view part = path.substr(0, slash);
        if (part != "." && part.find_first_not_of(". ") == std::string_view::npos)
            return false;
        if (slash == std::string_view::npos)
            return true;
        path.remove_prefix(slash + 1);
    }
}

/// Takes the parser's events one by one, and builds no tree.
class SafetensorsIndexParser {
public:
    SafetensorsIndexParser(const File& file, SafetensorsIndex& index, int max_nesting)
        : file_(&file), index_(&index), max_nesting_(max_nesting) {}

    [[nodiscard]] bool has_weight_map() const { return has_weight_map_; }

    bool key(const std::string& key) {
        if (depth_ <= 2)
            (depth_ == 1 ? section_ : name_) = key;
        return true;
    }

    bool start_object(std::size_t /*size*/) {
        if (depth_ > 1)
            other_value();
        has_weight_map_ = has_weight_map_ || in_weight_map();
        return descend();
    }

    bool start_array(std::size_t /*size*/) {
        other_value();
        // The items of a list have no names, so they are not metadata.
        if (depth_ == 1)
            section_.clear();
        return descend();
    }

    bool end_object() { return ascend(); }
    bool end_array() { return ascend(); }

    bool string(const std::string& value) {
        if (depth_ != 2 || !in_weight_map())
            return scalar(value);
        if (!stays_in_folder(value))
            file_->fail("the shard ", excerpt(value), " of ", excerpt(name_),
                        " is not a path inside the index's folder");
        if (!index_->shards.emplace(name_, value).second)
            file_->fail("it lists ", excerpt(name_), " twice");
        return true;
    }

    bool number_unsigned(std::uint64_t value) { return scalar(text(value)); }
    bool number_integer(std::int64_t value) { return scalar(text(value)); }
    bool number_float(double value, const std::string& /*digits*/) { return scalar(nlohmann::json(value).dump()); }
    bool boolean(bool value) { return scalar(value ? "true" : "false"); }
    bool null() { return other_value(); }
    bool binary(const nlohmann::json::binary_t& /*bytes*/) { return other_value(); }

    bool parse_error(std::size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) {
        file_->fail("it is not valid JSON, at its byte ", position);
    }

private:
    [[nodiscard]] bool in_weight_map() const { return section_ == "weight_map"; }

    bool descend() {
        if (++depth_ > max_nesting_)
            file_->fail("it is nested more than ", max_nesting_, " deep, which is max_nesting");
        return true;
    }

    bool ascend() {
        --depth_;
        return true;
    }

    bool scalar(const std::string& value) {
        if (depth_ == 2 && section_ == "metadata")
            index_->metadata.emplace(name_, value);
        return other_value();
    }

    bool other_value() const {
        if (depth_ == 0 || (depth_ == 1 && in_weight_map()))
            file_->fail(depth_ == 0 ? "it" : "its weight_map", " is not a JSON object");
        if (in_weight_map())
            file_->fail("the shard of ", excerpt(name_), " is not a string");
        return true;
    }

    const File* file_;
    SafetensorsIndex* index_;
    int max_nesting_;
    int depth_ = 0;
    bool has_weight_map_ = false;
    std::string section_;
    std::string name_;
};

inline bool is_safetensors_index(const std::filesystem::path& path) {
    return path.extension() == ".json" && path.stem().extension() == ".index";
}

inline SafetensorsIndex read_safetensors_index(InputFile& file, const LoadArrayOptions& options) {
    check_header_size(file, "JSON", file.size(), options);
    std::string json;
    file.append_to(json, file.size());
    refuse_lfs_pointer(file, json);
    // The parser would take a zero for the end.
    if (const std::size_t zero = json.find('\0'); zero != std::string::npos)
        file.fail("it is not valid JSON, at its byte ", zero + 1);
    SafetensorsIndex index;
    SafetensorsIndexParser parser(file, index, options.max_nesting);
    nlohmann::json::sax_parse(json, &parser);
    if (!parser.has_weight_map())
        file.fail("it has no weight_map");
    return index;
}

} // namespace WEFT_ABI
} // namespace weft::detail
