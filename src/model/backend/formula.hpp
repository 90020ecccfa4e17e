#pragma once

// A formula that is put together at run time: calls of compiled functions. The CPU runs their loops in turn on blocks
// that stay in the first-level cache, and OpenCL joins their traces into one.

#include <weft/core/element.hpp>
#include <weft/expr/node.hpp>

#include <model/array/function.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace weft::detail::model {

struct Formula {
    /// The CPU keeps the results in flight on the stack, so their number is bounded.
    static constexpr std::size_t most_calls = 48;
    static constexpr std::size_t most_inputs = most_calls * Signature::most_operands;

    struct Argument {
        enum class Kind : std::uint8_t { input, scalar, result };

        Kind kind = Kind::input;
        std::size_t number = 0;
    };

    struct Call {
        std::size_t function; ///< its position among the signatures
        std::array<Argument, Signature::most_operands> arguments{};
    };

    struct Scalar {
        DType type;
        ElementBytes bytes;
    };

    std::vector<DType> inputs;
    std::vector<Scalar> scalars;
    std::vector<Call> calls; ///< each after those whose results it takes; the last gives the formula's
};

/// The functions of backend/functions.hpp, in its order.
std::span<const Signature> signatures();

std::shared_ptr<const Program> compile_for_cpu(const Formula& formula) WEFT_CORE_SYMBOL(compile_for_cpu);
std::shared_ptr<const Program> compile_for_opencl(const Formula& formula) WEFT_CORE_SYMBOL(compile_for_opencl);

} // namespace weft::detail::model
