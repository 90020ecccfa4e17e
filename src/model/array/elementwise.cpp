// Finds the compiled function for the types of some operands, and the casts around it.

#include <model/array/expr.hpp>

#include <numbers>
#include <optional>
#include <utility>

namespace weft::detail::model {
namespace {

/// The operand whose type chooses among the loops of a function.
std::size_t deciding_operand(Function function) {
    return function == Function::where ? 1 : 0;
}

const Signature* find_signature(Function function, DType operand, std::optional<DType> result = {}) {
    for (const Signature& signature : signatures()) {
        if (signature.function == function && signature.operands[deciding_operand(function)] == operand &&
            result.value_or(signature.result) == signature.result)
            return &signature;
    }
    return nullptr;
}

/// The next type on the way of a cast that has no loop of its own.
DType waypoint(DType from, DType to) {
    if (is_short_float(from) || is_short_float(to))
        return from == DType::f32 || find_signature(Function::cast, from, DType::f32) != nullptr
                   ? DType::f32
                   : waypoint(from, DType::f32);
    if (from == DType::f32 && (to == DType::u32 || to == DType::u64))
        return to == DType::u32 ? DType::i64 : DType::f64;
    return size_of(from) < 4 || from == DType::f32 || from == DType::i64 ? DType::i32 : DType::i64;
}

[[noreturn]] void refuse_type(Function function, DType type) {
    for (const Signature& signature : signatures()) {
        if (signature.function == function)
            fail<ValueError>(signature.name, " does not take elements of type ", name_of(type));
    }
    fail<ValueError>("a function is not compiled");
}

ExprPtr call_with(const Signature& signature, std::initializer_list<Operand> operands) {
    if (operands.size() != signature.count)
        fail<ValueError>(signature.name, " takes ", signature.count, " operands, not ", operands.size());
    std::vector<ExprPtr> converted;
    for (const Operand& operand : operands) {
        const DType type = signature.operands[converted.size()];
        converted.push_back(operand.is_number ? full(type, {}, operand).expr() : convert(operand.array.expr(), type));
    }
    return make_call(signature, std::move(converted));
}

/// The signed loops cannot stand in for these.
std::optional<Array> apply_to_uint64(Function function, const Operand* operands) {
    switch (function) {
    case Function::remainder:
        return apply(Function::modulo, {operands[0], operands[1]});
    case Function::floor_divide:
        return operands[0] / operands[1];
    case Function::abs:
        return operands[0].array;
    case Function::sign:
        return minimum(operands[0], 1);
    case Function::clip:
        return minimum(maximum(operands[0], operands[1]), operands[2]);
    default:
        return std::nullopt;
    }
}

/// These have loops only for `float`.
std::optional<Array> apply_to_double(Function function, const Operand* operands) {
    const Array& x = operands[0].array;
    switch (function) {
    case Function::tan:
        return apply(Function::sin, {x}) / apply(Function::cos, {x});
    case Function::softplus:
        return maximum(x, 0) + apply(Function::log1p, {apply(Function::exp, {-apply(Function::abs, {x})})});
    case Function::gelu:
        return 0.5 * x * (1 + apply(Function::erf, {x / std::numbers::sqrt2}));
    case Function::gelu_tanh:
        return x * apply(Function::sigmoid,
                         {(x + 0.044715 * x * x * x) * (2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi)});
    case Function::hard_swish:
        return x * clip(x / 6 + 0.5, 0, 1);
    case Function::swish:
        return x * apply(Function::sigmoid, {x * operands[1]});
    case Function::elu:
        return where(x < 0, apply(Function::expm1, {x}) * operands[1], x);
    case Function::hard_sigmoid:
        return clip(x * operands[1] + operands[2], 0, 1);
    default:
        return std::nullopt;
    }
}

} // namespace

ExprPtr convert(const ExprPtr& expr, DType type) {
    if (expr->type == type)
        return expr;
    if (narrow_source(*expr) != nullptr && expr->operands[0]->type == type)
        return expr->operands[0];
    if (const Signature* direct = find_signature(Function::cast, expr->type, type))
        return make_call(*direct, {expr});
    return convert(convert(expr, waypoint(expr->type, type)), type);
}

Array apply(Function function, std::initializer_list<Operand> operands) {
    std::optional<DType> shared;
    for (const Operand& operand : std::span(operands).subspan(deciding_operand(function))) {
        if (operand.is_number)
            continue;
        static_cast<void>(operand.array.expr());
        if (shared && *shared != operand.array.type())
            fail<ValueError>("the operands must have one type, but they are ", name_of(*shared), " and ",
                             name_of(operand.array.type()));
        shared = operand.array.type();
    }
    if (!shared)
        fail<ValueError>("an operand must be a tensor");
    const DType type = *shared;
    if (const std::optional<Array> result = type == DType::u64   ? apply_to_uint64(function, operands.begin())
                                            : type == DType::f64 ? apply_to_double(function, operands.begin())
                                                                 : std::nullopt)
        return *result;
    const Signature* signature = find_signature(function, held_type(type));
    if (signature == nullptr && !is_float(type) && size_of(type) < 4)
        signature = find_signature(function, DType::i32);
    if (signature == nullptr && !is_float(type))
        signature = find_signature(function, DType::i64);
    if (signature == nullptr)
        refuse_type(function, type);
    const DType result =
        signature->result == signature->operands[deciding_operand(function)] ? type : signature->result;
    return {convert(call_with(*signature, operands), held_type(result)), result};
}

Array apply(Function function, DType result, std::initializer_list<Operand> operands) {
    const DType first = held_type(operands.begin()->array.expr()->type);
    const Signature* signature = find_signature(function, first, held_type(result));
    if (signature == nullptr)
        refuse_type(function, find_signature(function, first) == nullptr ? first : result);
    return {call_with(*signature, operands), result};
}

Array cast(const Array& x, DType type) {
    if (x.type() == type && !x.is_sequence())
        return x;
    return {convert(convert(x.expr(), type), held_type(type)), type};
}

Array operator+(const Operand& a, const Operand& b) {
    return apply(Function::add, {a, b});
}

Array operator-(const Operand& a, const Operand& b) {
    return apply(Function::subtract, {a, b});
}

Array operator*(const Operand& a, const Operand& b) {
    return apply(Function::multiply, {a, b});
}

Array operator/(const Operand& a, const Operand& b) {
    return apply(Function::divide, {a, b});
}

Array operator-(const Array& x) {
    return apply(Function::negate, {x});
}

Array operator<(const Operand& a, const Operand& b) {
    return apply(Function::less, {a, b});
}

Array operator<=(const Operand& a, const Operand& b) {
    return apply(Function::less_equal, {a, b});
}

Array operator>(const Operand& a, const Operand& b) {
    return b < a;
}

Array operator>=(const Operand& a, const Operand& b) {
    return b <= a;
}

Array operator&(const Operand& a, const Operand& b) {
    return apply(Function::bit_and, {a, b});
}

Array operator|(const Operand& a, const Operand& b) {
    return apply(Function::bit_or, {a, b});
}

Array operator^(const Operand& a, const Operand& b) {
    return apply(Function::bit_xor, {a, b});
}

Array operator~(const Array& x) {
    return apply(Function::bit_not, {x});
}

Array operator<<(const Operand& a, const Operand& b) {
    return apply(Function::shift_left, {a, b});
}

Array operator>>(const Operand& a, const Operand& b) {
    return apply(Function::shift_right, {a, b});
}

Array equal(const Operand& a, const Operand& b) {
    return apply(Function::equal, {a, b});
}

Array minimum(const Operand& a, const Operand& b) {
    return apply(Function::minimum, {a, b});
}

Array maximum(const Operand& a, const Operand& b) {
    return apply(Function::maximum, {a, b});
}

Array clip(const Array& x, const Operand& low, const Operand& high) {
    return apply(Function::clip, {x, low, high});
}

Array where(const Array& condition, const Operand& a, const Operand& b) {
    return apply(Function::where, {condition, a, b});
}

} // namespace weft::detail::model
