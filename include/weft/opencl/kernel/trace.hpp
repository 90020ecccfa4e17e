#pragma once

// The OpenCL backend's values. Running a formula on symbols records it as a short list of instructions, from which
// everything else here works without templates.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/node.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// It has no padding, so its bytes can be part of a kernel's key.
struct Instruction {
    enum class Kind : std::uint16_t { input, literal, scalar, table, apply, convert, reinterpret, lookup };

    Kind kind;
    DType type;
    Op op = Op::add;
    std::array<std::uint32_t, 3> operands{}; ///< earlier instructions
    std::uint64_t value = 0;                 ///< which input or scalar, the bits of a literal, or the count of operands
};

/// A run-time scalar, which becomes a kernel argument.
struct TracedScalar {
    DType type;
    std::uint64_t bits;
    int slot;
    std::uint32_t instruction;
    bool is_table = false; ///< then the bits are a buffer, of elements of the type
};

struct Trace : Program {
    std::vector<Instruction> code;
    std::vector<std::uint32_t> results;
    std::vector<TracedScalar> scalars;
    bool requires_double = false; ///< otherwise a device without doubles may compute them as floats

    [[gnu::noinline]] std::uint32_t add(const Instruction& instruction) {
        code.push_back(instruction);
        return static_cast<std::uint32_t>(code.size() - 1);
    }

    [[gnu::noinline]] std::uint32_t add_scalar(DType type, std::uint64_t bits, int slot, bool is_table = false) {
        for (const TracedScalar& known : scalars) {
            if (slot >= 0 && known.slot == slot && known.type == type)
                return known.instruction;
        }
        const Instruction leaf{is_table ? Instruction::Kind::table : Instruction::Kind::scalar,
                               is_table ? DType::u64 : type,
                               {},
                               {},
                               scalars.size()};
        scalars.push_back({type, bits, slot, add(leaf), is_table});
        return scalars.back().instruction;
    }
};

/// The trace that this thread is recording. Lambdas capture nothing, so it cannot be handed to them.
inline constinit thread_local Trace* recording = nullptr;

struct SymbolDomain;

template <class T>
struct Symbol : ValueBase<Symbol<T>, T, SymbolDomain> {
    using Symbol::ValueBase::operator=;

    std::uint32_t instruction = recording->add({Instruction::Kind::literal, dtype_of<T>});
};

struct SymbolDomain {
    static void require_double() { recording->requires_double = true; }

    template <class T>
    static Symbol<T> literal(T value) {
        return record<T>(Instruction::Kind::literal, {}, {}, local::bit_cast<unsigned_t<sizeof(T)>>(value));
    }

    template <class T>
    static Symbol<T> argument(T value, int slot) {
        return {{}, recording->add_scalar(dtype_of<T>, local::bit_cast<unsigned_t<sizeof(T)>>(value), slot)};
    }

    template <Op op, class... Ts>
    static Symbol<result_t<op, last_t<Ts...>>> apply(const Symbol<Ts>&... symbols) {
        return record<result_t<op, last_t<Ts...>>>(Instruction::Kind::apply, op, {symbols.instruction...},
                                                   sizeof...(Ts));
    }

    template <class To, class From>
    static Symbol<To> convert(const Symbol<From>& symbol) {
        return record<To>(Instruction::Kind::convert, {}, {symbol.instruction}, 1);
    }

    template <class To, class From>
    static Symbol<To> reinterpret(const Symbol<From>& symbol) {
        return record<To>(Instruction::Kind::reinterpret, {}, {symbol.instruction}, 1);
    }

    template <class T>
    static Symbol<std::complex<T>> pair(const Symbol<T>& real, const Symbol<T>& imaginary) {
        return record<std::complex<T>>(Instruction::Kind::apply, Op::pair, {real.instruction, imaginary.instruction},
                                       2);
    }

    /// A pair that is only taken apart again is never used.
    template <int Which, class T>
    static Symbol<T> part(const Symbol<std::complex<T>>& symbol) {
        const Instruction whole = recording->code[symbol.instruction];
        if (whole.op == Op::pair)
            return {{}, whole.operands[Which]};
        return record<T>(Instruction::Kind::apply, Which == 0 ? Op::real_part : Op::imaginary_part,
                         {symbol.instruction}, 1);
    }

    template <class T>
    static Symbol<T> record(Instruction::Kind kind, Op op, const std::array<std::uint32_t, 3>& operands,
                            std::uint64_t value) {
        return {{}, recording->add({kind, dtype_of<T>, op, operands, value})};
    }
};

template <class T>
Symbol<T> look_up(const void* buffer, int slot, const Symbol<std::int32_t>& place) {
    const std::uint32_t table =
        recording->add_scalar(dtype_of<T>, reinterpret_cast<std::uintptr_t>(buffer), slot, true);
    return SymbolDomain::record<T>(Instruction::Kind::lookup, {}, {table, place.instruction}, 2);
}

struct SymbolReader {
    using domain = SymbolDomain;

    int slots = 0;

    template <class T>
    [[nodiscard]] static Symbol<T> input(std::size_t number) {
        return domain::record<T>(Instruction::Kind::input, {}, {}, number);
    }

    int next_slot() { return slots++; }
};

/// The trace of some formulas, with one result for each.
template <class... Formulas>
struct CompiledTrace : Trace {
    explicit CompiledTrace(const Formulas&... formulas) {
        code.reserve(32);
        recording = this;
        SymbolReader reader;
        results = FormulaList<Formulas...>{{formulas}...}.template apply<0>(
            reader, [](const auto&... symbols) { return std::vector<std::uint32_t>{symbols.instruction...}; });
        recording = nullptr;
    }
};

template <class T>
Symbol<T> traced_input(std::size_t number) {
    return SymbolReader::input<T>(number);
}

/// The trace of `body()`, which reads `traced_input`s and returns its results' instructions.
template <class Body>
Trace trace_of(const Body& body) {
    Trace trace;
    recording = &trace;
    trace.results = body();
    recording = nullptr;
    return trace;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
