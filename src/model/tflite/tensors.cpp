#include <model/tflite/parts.hpp>

#include <array>
#include <optional>
#include <span>

namespace weft::detail::model::tflite {
namespace {

namespace tensor_field {
enum : std::uint8_t { shape, type, buffer, name, quantization, is_variable, sparsity, signature, external = 10 };
}
namespace quantization_field {
enum : std::uint8_t { scale = 2, zero_point, details_type, axis = 6 };
}
namespace buffer_field {
enum : std::uint8_t { data, offset, size };
}

struct StoredType {
    int code;
    DType type;
    unsigned packed_bits = 0; ///< of an integer that shares its byte with others
};

// A resource (13) is the number of a variable.
constexpr std::array<StoredType, 17> stored_types{{{0, DType::f32},
                                                   {1, DType::f16},
                                                   {2, DType::i32},
                                                   {3, DType::u8},
                                                   {4, DType::i64},
                                                   {6, DType::boolean},
                                                   {7, DType::i16},
                                                   {9, DType::i8},
                                                   {10, DType::f64},
                                                   {12, DType::u64},
                                                   {13, DType::i32},
                                                   {15, DType::u32},
                                                   {16, DType::u16},
                                                   {17, DType::i8, 4},
                                                   {18, DType::bf16},
                                                   {19, DType::i8, 2},
                                                   {20, DType::u8, 4}}};

Shape read_shape(const FlatTable& tensor, int field, Index least) {
    const std::vector<Index> extents = tensor.numbers<std::int32_t>(field);
    if (extents.size() > max_rank)
        fail<ValueError>("it has ", extents.size(), " axes, and the limit is ", max_rank);
    Index count = 1;
    for (const Index extent : extents) {
        if (extent < least || std::max<Index>(extent, 1) > most_elements / count)
            fail<ValueError>("its shape ", Shape(extents), " has a negative extent or more than 2^32 elements");
        count *= std::max<Index>(extent, 1);
    }
    return extents;
}

StoredQuantization read_quantization(const FlatTable& table) {
    StoredQuantization q{table.numbers<float, float>(quantization_field::scale),
                         table.numbers<std::int64_t>(quantization_field::zero_point),
                         table.number<std::int32_t>(quantization_field::axis)};
    if (q.scales.empty())
        return {};
    if (q.zero_points.size() <= 1)
        q.zero_points.resize(q.scales.size(), q.zero_points.empty() ? 0 : q.zero_points[0]);
    if (q.zero_points.size() != q.scales.size())
        fail<ValueError>("it has ", q.scales.size(), " scales, but ", q.zero_points.size(), " zero points");
    return q;
}

std::string_view buffer_bytes(const FlatTable& buffer) {
    // An offset of 1 is the converter's placeholder for a buffer without data.
    const std::uint64_t offset = buffer.number<std::uint64_t>(buffer_field::offset);
    if (offset > 1)
        return buffer.file().range(offset, buffer.number<std::uint64_t>(buffer_field::size));
    return buffer.bytes(buffer_field::data);
}

/// One byte for each integer. The first lies in the lowest bits.
std::string unpack(FlatFile& file, std::string_view packed, const StoredType& stored) {
    const unsigned bits = stored.packed_bits;
    const unsigned sign = stored.type == DType::i8 ? 1U << (bits - 1) : 0;
    file.charge(packed.size(), 8 / bits);
    std::string bytes(packed.size() * (8 / bits), '\0');
    char* next = bytes.data();
    for (const char byte : packed) {
        for (unsigned at = 0; at < 8; at += bits) {
            const unsigned field = (unsigned{static_cast<unsigned char>(byte)} >> at) & ((1U << bits) - 1);
            *next++ = static_cast<char>((field ^ sign) - sign);
        }
    }
    return bytes;
}

Array decode(const FlatTable& sparsity, std::string_view bytes, const StoredType& stored, const Shape& shape) {
    FlatFile& file = sparsity.file();
    const std::uint64_t count = static_cast<std::uint64_t>(element_count(shape));
    const std::size_t size = size_of(stored.type);
    std::string expanded;
    if (stored.packed_bits != 0)
        bytes = expanded = unpack(file, bytes, stored);
    if (!sparsity && bytes.size() / size < count)
        fail<ValueError>("its buffer holds ", bytes.size() / size, " elements, but its shape is ", shape);
    file.charge(count, size);
    if (sparsity)
        bytes = expanded = densify(sparsity, shape, bytes, size);
    const std::span<const std::byte> elements =
        std::as_bytes(std::span(bytes)).first(static_cast<std::size_t>(count) * size);
    if (stored.type == DType::boolean)
        return cast(constant(DType::u8, shape, elements), DType::boolean);
    return constant(stored.type, shape, elements);
}

/// The zero point of a variable tensor is its starting value only if it is `int8`.
Array starting_state(FlatFile& file, const GraphTensor& tensor, const Shape& shape) {
    const DType type = tensor.type.value_or(DType::f32);
    file.charge(static_cast<std::uint64_t>(element_count(shape)), size_of(type));
    const std::vector<Index>& zero_points = tensor.quantization.zero_points;
    return full(type, shape, type == DType::i8 && !zero_points.empty() ? static_cast<std::int8_t>(zero_points[0]) : 0);
}

} // namespace

GraphTensor TensorReader::read(const FlatTable& tensor) {
    GraphTensor result{tensor.text(tensor_field::name)};
    const Shape shape = read_shape(tensor, tensor_field::shape, -1);
    const Shape signature = read_shape(tensor, tensor_field::signature, -1);
    result.shape = signature.empty() ? shape : signature;
    if (tensor.number<std::uint32_t>(tensor_field::external) != 0)
        fail<ValueError>("its elements are in another file, which is not supported");

    const int code = tensor.number<std::uint8_t>(tensor_field::type);
    const auto* stored =
        std::find_if(stored_types.begin(), stored_types.end(), [&](const StoredType& t) { return t.code == code; });
    const FlatTable quantization = tensor.table(tensor_field::quantization);
    if (stored == stored_types.end() || quantization.number<std::uint8_t>(quantization_field::details_type) != 0)
        return result;
    result.type = stored->type;
    result.stored_bits = static_cast<int>(stored->packed_bits);
    result.quantization = read_quantization(quantization);

    const std::size_t buffer = tensor.number<std::uint32_t>(tensor_field::buffer);
    const std::string_view bytes =
        buffer == 0 && buffers_.empty()
            ? std::string_view()
            : buffer_bytes(buffers_[checked_index("buffer", static_cast<Index>(buffer), buffers_.size())]);
    const FlatTable sparsity = tensor.table(tensor_field::sparsity);
    result.is_state = tensor.number<std::uint8_t>(tensor_field::is_variable) != 0;
    if (bytes.empty() && !sparsity && !result.is_state)
        return result;

    check_shape("a constant or variable", shape);
    result.shape = shape;
    if (sparsity) {
        result.constant = decode(sparsity, bytes, *stored, shape);
    } else if (bytes.empty()) {
        result.constant = starting_state(tensor.file(), result, shape);
    } else {
        Array& shared = decoded_[{buffer, code}];
        if (!shared || shared.size() != element_count(shape))
            shared = decode(sparsity, bytes, *stored, shape);
        result.constant = shared.shape() == shape ? shared : reshape(shared, shape);
    }
    return result;
}

} // namespace weft::detail::model::tflite
