#pragma once

// The start of a .npy file: a signature, a version, a length, and then a Python dictionary such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>

#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr std::string_view npy_signature = "\x93NUMPY";
inline constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader {
    Shape shape;
    DType type = DType::boolean;
    bool fortran_order = false;
    /// Whether the bytes of an element are in the opposite order to this machine's.
    bool swapped = false;
    /// Whether each element is a real and an imaginary part, both of `type`.
    bool is_complex = false;
    /// Whether the file holds `long double`, for which `type` is `double`.
    bool is_extended = false;

    /// The bytes of a number in the file. A complex element is two numbers.
    [[nodiscard]] std::size_t number_size() const { return is_extended ? sizeof(long double) : size_of(type); }
    [[nodiscard]] std::size_t element_size() const { return number_size() * (is_complex ? 2 : 1); }
};

/// NumPy's code for a type, such as "f4".
inline std::string npy_code(DType type) {
    const char* integer = is_signed_integer(type) ? "i" : "u";
    const char* number = is_float(type) ? "f" : is_complex(type) ? "c" : integer;
    return text(type == DType::boolean ? "b" : number, size_of(type));
}

/// NumPy's name for a type, such as "float32".
inline std::string numpy_name(DType type) {
    return is_float(part_dtype(type)) ? text(is_complex(type) ? "complex" : "float", 8 * size_of(type)) : name_of(type);
}

inline std::string numpy_name(const NpyHeader& header) {
    if (header.is_complex || header.is_extended)
        return text(header.is_complex ? "complex" : "float", 8 * header.element_size());
    return numpy_name(header.type);
}

/// Reads the part of Python's syntax that NumPy and other writers use.
class NpyParser {
public:
    NpyParser(const File& file, std::string_view dictionary) : file_(&file), rest_(dictionary) {}

    NpyHeader parse() {
        unsigned seen = 0;
        list("{", "}", [&] {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr") {
                seen |= 1U;
                parse_type();
            } else if (key == "fortran_order") {
                seen |= 2U;
                header_.fortran_order = accept("True");
                if (!header_.fortran_order)
                    expect("False");
            } else if (key == "shape") {
                seen |= 4U;
                parse_shape();
            } else {
                malformed("'descr', 'fortran_order' or 'shape'");
            }
        });
        if (seen != 7U)
            malformed("each of 'descr', 'fortran_order' and 'shape'");
        skip_space();
        if (!rest_.empty())
            malformed("nothing after the dictionary");
        return header_;
    }

private:
    [[noreturn]] void malformed(std::string_view expected) const {
        file_->fail("the header is malformed: expected ", expected);
    }

    void skip_space() {
        while (!rest_.empty() && std::string_view(" \t\r\n").find(rest_.front()) != std::string_view::npos)
            rest_.remove_prefix(1);
    }

    bool accept(std::string_view token) {
        skip_space();
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token) {
        if (!accept(token))
            malformed(token);
    }

    /// Items between brackets, separated by commas. A comma may follow the last.
    template <class Item>
    void list(std::string_view open, std::string_view close, const Item& item) {
        expect(open);
        while (!accept(close)) {
            item();
            if (!accept(",")) {
                expect(close);
                return;
            }
        }
    }

    std::string_view quoted() {
        const char quote = accept("\"") ? '"' : '\'';
        if (quote == '\'')
            expect("'");
        const std::string_view content = rest_.substr(0, rest_.find(quote));
        if (content.size() == rest_.size())
            malformed("a closing quote");
        rest_.remove_prefix(content.size() + 1);
        return content;
    }

    void parse_shape() {
        header_.shape = {};
        // No more than `check_shape` allows, nor than a file can hold of the widest type, so no product overflows.
        Index bytes = 2 * sizeof(long double);
        list("(", ")", [&] {
            skip_space();
            Index extent = 0;
            const std::from_chars_result end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
            if (end.ec == std::errc::invalid_argument || extent < 0)
                malformed("a whole number in the shape");
            if (end.ec != std::errc() || (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)))
                file_->fail("its shape has too many elements");
            if (header_.shape.size() == max_rank)
                file_->fail("its shape has more than ", max_rank, " axes");
            header_.shape.push_back(extent);
            rest_.remove_prefix(static_cast<std::size_t>(end.ptr - rest_.data()));
            accept("L"); // Python 2's long integers
        });
    }

    void parse_type() {
        if (accept("["))
            file_->fail("it holds structured records; save each field as an array of its own");
        std::string_view code = quoted();
        header_.swapped = code.starts_with(native_order == '<' ? '>' : '<');
        if (code.find_first_of("<>|=") == 0)
            code.remove_prefix(1);
        header_.is_complex = code.starts_with('c');
        header_.is_extended = false;
        using enum DType;
        for (const DType type : {DType::boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64}) {
            header_.type = type;
            if (code == npy_code(type) || (type >= f32 && code == text("c", 2 * size_of(type))))
                return;
        }
        // The file does not say which kind of `long double` it holds. NumPy too takes it for this machine's.
        header_.is_extended = true;
        if (code == text(header_.is_complex ? "c" : "f", header_.element_size()))
            return;
        file_->fail("it holds ", describe(code), ", for which there is no element type");
    }

    static const char* describe(std::string_view code) {
        switch (code.empty() ? ' ' : code.front()) {
        case 'O':
            return "pickled Python objects";
        case 'S':
        case 'U':
            return "strings";
        case 'M':
        case 'm':
            return "dates or durations";
        case 'V':
            return "raw bytes";
        case 'c':
        case 'f':
            return "extended-precision floats of another kind of machine";
        default:
            return "an unknown dtype";
        }
    }

    const File* file_;
    std::string_view rest_;
    NpyHeader header_;
};

/// Leaves the file at the first element, and certain to hold them all.
inline NpyHeader read_npy_header(ByteStream& file, const LoadArrayOptions& options) {
    std::string signature;
    file.append_to(signature, npy_signature.size());
    if (signature.starts_with("PK"))
        file.fail("it is a zip archive, such as .npz, and not a .npy file; open it with wf::NpzFile");
    if (!npy_signature.starts_with(signature)) {
        file.append_to(signature, 64);
        refuse_format(file, signature, "a .npy file");
    }

    std::array<std::uint8_t, 2> version{};
    file.read(version.data(), version.size());
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        file.fail("it has format version ", version[0], ".", version[1], ", and only 1.0, 2.0 and 3.0 are known");

    std::array<std::uint8_t, 4> digits{};
    file.read(digits.data(), version[0] == 1 ? 2 : 4);
    std::uint64_t length = 0;
    for (std::size_t place = 0; place < digits.size(); ++place)
        length |= std::uint64_t{digits[place]} << (8 * place);
    file.require(length, "the header");
    check_header_size(file, "header", length, options);

    std::string dictionary;
    file.append_to(dictionary, length);
    const NpyHeader header = NpyParser(file, dictionary).parse();
    file.require(static_cast<std::uint64_t>(element_count(header.shape)) * header.element_size(), "the elements");
    return header;
}

/// Version 1.0, which has room for any shape of eight axes, padded so that the elements start at a multiple of 64.
inline std::string format_npy_header(DType type, const Shape& shape) {
    constexpr std::size_t prefix = npy_signature.size() + 4;
    std::string dictionary = text("{'descr': '", std::string(1, size_of(type) == 1 ? '|' : native_order),
                                  npy_code(type), "', 'fortran_order': False, 'shape': ", shape, ", }");
    dictionary.append(63 - (prefix + dictionary.size()) % 64, ' ') += '\n';
    std::string header(npy_signature);
    header += {1, 0, static_cast<char>(dictionary.size() % 256), static_cast<char>(dictionary.size() / 256)};
    return header + dictionary;
}

} // namespace WEFT_ABI
} // namespace weft::detail
