// Pack and Unpack: small codes as a stream of bits, with the least significant first.

#include <model/operators/tools.hpp>

#include <bit>
#include <cstdint>
#include <vector>

namespace weft::detail::model {
namespace {

/// A group of codes is stored as one number, whose digits they are.
struct CodeGroups {
    Index radix = 2;
    Index size = 1;
    Index bits = 1;
    Array place_values{};
};

CodeGroups read_code_groups(const Context& op) {
    CodeGroups groups;
    if (op.has_attribute("bits")) {
        const Index bits = op.integer("bits");
        require(bits >= 1 && bits <= 8, "bits must be from 1 to 8, not ", bits);
        require(!op.has_attribute("radix") && !op.has_attribute("group_size"), "bits excludes radix and group_size");
        groups.radix = Index{1} << bits;
    } else {
        groups.radix = op.integer("radix");
        groups.size = bounded_integer(op, "group_size", 1);
        require(groups.radix >= 2 && groups.radix <= 256, "radix must be from 2 to 256, not ", groups.radix);
    }
    std::vector<Index> place_values;
    Index power = 1;
    for (Index digit = 0; digit < groups.size; ++digit) {
        place_values.push_back(power);
        require(!__builtin_mul_overflow(power, groups.radix, &power), groups.radix, " to the power of ", groups.size,
                " does not fit int64");
    }
    groups.bits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(power - 1)));
    groups.place_values = constant(place_values);
    return groups;
}

/// Reads `int64` fields of one width along the last axis as `count` fields of another. Zeros follow the last.
Array regroup_bits(const Array& fields, Index from, Index to, Index count) {
    const Array padded = pad_axis(fields, -1, 0, 1);
    const Array starts = arange(count) * to;
    Array result = full(DType::i64, {}, 0);
    for (Index piece = 0; piece <= (to + from - 2) / from; ++piece) {
        const Array sources = starts / from + piece;
        const Array shifts = sources * from - starts;
        const Array field = take(padded, sources, -1, IndexMode::clip);
        result = result | (field << maximum(shifts, 0) >> maximum(-shifts, 0));
    }
    return result & static_cast<Index>((std::uint64_t{1} << to) - 1);
}

Index storage_bits(DType type) {
    require(type == DType::u8 || type == DType::u32, "the words must be uint8 or uint32, not ", name_of(type));
    return 8 * static_cast<Index>(size_of(type));
}

Arrays onnx_pack(const Context& op) {
    const CodeGroups groups = read_code_groups(op);
    const DType type = type_attribute(op, "output_type", DType::u8);
    const Index axis = op.integer("axis", -1);
    const Index length = op[0].extent(axis);
    const Index count = divide_up(length, groups.size);
    const Index words = divide_up(checked_size({count}) * groups.bits, storage_bits(type));
    if (op[0].size() == 0)
        return full(type, with_extent(op[0], axis, words), 0);
    const Array codes = pad_axis(move_axis(op[0], axis, -1), -1, 0, count * groups.size - length);
    const Array digits = split_axis(cast(codes, DType::i64), -1, count);
    const Array numbers = select(reduce(Reducer::sum, digits * groups.place_values, {-1}), -1, 0);
    return move_axis(cast(regroup_bits(numbers, groups.bits, storage_bits(type), words), type), -1, axis);
}

Arrays onnx_unpack(const Context& op) {
    const CodeGroups groups = read_code_groups(op);
    const Index word = storage_bits(op[0].type());
    const Index axis = op.integer("axis", -1);
    const Index length = checked_size({to_integer(op[1])});
    const Index count = divide_up(length, groups.size);
    require_shape("X", op[0], with_extent(op[0], axis, divide_up(count * groups.bits, word)));
    if (op[0].size() == 0)
        return full(DType::u8, with_extent(op[0], axis, length), 0);
    const Array numbers = regroup_bits(cast(move_axis(op[0], axis, -1), DType::i64), word, groups.bits, count);
    const Array digits = apply(Function::modulo, {expand_dims(numbers, {-1}) / groups.place_values, groups.radix});
    return move_axis(narrow(merge_axes(cast(digits, DType::u8), -2), -1, 0, length), -1, axis);
}

} // namespace

Operators packing_operators() {
    return {{"Pack", onnx_pack}, {"Unpack", onnx_unpack}};
}

} // namespace weft::detail::model
