#pragma once

// The OpenCL C for each primitive. Drivers differ wherever that language leaves a result undefined, so signed
// arithmetic is done as unsigned, and shifts and divisors are guarded.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/kernel/value.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The type of an element in memory. `half` and `bfloat16` travel as their bits, which needs no extension.
inline const char* c_type(DType type) {
    constexpr std::array<const char*, 15> names{"uchar",  "char",   "short",  "int",    "long",
                                                "uchar",  "ushort", "uint",   "ulong",  "ushort",
                                                "ushort", "float",  "double", "float2", "double2"};
    return names[static_cast<std::size_t>(type)];
}

inline std::string c_literal(DType type, std::uint64_t bits) {
    const auto floating = [&](auto value, const char* suffix, const char* bits_suffix) {
        const std::string digits = text(value);
        if (!local::isfinite(value))
            return text("as_", c_type(type), "(", bits, bits_suffix, ")");
        return text(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", suffix);
    };
    if (type == DType::f32)
        return floating(local::bit_cast<float>(static_cast<std::uint32_t>(bits)), "f", "u");
    if (type == DType::f64)
        return floating(local::bit_cast<double>(bits), "", "ul");
    if (is_complex(type)) // only the zero that a value starts as
        return text("(", c_type(type), ")(0)");
    return bits < 128 ? text(bits) : text("(", c_type(type), ")", bits, size_of(type) == 8 ? "ul" : "u");
}

inline bool is_short_float(DType type) {
    return type == DType::f16 || type == DType::bf16;
}

inline std::string c_conversion(DType to, DType from, const std::string& a) {
    if (is_short_float(from))
        return text("from_", name_of(from), "(", a, ")");
    if (is_short_float(to))
        return text("to_", name_of(to), "(", a, ")");
    return text("(", c_type(to), ")", a);
}

using OperandNames = std::array<std::string, 3>;

/// A device's `pow` is slow, and need not be exact even for small whole exponents, so those become products.
inline std::string c_power(const std::string& x, const std::string& y) {
    std::string product;
    std::string factor = x;
    for (int bit = 1; bit <= 8; bit *= 2) {
        product += text(bit == 1 ? "" : " * ", "((int)", y, " & ", bit, " ? ", factor, " : 1)");
        factor = text("(", factor, " * ", factor, ")");
    }
    return text(y, " == 2 ? ", x, " * ", x, " : ", y, " >= 0 && ", y, " <= 8 && ", y, " == floor(", y, ") ? ", product,
                " : ", y, " == -1 ? 1 / ", x, " : ", y, " == 0.5f && ", x, " > 0 ? sqrt(", x, ") : pow(", x, ", ", y,
                ")");
}

/// The primitives that read the same for every type, or for floats.
inline std::string c_plain_operation(Op op, const OperandNames& names) {
    const auto infix = [&](const char* symbol) { return text(names[0], " ", symbol, " ", names[1]); };
    const auto call = [&](const char* function) {
        return text(function, "(", names[0], names[1].empty() ? "" : ", ", names[1], names[2].empty() ? "" : ", ",
                    names[2], ")");
    };
    // clang-format off
    switch (op) {
    case Op::add: return infix("+");
    case Op::subtract: return infix("-");
    case Op::multiply: return infix("*");
    case Op::multiply_halves: return text("(ulong)", call("mul_hi"), " << 32 | ", infix("*"));
    case Op::multiply_high: return text("(uint)", infix("*"), " >> 16");
    case Op::multiply_q31: return text("((long)", infix("*"), " + 0x40000000) >> 31");
    case Op::divide: return infix("/");
    case Op::modulo: return call("fmod");
    case Op::negate: return call("-");
    case Op::abs: return call("fabs");
    case Op::minimum: return call("min");
    case Op::maximum: return call("max");
    case Op::add_sat: return call("add_sat");
    case Op::sub_sat: return call("sub_sat");
    case Op::bit_and: return infix("&");
    case Op::bit_or: return infix("|");
    case Op::bit_xor: return infix("^");
    case Op::bit_not: return call("~");
    case Op::shift_left: case Op::shift_left_all: return infix("<<");
    case Op::shift_right: case Op::shift_right_all: return infix(">>");
    case Op::less: return infix("<");
    case Op::less_equal: return infix("<=");
    case Op::equal: return infix("==");
    case Op::select: return text(names[0], " ? ", names[1], " : ", names[2]);
    case Op::sqrt: return call("sqrt");
    case Op::fma: return call("fma");
    case Op::quick_fma: return call("QUICK_FMA");
    case Op::floor: return call("floor");
    case Op::round_even: return call("rint");
    case Op::pair: case Op::real_part: case Op::imaginary_part: break;
    case Op::exp: return call("exp");
    case Op::exp2: return call("exp2");
    case Op::expm1: return call("expm1");
    case Op::log: return call("log");
    case Op::log2: return call("log2");
    case Op::log10: return call("log10");
    case Op::log1p: return call("log1p");
    case Op::cbrt: return call("cbrt");
    case Op::sin: return call("sin");
    case Op::cos: return call("cos");
    case Op::tan: return call("tan");
    case Op::asin: return call("asin");
    case Op::acos: return call("acos");
    case Op::atan: return call("atan");
    case Op::sinh: return call("sinh");
    case Op::cosh: return call("cosh");
    case Op::tanh: return call("tanh");
    case Op::asinh: return call("asinh");
    case Op::acosh: return call("acosh");
    case Op::atanh: return call("atanh");
    case Op::erf: return call("erf");
    case Op::erfc: return call("erfc");
    case Op::atan2: return call("atan2");
    case Op::hypot: return call("hypot");
    case Op::pow: case Op::pow_all: return c_power(names[0], names[1]);
    }
    // clang-format on
    return {};
}

/// An expression for `op` on variables, the last of which has the given type. Assigning it narrows it to its own type.
inline std::string c_operation(Op op, DType type, const OperandNames& names) {
    if (op == Op::pair)
        return text("(", c_type(type), "2)(", names[0], ", ", names[1], ")");
    if (is_complex(type))
        return text(names[0], op == Op::real_part ? ".x" : ".y");
    if (is_float(type) && (op == Op::minimum || op == Op::maximum))
        return text(names[1], op == Op::minimum ? " < " : " > ", names[0], " ? ", names[1], " : ", names[0]);
    if (is_float(type))
        return c_plain_operation(op, names);
    const std::string& a = names[0];
    const std::string& b = names[1];
    const char* wrapping = size_of(type) == 8 ? "(ulong)" : "(uint)";
    std::string negated = text("0 - ", wrapping, a);
    const std::size_t width = 8 * size_of(type);
    const std::string in_range = text(wrapping, b, " < ", width, " ? ");
    const bool is_signed = is_signed_integer(type);
    switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
        return c_plain_operation(op, {wrapping + a, wrapping + b, {}});
    case Op::multiply_halves:
        return c_plain_operation(op, {"(uint)" + a, "(uint)" + b, {}});
    case Op::negate:
        return negated;
    case Op::abs:
        // Drivers take `abs` and `abs_diff` of the lowest value for undefined, and Oclgrind cannot run what a choice
        // compiles to.
        return text("max(", a, ", (", c_type(type), ")(", negated, "))");
    case Op::divide:
        return text(b, " == 0 ? 0 : ", is_signed ? text(b, " == -1 ? ", negated, " : ") : "", wrapping, "(", a, " / ",
                    b, ")");
    case Op::modulo:
        return text(b, " == 0", is_signed ? text(" || ", b, " == -1") : "", " ? 0 : ", a, " % ", b);
    case Op::bit_not:
        return text(type == DType::boolean ? "!" : "~", a);
    case Op::shift_left:
    case Op::shift_left_all:
        return text(in_range, wrapping, a, " << ", b, " : 0");
    case Op::shift_right:
    case Op::shift_right_all:
        return text(in_range, a, " >> ", b, " : ", is_signed ? text(a, " >> ", width - 1) : "0");
    default:
        return c_plain_operation(op, names);
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
