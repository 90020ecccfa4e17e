#pragma once

// The fields of a Protocol Buffers message, with an error wherever protozero would assert.

#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>

#include <protozero/pbf_reader.hpp>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace weft::detail::model::onnx {

class Fields {
public:
    /// `kind` is the message's name in ONNX's schema.
    Fields(std::string_view message, const char* kind) : reader_(message.data(), message.size()), kind_(kind) {}

    /// Calls `visit(number)` for each field. It may take the value with one of the functions below.
    template <class Visit>
    void for_each(const Visit& visit) {
        try {
            while (reader_.next()) {
                is_taken_ = false;
                number_ = reader_.tag();
                visit(number_);
                if (!is_taken_)
                    reader_.skip();
            }
        } catch (const protozero::end_of_buffer_exception&) {
            fail<IoError>("the file is truncated, or is not an ONNX model: field ", number_, " of a ", kind_,
                          " runs past its end");
        } catch (const protozero::exception&) {
            refuse();
        }
    }

    std::string_view bytes() {
        expect(protozero::pbf_wire_type::length_delimited);
        const protozero::data_view view = reader_.get_view();
        return {view.data(), view.size()};
    }

    Index integer() {
        expect(protozero::pbf_wire_type::varint);
        return reader_.get_int64();
    }

    /// A repeated field, packed or not.
    void append_integers(std::vector<Index>& values) {
        if (reader_.wire_type() == protozero::pbf_wire_type::varint)
            return values.push_back(integer());
        expect(protozero::pbf_wire_type::length_delimited);
        for (const std::int64_t value : reader_.get_packed_int64())
            values.push_back(value);
    }

    template <std::floating_point F, class To>
    void append_reals(std::vector<To>& values) {
        if (reader_.wire_type() != protozero::pbf_wire_type::length_delimited) {
            expect(sizeof(F) == 4 ? protozero::pbf_wire_type::fixed32 : protozero::pbf_wire_type::fixed64);
            return values.push_back(static_cast<To>(sizeof(F) == 4 ? reader_.get_float() : reader_.get_double()));
        }
        const std::string_view packed = bytes();
        if (packed.size() % sizeof(F) != 0)
            refuse();
        for (std::size_t at = 0; at < packed.size(); at += sizeof(F)) {
            F value;
            std::memcpy(&value, &packed[at], sizeof(F));
            values.push_back(value);
        }
    }

private:
    void expect(protozero::pbf_wire_type type) {
        if (reader_.wire_type() != type)
            refuse();
        is_taken_ = true;
    }

    [[noreturn]] void refuse() const {
        fail<IoError>("the file is damaged, or is not an ONNX model: a ", kind_, " is malformed at field ", number_);
    }

    protozero::pbf_reader reader_;
    const char* kind_;
    std::uint32_t number_ = 0;
    bool is_taken_ = false;
};

} // namespace weft::detail::model::onnx
