#include <weft/core/config.hpp>

// protozero reports damage only by throwing.
#if defined(WEFT_EXCEPTIONS)

#include <model/onnx/tensors.hpp>

#include <weft/io/file.hpp>

#include <model/array/expr.hpp>
#include <model/errors.hpp>
#include <model/onnx/message.hpp>
#include <model/onnx/types.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <utility>

namespace weft::detail::model {

std::optional<DType> onnx_type(Index number) {
    using enum DType;
    constexpr std::array<std::optional<DType>, 17> types{
        {{}, f32, u8, i8, u16, i16, i32, i64, {}, boolean, f16, f64, u32, u64, {}, {}, bf16}};
    return number >= 0 && number < std::ssize(types) ? types[static_cast<std::size_t>(number)] : std::nullopt;
}

std::string onnx_type_name(Index number) {
    if (const std::optional<DType> type = onnx_type(number))
        return name_of(*type);
    return number == 8                    ? "string"
           : number == 14 || number == 15 ? "complex"
           : number == 21 || number == 22 ? "4-bit integer"
           : number == 25 || number == 26 ? "2-bit integer"
           : number >= 17 && number <= 24 ? "8-bit or 4-bit float"
                                          : text("number ", number);
}

namespace onnx {
namespace {

constexpr std::uint64_t expansion = 16;
constexpr std::uint64_t free_expansion = std::uint64_t{1} << 28U;

std::span<const std::byte> bytes_of(std::string_view bytes) {
    return std::as_bytes(std::span(bytes));
}

bool is_inside(const std::filesystem::path& file, const std::filesystem::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

/// Integers of `bits` bits, the first in the lowest bits of a byte, as bytes.
Array unpacked(std::string_view packed, DType type, int bits, const Shape& shape) {
    const Index count = element_count(shape);
    require(std::ssize(packed) == divide_up(count * bits, 8), "shape ", shape, " does not fit its ", packed.size(),
            " bytes");
    std::vector<std::uint8_t> bytes(static_cast<std::size_t>(count));
    const unsigned width = static_cast<unsigned>(bits);
    const unsigned sign = type == DType::i8 ? 1U << (width - 1) : 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        const unsigned field =
            (static_cast<unsigned char>(packed[i * width / 8]) >> (i * width % 8)) & ((1U << width) - 1);
        bytes[i] = static_cast<std::uint8_t>((field ^ sign) - sign);
    }
    return constant(type, shape, std::as_bytes(std::span(bytes)));
}

} // namespace

struct TensorReader::Stored {
    std::vector<Index> dims;
    Index type = 0;
    std::string_view name;
    std::optional<std::string_view> raw;
    std::vector<float> floats;
    std::vector<double> doubles;
    std::vector<Index> integers;
    bool is_external = false;
    std::map<std::string_view, std::string_view> external;

    explicit Stored(std::string_view message) {
        Fields fields(message, "TensorProto");
        fields.for_each([&](std::uint32_t number) {
            // clang-format off
            switch (number) {
            case 1: return fields.append_integers(dims);
            case 2: type = fields.integer(); return;
            case 4: return fields.append_reals<float>(floats);
            case 5: case 7: case 11: return fields.append_integers(integers);
            case 8: name = fields.bytes(); return;
            case 9: raw = fields.bytes(); return;
            case 10: return fields.append_reals<double>(doubles);
            case 13: return add_external(fields.bytes());
            case 14: is_external = fields.integer() == 1; return;
            default: return;
            }
            // clang-format on
        });
    }

    void add_external(std::string_view message) {
        std::array<std::string_view, 2> entry;
        Fields fields(message, "StringStringEntryProto");
        fields.for_each([&](std::uint32_t number) {
            if (number <= 2)
                entry[number - 1] = fields.bytes();
        });
        external[entry[0]] = entry[1];
    }

    [[nodiscard]] std::uint64_t external_number(std::string_view key, std::uint64_t usual) const {
        if (!external.contains(key))
            return usual;
        const std::string_view digits = external.at(key);
        const std::from_chars_result end = std::from_chars(digits.data(), digits.data() + digits.size(), usual);
        require(end.ec == std::errc() && end.ptr == digits.data() + digits.size(), "the ", key,
                " of its external data is ", quoted(digits));
        return usual;
    }

    [[nodiscard]] std::string_view external_part(std::string_view file, Index natural) const {
        const std::uint64_t offset = external_number("offset", 0);
        const std::uint64_t length = external_number("length", static_cast<std::uint64_t>(natural));
        require(offset <= file.size() && length <= file.size() - offset, "its external data is truncated: it takes ",
                length, " bytes from byte ", offset, " on, but there are ", file.size());
        return file.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(length));
    }
};

TensorReader::TensorReader(const Contents& contents, std::optional<std::filesystem::path> path,
                           std::set<std::string>& unsupported)
    : contents_(&contents), path_(std::move(path)), unsupported_(&unsupported),
      room_(expansion * contents.bytes().size() + free_expansion) {}

void TensorReader::expand(std::uint64_t bytes) {
    require(bytes <= room_, "the file expands to more than the limit of 16 times its size plus 256 MiB");
    room_ -= bytes;
}

GraphTensor TensorReader::dense(std::string_view message) {
    GraphTensor tensor = initializer(message);
    tensor.constant = tensor.constant ? widened(tensor.constant) : Array();
    return tensor;
}

GraphTensor TensorReader::initializer(std::string_view message) {
    const Stored stored(message);
    GraphTensor tensor{std::string(stored.name), onnx_type(stored.type)};
    if (stored.type == 21 || stored.type == 22 || stored.type == 25 || stored.type == 26) {
        tensor.type = stored.type % 2 == 0 ? DType::i8 : DType::u8;
        tensor.stored_bits = stored.type < 25 ? 4 : 2;
    }
    if (!tensor.type) {
        unsupported_->insert(text("tensors of type ", onnx_type_name(stored.type)));
        return tensor;
    }
    try {
        tensor.constant = decode(stored, *tensor.type, tensor.stored_bits);
    } catch (const Error&) {
        rethrow_within(text("tensor ", quoted(stored.name)));
    }
    tensor.shape = tensor.constant.shape();
    return tensor;
}

Array TensorReader::decode(const Stored& stored, DType type, int bits) {
    const Shape shape(stored.dims);
    check_size(shape);
    const auto from_bytes = [&](std::string_view bytes) {
        return bits != 0 ? unpacked(bytes, type, bits, shape) : narrow_constant(type, shape, bytes_of(bytes));
    };
    if (stored.is_external || stored.raw) {
        const Contents& file = stored.is_external ? open_external(stored) : *contents_;
        const Index size =
            divide_up(element_count(shape) * (bits != 0 ? bits : 8 * static_cast<Index>(size_of(type))), 8);
        const std::string_view bytes = stored.is_external ? stored.external_part(file.bytes(), size) : *stored.raw;
        expand(bytes.size());
        const Array result = from_bytes(bytes);
        file.done_with(bytes);
        return result;
    }
    if (type == DType::f32 || type == DType::f64)
        return type == DType::f32 ? constant(stored.floats, shape) : constant(stored.doubles, shape);
    // Narrow types, and the bits of short floats, are stored as one integer each.
    std::string own;
    for (const Index value : stored.integers) {
        const ElementBytes element = element_bytes(static_cast<std::uint64_t>(value), size_of(type));
        own.append(reinterpret_cast<const char*>(element.data()), size_of(type));
    }
    return from_bytes(own);
}

/// The data must lie in the folder of the model, after links are followed. A model that is itself a link, as in the
/// cache of a model hub, also has the folder that it leads to.
const Contents& TensorReader::open_external(const Stored& stored) {
    namespace fs = std::filesystem;
    require(stored.external.contains("location"), "its external data has no location");
    const std::string_view name = stored.external.at("location");
    if (!path_)
        fail<IoError>("its data is in the file ", quoted(name), ", so the model must be loaded by its path");
    const fs::path location = utf8_path(name).lexically_normal();
    const fs::path folder = fs::absolute(*path_).parent_path();
    std::error_code error;
    const bool is_relative = !location.empty() && !location.has_root_path() && *location.begin() != ".." &&
                             name.find('\0') == std::string_view::npos;
    const fs::path real = is_relative ? fs::canonical(folder / location, error) : fs::path();
    require(!error, "its external data ", quoted(name), " cannot be found: ", error.message());
    const auto lies_in = [&](const fs::path& base) { return !base.empty() && is_inside(real, base); };
    require(is_relative &&
                (lies_in(fs::canonical(folder, error)) || lies_in(fs::canonical(*path_, error).parent_path())),
            "its external data ", quoted(name), " lies outside the folder of the model");

    if (!external_files_.contains(real)) {
        const InputFile file("external data", real, EmptyFile::allowed);
        external_files_.try_emplace(real, file);
        room_ += expansion * file.size();
    }
    return external_files_.at(real);
}

GraphTensor TensorReader::sparse(std::string_view message) {
    std::array<GraphTensor, 2> parts; // the values and their indices
    std::vector<Index> dims;
    Fields fields(message, "SparseTensorProto");
    fields.for_each([&](std::uint32_t number) {
        if (number <= 2)
            parts[number - 1] = dense(fields.bytes());
        else if (number == 3)
            fields.append_integers(dims);
    });
    GraphTensor& tensor = parts[0];
    try {
        const Array zeros = full(tensor.constant.type(), dims, 0);
        const Array& indices = parts[1].constant;
        expand(static_cast<std::uint64_t>(zeros.size()) * 16);
        tensor.constant = indices.rank() == 1 ? scatter_nd(reshape(zeros, {-1}), expand_dims(indices, {1}),
                                                           tensor.constant, Update::replace)
                                              : scatter_nd(zeros, indices, tensor.constant, Update::replace);
        tensor.constant = reshape(tensor.constant, zeros.shape());
        tensor.shape = zeros.shape();
    } catch (const Error&) {
        rethrow_within(text("sparse tensor ", quoted(tensor.name)));
    }
    return tensor;
}

} // namespace onnx
} // namespace weft::detail::model

#endif
