#pragma once

// A load of 8 or 16-bit integers stays packed in words of 32 bits until its branches have joined. Otherwise each
// element would take a register from the start, and NVIDIA's compiler would split each vector into loads of 4 bytes.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/widening.hpp>
#include <weft/opencl/map/source_writer.hpp>
#include <weft/opencl/map/spec.hpp>

#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The words of the array `name` are `name_words`. They lie as in memory, so the tile starts at a whole one.
class Packing {
public:
    Packing(SourceWriter& out, const Transfer& load)
        : out_(&out), load_(&load), type_(static_cast<DType>(load.type)), size_(static_cast<Field>(size_of(type_))) {}

    [[nodiscard]] bool is_used() const {
        return out_->frame().is_lean != 0 && is_narrow_integer(type_) && load_->step != 0 &&
               out_->frame().lanes * size_ % 4 == 0;
    }

    void declare(const std::string& array) const {
        out_->line("uint ", array, "_words", out_->outer_bounds(region()), "[", word_count(), "] = {0};");
    }

    /// Sets the element at `place` in the row that the loops are at.
    void put(const std::string& array, const std::string& place, const std::string& value) const {
        out_->line(word(array, place), " |= (uint)(", type_of(1), ")(", value, ") << ", shift(place), ";");
    }

    /// The unsigned type that holds so many elements.
    [[nodiscard]] std::string type_of(Field width) const {
        const Field bytes = width * size_;
        return bytes == 1   ? "uchar"
               : bytes == 2 ? "ushort"
                            : CodeWriter::vector_type(static_cast<Field>(DType::u32), bytes / 4);
    }

    /// Sets `width` aligned elements from a value of `type_of(width)`. Some may lie beyond either end of the array.
    void put_vector(const std::string& array, Field place, Field width, const std::string& value) const {
        const Field words = width * size_ / 4;
        if (words <= 1)
            return out_->line(word(array, text(place)), " |= (uint)", value, " << ", shift(text(place)), ";");
        std::string statements = text("{ const ", type_of(width), " v = ", value, ";");
        for (Field i = 0; i < words; ++i) {
            const Field number = (front() + place * size_) / 4 + i;
            if (number >= 0 && number < word_count())
                statements +=
                    text(" ", out_->row_of(array + "_words"), "[", number, "] = v", CodeWriter::component(i), ";");
        }
        out_->line(statements, " }");
    }

    /// Declares and fills the array itself, as `int`.
    void unpack(const std::string& array) const {
        const std::string bits = text("(", word(array, "j"), " >> ", shift("j"), ")");
        const std::string value = type_ == DType::u8    ? text("byte_of(", word(array, "j"), ", ", byte("j"), " % 4)")
                                  : type_ == DType::u16 ? bits + " & 65535"
                                                        : text("(", c_type(type_), ")", bits);
        out_->declare(DType::i32, array, region(), load_->step);
        out_->outer_loops(region(), [&] {
            out_->loop("j", 0, length(), [&] { out_->line(out_->row_of(array), "[j] = ", value, ";"); });
        });
    }

private:
    [[nodiscard]] const Region& region() const { return out_->region(load_->region); }
    [[nodiscard]] Field length() const { return out_->spec().extent(region(), out_->frame().line_axis) * load_->step; }

    /// The bytes of the first word that come before the array.
    [[nodiscard]] Field front() const {
        return static_cast<Field>(
            floor_mod(-Index{out_->lead(region(), out_->frame().line_axis)} * load_->step * size_, 4));
    }

    [[nodiscard]] Field word_count() const { return (front() + length() * size_ + 3) / 4; }

    [[nodiscard]] std::string byte(const std::string& place) const {
        return text("(", CodeWriter::plus(CodeWriter::times("(" + place + ")", size_), front()), ")");
    }

    [[nodiscard]] std::string word(const std::string& array, const std::string& place) const {
        return text(out_->row_of(array + "_words"), "[", byte(place), " / 4]");
    }

    [[nodiscard]] std::string shift(const std::string& place) const { return byte(place) + " % 4 * 8"; }

    SourceWriter* out_;
    const Transfer* load_;
    DType type_;
    Field size_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
