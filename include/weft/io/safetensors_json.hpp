#pragma once

// The JSON in a safetensors file, such as
// {"__metadata__": {"format": "pt"}, "fc.bias": {"dtype": "F32", "shape": [10], "data_offsets": [0, 40]}}

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/file.hpp>
#include <weft/io/unicode.hpp>

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr const char* safetensors_metadata_key = "__metadata__";

struct SafetensorsEntry {
    std::string dtype;
    Shape shape;
    Shape offsets; ///< of its first byte and the one after its last, from the end of the header
};

struct SafetensorsHeader {
    std::map<std::string, SafetensorsEntry> entries;
    std::map<std::string, std::string> metadata;
};

/// Takes the parser's events one by one, so it stops at the first that is out of place and builds no tree.
class SafetensorsParser {
public:
    SafetensorsParser(const File& file, SafetensorsHeader& header, int max_nesting)
        : file_(&file), header_(&header), max_nesting_(max_nesting) {}

    bool key(const std::string& key) {
        if (depth_ == 1) {
            name_ = key;
        } else if (depth_ == 2) {
            field_ = key;
            if (!fields_.insert(key).second)
                file_->fail(excerpt(name_), " has ", excerpt(key), " twice");
        }
        return true;
    }

    bool start_object(std::size_t /*size*/) {
        if (depth_ == 1) {
            entry_ = {};
            fields_.clear();
            if (in_metadata() ? std::exchange(has_metadata_, true) : header_->entries.contains(name_))
                file_->fail("the header lists ", excerpt(name_), " twice");
        } else if (depth_ > 1) {
            other_value();
        }
        return descend();
    }

    bool end_object() {
        if (--depth_ != 1 || in_metadata())
            return true;
        for (const char* field : {"dtype", "shape", "data_offsets"}) {
            if (!fields_.contains(field))
                file_->fail(excerpt(name_), " has no ", field);
        }
        header_->entries.emplace(name_, entry_);
        return true;
    }

    bool start_array(std::size_t /*size*/) {
        if (depth_ != 2 || !in_list())
            other_value();
        return descend();
    }

    bool end_array() {
        --depth_;
        return true;
    }

    bool string(const std::string& value) {
        if (depth_ == 2 && in_metadata())
            header_->metadata.emplace(field_, value);
        else if (depth_ == 2 && field_ == "dtype")
            entry_.dtype = value;
        else
            other_value();
        return true;
    }

    bool number_unsigned(std::uint64_t value) {
        if (depth_ != 3 || !in_list() || value > std::uint64_t{std::numeric_limits<Index>::max()})
            return other_value();
        Shape& numbers = field_ == "shape" ? entry_.shape : entry_.offsets;
        if (numbers.size() == max_rank)
            file_->fail("the ", field_, " of ", excerpt(name_), " has more than ", max_rank, " numbers");
        numbers.push_back(static_cast<Index>(value));
        return true;
    }

    bool null() { return (depth_ == 1 && in_metadata()) || other_value(); }
    bool boolean(bool /*value*/) { return other_value(); }
    bool number_integer(std::int64_t /*negative*/) { return other_value(); }
    bool number_float(double /*value*/, const std::string& /*digits*/) { return other_value(); }
    bool binary(const nlohmann::json::binary_t& /*bytes*/) { return other_value(); }

    bool parse_error(std::size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) {
        file_->fail("the header is not valid JSON, at its byte ", position);
    }

private:
    [[nodiscard]] bool in_metadata() const { return name_ == safetensors_metadata_key; }
    [[nodiscard]] bool in_list() const { return !in_metadata() && (field_ == "shape" || field_ == "data_offsets"); }

    bool descend() {
        if (++depth_ > max_nesting_)
            file_->fail("the header is nested more than ", max_nesting_, " deep, which is max_nesting");
        return true;
    }

    /// Only a field that the format does not define may hold anything else.
    bool other_value() {
        if (depth_ < 2)
            file_->fail(depth_ == 0 ? "the header" : excerpt(name_), " is not a JSON object");
        if (in_metadata() || field_ == "dtype")
            file_->fail(excerpt(field_), " of ", excerpt(name_), " is not a string");
        if (in_list())
            file_->fail(excerpt(field_), " of ", excerpt(name_), " is not a list of whole numbers from 0 to 2^63 - 1");
        return true;
    }

    const File* file_;
    SafetensorsHeader* header_;
    int max_nesting_;
    int depth_ = 0;
    bool has_metadata_ = false;
    std::string name_;
    std::string field_;
    std::set<std::string> fields_;
    SafetensorsEntry entry_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
