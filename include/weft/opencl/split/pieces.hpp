#pragma once

// Cuts a trace into pieces that each take few kernel arguments. The pieces run the same instructions on the same
// values, so their results have the same bits.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Its inputs and results are values of the whole trace, named by their instructions there.
struct Piece {
    Trace trace;
    std::vector<std::uint32_t> reads;  ///< inputs of the whole, and results of earlier pieces
    std::vector<std::uint32_t> writes; ///< what later pieces read, and results of the whole
};

class TraceCutter {
public:
    /// A piece's scalars, and its arrays at `array_bytes` each, take at most `most_bytes`, unless it is one
    /// instruction.
    TraceCutter(const Trace& whole, std::size_t array_bytes, std::size_t most_bytes)
        : whole_(&whole), array_bytes_(array_bytes), most_bytes_(most_bytes), last_use_(whole.code.size(), unused) {
        for (const std::uint32_t result : whole.results)
            last_use_[result] = whole.code.size();
        for (std::size_t number = whole.code.size(); number-- > 0;) {
            for (const std::uint32_t operand : last_use_[number] != unused ? operands_of(number) : Operands())
                last_use_[operand] = local::max(last_use_[operand], number);
        }
    }

    /// The pieces, in the order in which they run.
    [[nodiscard]] std::vector<Piece> pieces() const {
        std::vector<Piece> all;
        for (std::size_t next = 0; next < whole_->code.size();) {
            if (is_computed(next))
                all.push_back(cut_piece(next));
            else
                ++next;
        }
        return all;
    }

    /// The last instruction that reads a value. For a result it is beyond the last.
    [[nodiscard]] std::size_t last_use(std::uint32_t value) const { return last_use_[value]; }

private:
    using Operands = std::span<const std::uint32_t>;
    using Kind = Instruction::Kind;

    static constexpr std::size_t unused = 0; // the first instruction reads nothing
    static constexpr std::size_t scalar_bytes = 8;

    /// Any piece can have a leaf for itself, so it needs no temporary.
    [[nodiscard]] bool is_leaf(std::size_t number) const {
        const Kind kind = whole_->code[number].kind;
        return kind < Kind::apply;
    }

    [[nodiscard]] Operands operands_of(std::size_t number) const {
        const Instruction& step = whole_->code[number];
        return {step.operands.data(), is_leaf(number) ? 0 : static_cast<std::size_t>(step.value)};
    }

    [[nodiscard]] bool is_computed(std::size_t number) const {
        return last_use_[number] == whole_->code.size() || (last_use_[number] != unused && !is_leaf(number));
    }

    /// Takes instructions from `next` on while one more is sure to fit, and moves `next` past them.
    Piece cut_piece(std::size_t& next) const {
        Piece piece;
        std::map<std::uint32_t, std::uint32_t> own; // the piece's instruction for each value that it has
        const auto value_of = [&](std::uint32_t value) {
            if (!own.contains(value))
                own[value] = bring_in(piece, value);
            return own[value];
        };
        const auto bytes = [&] {
            return (piece.reads.size() + piece.writes.size()) * array_bytes_ +
                   piece.trace.scalars.size() * scalar_bytes;
        };
        for (; next < whole_->code.size() && (own.empty() || bytes() + 4 * array_bytes_ <= most_bytes_); ++next) {
            if (!is_computed(next))
                continue;
            const std::uint32_t value = static_cast<std::uint32_t>(next);
            Instruction step = whole_->code[value];
            for (std::size_t i = 0; i < operands_of(value).size(); ++i)
                step.operands[i] = value_of(step.operands[i]);
            own[value] = is_leaf(value) ? bring_in(piece, value) : piece.trace.add(step);
            std::erase_if(piece.writes, [&](std::uint32_t written) { return last_use_[written] <= next; });
            piece.writes.push_back(value);
        }
        for (const std::uint32_t written : piece.writes)
            piece.trace.results.push_back(own[written]);
        return piece;
    }

    /// Gives a piece a leaf, or a value that an earlier piece has computed.
    std::uint32_t bring_in(Piece& piece, std::uint32_t value) const {
        const Instruction& step = whole_->code[value];
        if (step.kind == Kind::literal)
            return piece.trace.add(step);
        if (step.kind == Kind::scalar || step.kind == Kind::table) {
            const TracedScalar& scalar = whole_->scalars[static_cast<std::size_t>(step.value)];
            return piece.trace.add_scalar(scalar.type, scalar.bits, -1, scalar.is_table);
        }
        piece.reads.push_back(value);
        return piece.trace.add({Kind::input, step.type, {}, {}, piece.reads.size() - 1});
    }

    const Trace* whole_;
    std::size_t array_bytes_;
    std::size_t most_bytes_;
    std::vector<std::size_t> last_use_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
