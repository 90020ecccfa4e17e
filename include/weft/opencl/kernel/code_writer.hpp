#pragma once

// Writes indented OpenCL C, and the parts that every generated kernel has. Parameters are named p0, p1 and so on.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/emulated_double.hpp>
#include <weft/opencl/embedded/quick_fma.hpp>
#include <weft/opencl/embedded/short_float.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/runtime/builder.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class CodeWriter {
public:
    explicit CodeWriter(bool unrolls) : unrolls_(unrolls) {}

    [[nodiscard]] std::string take() { return std::move(text_); }

    template <class... Parts>
    void line(const Parts&... parts) {
        text_.append(4 * depth_, ' ');
        text_ += text(parts...);
        text_ += '\n';
    }

    /// Writes `head { ... }`.
    template <class Body>
    void block(const std::string& head, const Body& body) {
        line(head, head.empty() ? "{" : " {");
        ++depth_;
        body();
        --depth_;
        line("}");
    }

    /// A GPU keeps a private array in registers only if every subscript is a constant, so there loops are unrolled.
    /// On a CPU that would only make the build several times slower.
    template <class Body>
    void loop(const std::string& variable, Field begin, Field end, const Body& body) {
        if (unrolls_)
            line("#pragma unroll");
        block(text("for (int ", variable, " = ", begin, "; ", variable, " < ", end, "; ++", variable, ")"), body);
    }

    void enable_double() {
        emulates_double_ = !driver::Context::current().device().has_double;
        line(emulates_double_ ? embedded::emulated_double_cl : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    }

    /// The type in which the kernel computes elements of `type`.
    [[nodiscard]] DType computed(DType type) const {
        return emulates_double_ && type == DType::f64 ? DType::f32 : type;
    }

    /// An element in memory as a value of its computed type.
    [[nodiscard]] std::string loaded(DType type, const std::string& element) const {
        return computed(type) == type ? element : text("narrow_double(", element, ")");
    }

    /// The inverse of `loaded`.
    [[nodiscard]] std::string stored(DType type, const std::string& value) const {
        return computed(type) == type ? value : text("widen_float(", value, ")");
    }

    /// Writes a whole program around the body of its kernel, which may need a `group` of so many work-items.
    template <class Body>
    void program(const Signature& signature, const char* library, const Body& body, Field group = 0) {
        line("#pragma OPENCL FP_CONTRACT OFF");
        if (signature.uses_double())
            enable_double();
        line("#define INDEX ", signature.wide_indices != 0 ? "long" : "int");
        line(library, signature.uses(Op::quick_fma) ? embedded::quick_fma_cl : "",
             signature.uses_type(is_short_float) ? embedded::short_float_cl : "");
        if (group > 0)
            line("__attribute__((reqd_work_group_size(", group, ", 1, 1)))");
        block(text("kernel void ", driver::kernel_name, "(", parameter_list(signature), ")"), body);
    }

    static std::string parameter_list(const Signature& signature) {
        std::string list;
        for (std::size_t i = 0; i < signature.parameters.size(); ++i)
            list += text(i == 0 ? "" : ", ", declaration(signature.parameters[i]), " p", i);
        return list;
    }

    /// Declares the value of each instruction of a trace as v0, v1 and so on, with common subexpressions declared once,
    /// and returns the names of its results. Its scalars are the parameters from `first_scalar` on.
    std::vector<std::string> values(const Trace& trace, Field first_scalar,
                                    const std::function<std::string(std::size_t)>& input) {
        std::vector<std::string> names;
        std::map<std::pair<DType, std::string>, std::string> known;
        for (const Instruction& step : trace.code) {
            if (step.kind == Instruction::Kind::table) {
                names.push_back(text("p", first_scalar + static_cast<Field>(step.value)));
                continue;
            }
            const std::string value = step.kind == Instruction::Kind::input
                                          ? loaded(step.type, input(static_cast<std::size_t>(step.value)))
                                      : step.kind == Instruction::Kind::scalar
                                          ? loaded(step.type, text("p", first_scalar + static_cast<Field>(step.value)))
                                          : operation(trace, step, names);
            std::string& name = known[{step.type, value}];
            if (name.empty()) {
                name = text("v", known.size() - 1);
                line("const ", step.type == DType::boolean ? "bool" : c_type(computed(step.type)), " ", name, " = ",
                     value, ";");
            }
            names.push_back(name);
        }
        std::vector<std::string> results;
        results.reserve(trace.results.size());
        for (const std::uint32_t result : trace.results)
            results.push_back(stored(trace.code[result].type, names[result]));
        return results;
    }

    static std::string plus(const std::string& value, Field amount) {
        return amount == 0 ? value : text(value, amount < 0 ? " - " : " + ", amount < 0 ? -amount : amount);
    }

    static std::string times(const std::string& value, Field factor) {
        return factor == 1 ? value : text(value, " * ", factor);
    }

    static void add_term(std::string& sum, const std::string& position, const Coefficient& stride) {
        if (stride.parameter != none)
            sum += text(sum.empty() ? "" : " + ", position, " * p", stride.parameter);
        else if (stride.constant != 0)
            sum += text(sum.empty() ? "" : " + ", times(position, stride.constant));
    }

    static std::string vector_type(Field type, Field width) {
        const Field count = width * (is_complex(static_cast<DType>(type)) ? 2 : 1);
        return text(c_type(part_dtype(static_cast<DType>(type))), count == 1 ? "" : text(count));
    }

    static std::string component(Field lane) { return {'.', 's', "0123456789abcdef"[lane]}; }

    /// Selects an element of a `vector_type`.
    static std::string component(Field type, Field lane) {
        return is_complex(static_cast<DType>(type)) ? component(2 * lane) + component(2 * lane + 1).back()
                                                    : component(lane);
    }

private:
    static std::string declaration(const Parameter& parameter) {
        const char* type = c_type(static_cast<DType>(parameter.type));
        switch (parameter.kind) {
        case Parameter::read_only_buffer:
            return text("global const ", type, "* restrict");
        case Parameter::buffer:
            return text("global ", type, "*");
        case Parameter::local_memory:
            return text("local ", type, "2*"); // aligned for a state of any type
        case Parameter::scalar:
            return type;
        default:
            return "INDEX";
        }
    }

    [[nodiscard]] std::string operation(const Trace& trace, const Instruction& step,
                                        const std::vector<std::string>& names) const {
        const bool is_emulated = computed(step.type) != step.type;
        if (step.kind == Instruction::Kind::literal)
            return loaded(step.type, c_literal(is_emulated ? DType::u64 : step.type, step.value));
        OperandNames operands;
        for (std::size_t i = 0; i < step.value; ++i)
            operands[i] = names[step.operands[i]];
        if (step.kind == Instruction::Kind::lookup)
            return loaded(step.type, text(operands[0], "[", operands[1], "]"));
        const DType type = trace.code[step.operands[static_cast<std::size_t>(step.value) - 1]].type;
        if (step.kind == Instruction::Kind::reinterpret)
            return loaded(step.type, text("as_", c_type(is_emulated ? DType::u64 : step.type), "(",
                                          stored(type, operands[0]), ")"));
        // The limits to which a double has been clamped may round to floats that are out of range.
        if (step.kind == Instruction::Kind::convert && computed(type) != type && !is_float(step.type))
            return text("convert_", c_type(step.type), "_sat(", operands[0], ")");
        // Only a WideTrace has this, for a value that cannot be the lowest.
        if (step.kind == Instruction::Kind::apply && step.op == Op::abs && step.type != type)
            return text("abs(", operands[0], ")");
        return step.kind == Instruction::Kind::convert ? c_conversion(computed(step.type), computed(type), operands[0])
                                                       : c_operation(step.op, computed(type), operands);
    }

    bool unrolls_;
    bool emulates_double_ = false;
    std::string text_;
    std::size_t depth_ = 0;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
