#pragma once

// Rewrites the integers of 8 and 16 bits in a trace as `int`. A GPU's registers have 32 bits, and its compiler spends
// an instruction on narrowing after most operations. Here a value need only be right modulo its type's size, and is
// narrowed when an operation depends on its upper bits and its range says that it may have wrapped.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline bool is_narrow_integer(DType type) {
    return type != DType::boolean && !is_float(type) && size_of(type) < 4;
}

/// The least and the greatest that an integer can be.
struct Bounds {
    Index least = 0;
    Index most = 0;

    /// The bounds of a type of up to 32 bits.
    static Bounds of(DType type) {
        const Index count = Index{1} << (8 * local::min<std::size_t>(size_of(type), 4));
        return is_signed_integer(type) ? Bounds{-count / 2, count / 2 - 1} : Bounds{0, count - 1};
    }

    [[nodiscard]] bool fit(DType type) const { return least >= of(type).least && most <= of(type).most; }
    [[nodiscard]] Bounds with(const Bounds& other) const {
        return {local::min(least, other.least), local::max(most, other.most)};
    }
};

/// The widened trace has the same inputs and scalars as the original, and its results have the same values.
class WideTrace : public Trace {
public:
    WideTrace(const Trace& original, const std::function<Bounds(std::size_t)>& bounds_of_input) {
        for (const Instruction& step : original.code) {
            Value value = step.kind == Kind::input     ? input(step, bounds_of_input(step.value))
                          : step.kind == Kind::literal ? literal(step)
                          : step.kind == Kind::convert ? convert(step)
                          : step.kind == Kind::apply   ? apply(step)
                                                       : unchanged(step);
            value.type = step.type;
            values_.push_back(value);
        }
        for (const std::uint32_t result : original.results) {
            const Value value = exact(values_[result]);
            results.push_back(value.instruction);
            result_bounds_.push_back(value.bounds);
        }
    }

    [[nodiscard]] Bounds result_bounds(std::size_t number) const { return result_bounds_[number]; }

private:
    using Kind = Instruction::Kind;

    /// What stands for an instruction of the original.
    struct Value {
        std::uint32_t instruction = 0;
        Bounds bounds{};
        DType type = DType::i32; ///< of the original
    };

    std::uint32_t cast(DType type, std::uint32_t from) { return add({Kind::convert, type, {}, {from}, 1}); }

    Value constant(Index number) {
        return {add({Kind::literal, DType::i32, {}, {}, static_cast<std::uint32_t>(number)}), {number, number}};
    }

    /// The same, with the upper bits that its type gives it.
    Value exact(const Value& value) {
        if (!is_narrow_integer(value.type) || value.bounds.fit(value.type))
            return value;
        const Bounds bounds = Bounds::of(value.type);
        return {is_signed_integer(value.type) ? cast(DType::i32, cast(value.type, value.instruction))
                                              : add({Kind::apply,
                                                     DType::i32,
                                                     Op::bit_and,
                                                     {value.instruction, constant(bounds.most).instruction},
                                                     2}),
                bounds, value.type};
    }

    /// The instruction in its own types, between conversions.
    Value unchanged(Instruction step) {
        const bool has_operands = step.kind >= Kind::apply;
        for (std::size_t i = 0; has_operands && i < step.value; ++i) {
            const Value& operand = values_[step.operands[i]];
            step.operands[i] =
                is_narrow_integer(operand.type) ? cast(operand.type, operand.instruction) : operand.instruction;
        }
        const std::uint32_t result = add(step);
        return {is_narrow_integer(step.type) ? cast(DType::i32, result) : result, Bounds::of(step.type)};
    }

    Value input(Instruction step, const Bounds& bounds) {
        step.type = is_narrow_integer(step.type) ? DType::i32 : step.type;
        return {add(step), bounds};
    }

    Value literal(const Instruction& step) {
        if (!is_narrow_integer(step.type))
            return unchanged(step);
        const Bounds all = Bounds::of(step.type);
        const Index bits = static_cast<Index>(step.value);
        return constant(bits > all.most ? bits + 2 * all.least : bits);
    }

    Value convert(const Instruction& step) {
        const Value from = values_[step.operands[0]];
        if (!is_narrow_integer(from.type))
            return unchanged(step);
        if (is_narrow_integer(step.type))
            return size_of(step.type) > size_of(from.type) ? exact(from) : from;
        return {cast(step.type, exact(from).instruction)};
    }

    Value apply(Instruction step) {
        // An instruction never has more operands, but GCC cannot tell, and warns at -O3.
        const std::size_t count = local::min<std::size_t>(step.value, step.operands.size());
        const DType type = values_[step.operands[count - 1]].type;
        if (!is_narrow_integer(type))
            return unchanged(step);
        const bool ignores_upper_bits = step.op == Op::add || step.op == Op::subtract || step.op == Op::multiply ||
                                        step.op == Op::negate || step.op == Op::select;
        std::array<Value, 3> operands{};
        for (std::size_t i = 0; i < count; ++i)
            operands[i] = ignores_upper_bits ? values_[step.operands[i]] : exact(values_[step.operands[i]]);
        const Bounds a = operands[0].bounds;
        const Bounds b = operands[1].bounds;
        Bounds bounds = Bounds::of(type);
        // clang-format off
        switch (step.op) {
        case Op::add: bounds = {a.least + b.least, a.most + b.most}; break;
        case Op::subtract: bounds = {a.least - b.most, a.most - b.least}; break;
        case Op::multiply: bounds = times(a, b.least).with(times(a, b.most)); break;
        case Op::negate: bounds = times(a, -1); break;
        case Op::abs: return {cast(DType::i32, add({Kind::apply, DType::u32, Op::abs, {operands[0].instruction}, 1})),
                              {0, local::max(-a.least, a.most)}};
        case Op::minimum: case Op::maximum: bounds = a.with(b); break;
        case Op::select: bounds = b.with(operands[2].bounds); break;
        case Op::shift_right: case Op::shift_right_all:
            if (b.least == b.most && b.least >= 0 && b.least < 16)
                bounds = {a.least >> b.least, a.most >> b.least};
            break;
        case Op::bit_and: case Op::bit_or: case Op::bit_xor: case Op::less: case Op::less_equal: case Op::equal: break;
        default: return unchanged(step);
        }
        // clang-format on
        for (std::size_t i = 0; i < count; ++i)
            step.operands[i] = operands[i].instruction;
        step.type = step.type == DType::boolean ? step.type : DType::i32;
        return {add(step), bounds.fit(DType::i32) ? bounds : Bounds::of(DType::i32)};
    }

    static Bounds times(const Bounds& a, Index factor) {
        return {local::min(a.least * factor, a.most * factor), local::max(a.least * factor, a.most * factor)};
    }

    std::vector<Value> values_;
    std::vector<Bounds> result_bounds_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
