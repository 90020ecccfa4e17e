#pragma once

// FlatBuffers tables whose fields are verified as they are read, so no code is generated from the schema. A field is
// named by its position in the schema's table.

#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

namespace weft::detail::model::tflite {

static_assert(std::endian::native == std::endian::little, "weft: TFLite models need a little-endian processor");

/// The bytes of a model, and an account of the memory that reading it takes. Any number of tables may point to one
/// vector, and a sparse or variable tensor may have any shape, so a small file could otherwise ask for any amount.
class FlatFile {
public:
    explicit FlatFile(std::string_view bytes)
        : bytes_(bytes), verifier_(start(), std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), 1,
                                   std::numeric_limits<flatbuffers::uoffset_t>::max()),
          allowance_(least_allowance + allowance_per_byte * std::uint64_t{bytes.size()}) {}

    [[nodiscard]] const std::uint8_t* start() const { return reinterpret_cast<const std::uint8_t*>(bytes_.data()); }
    [[nodiscard]] flatbuffers::Verifier& verifier() { return verifier_; }

    /// Bytes that may lie after the FlatBuffer, as those of a large model do.
    [[nodiscard]] std::string_view range(std::uint64_t offset, std::uint64_t size) const {
        if (offset > bytes_.size() || size > bytes_.size() - offset)
            fail<ValueError>(size, " bytes at offset ", offset, " do not lie in the file's ", bytes_.size());
        return bytes_.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(size));
    }

    /// Comes before `count` objects of `size` bytes are made.
    void charge(std::uint64_t count, std::uint64_t size) {
        if (count > allowance_ / size)
            fail<ValueError>("the model expands to more than ", least_allowance >> 20U, " MiB plus ",
                             allowance_per_byte, " times the size of its file");
        allowance_ -= count * size;
    }

private:
    static constexpr std::uint64_t least_allowance = std::uint64_t{64} << 20U;
    static constexpr std::uint64_t allowance_per_byte = 64;

    std::string_view bytes_;
    flatbuffers::Verifier verifier_;
    std::uint64_t allowance_;
};

/// A table that is absent has only absent fields.
class FlatTable {
public:
    static FlatTable root(FlatFile& file) {
        const std::size_t offset = file.verifier().VerifyOffset(std::size_t{0});
        check(offset != 0, "the root table");
        return {file, reinterpret_cast<const flatbuffers::Table*>(file.start() + offset)};
    }

    explicit operator bool() const { return table_ != nullptr; }
    [[nodiscard]] FlatFile& file() const { return *file_; }

    template <class T>
    [[nodiscard]] T number(int field, T usual = 0) const {
        if (table_ == nullptr)
            return usual;
        check(table_->VerifyField<T>(file_->verifier(), slot(field), sizeof(T)), "a number");
        return table_->GetField<T>(slot(field), usual);
    }

    [[nodiscard]] FlatTable table(int field) const { return {*file_, pointer<flatbuffers::Table>(field)}; }

    [[nodiscard]] std::vector<FlatTable> tables(int field) const {
        // About what a tensor or an operation of the graph takes.
        constexpr std::uint64_t cost = 256;
        std::vector<FlatTable> all;
        if (const auto* list = vector<flatbuffers::Offset<flatbuffers::Table>>(field)) {
            file_->charge(list->size(), cost);
            for (flatbuffers::uoffset_t i = 0; i < list->size(); ++i)
                all.push_back({*file_, list->Get(i)});
        }
        return all;
    }

    /// A string or a vector of bytes, which is not copied.
    [[nodiscard]] std::string_view bytes(int field) const {
        const flatbuffers::Vector<std::uint8_t>* list = vector<std::uint8_t>(field);
        if (list == nullptr)
            return {};
        return {reinterpret_cast<const char*>(list->Data()), list->size()};
    }

    [[nodiscard]] std::string text(int field) const {
        const std::string_view found = bytes(field);
        file_->charge(found.size(), 1);
        return std::string(found);
    }

    /// A vector of `Stored`, which need not be aligned.
    template <class Stored, class T = Index>
    [[nodiscard]] std::vector<T> numbers(int field) const {
        const flatbuffers::Vector<Stored>* list = vector<Stored>(field);
        const std::size_t count = list == nullptr ? 0 : list->size();
        file_->charge(count, sizeof(T));
        std::vector<T> all(count);
        for (std::size_t i = 0; i < count; ++i) {
            Stored stored{};
            std::memcpy(&stored, list->Data() + i * sizeof(Stored), sizeof(Stored));
            all[i] = stored;
        }
        return all;
    }

private:
    FlatTable(FlatFile& file, const flatbuffers::Table* table) : file_(&file), table_(table) {
        check(table == nullptr || (table->VerifyTableStart(file.verifier()) && file.verifier().EndTable()), "a table");
    }

    static void check(bool holds, const char* what) {
        if (!holds)
            fail<ValueError>(what, " is misaligned or lies outside the file, which is truncated or damaged");
    }

    static flatbuffers::voffset_t slot(int field) { return static_cast<flatbuffers::voffset_t>(4 + 2 * field); }

    template <class T>
    [[nodiscard]] const T* pointer(int field) const {
        if (table_ == nullptr)
            return nullptr;
        check(table_->VerifyOffset(file_->verifier(), slot(field)), "an offset");
        return table_->GetPointer<const T*>(slot(field));
    }

    template <class T>
    [[nodiscard]] const flatbuffers::Vector<T>* vector(int field) const {
        const flatbuffers::Vector<T>* list = pointer<flatbuffers::Vector<T>>(field);
        check(file_->verifier().VerifyVector(list), "a vector");
        return list;
    }

    FlatFile* file_;
    const flatbuffers::Table* table_;
};

/// An index from the file, as one into a list of `count` things.
inline std::size_t checked_index(const char* what, Index index, std::size_t count) {
    if (index < 0 || static_cast<std::uint64_t>(index) >= count)
        fail<ValueError>(what, " ", index, " is named, but there are ", count);
    return static_cast<std::size_t>(index);
}

} // namespace weft::detail::model::tflite
