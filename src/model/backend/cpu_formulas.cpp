// Formulas on the CPU: a kernel that runs the compiled loop of each function in turn, on blocks of elements.

#include <weft/cpu/engine.hpp>

#include <model/backend/formula.hpp>
#include <model/backend/functions.hpp>
#include <model/backend/stage_loop.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace weft::detail::model {
namespace {

using Kind = Formula::Argument::Kind;
using Table = FunctionTable<Cpu, cpu::Kernel>;

/// The formula as a ClampedSum, if it is one. Products compute those in registers.
std::optional<ClampedSum> as_clamped_sum(const Formula& formula) {
    ClampedSum sum{formula.inputs.size(), 0, {}};
    std::size_t additions = 0;
    for (std::size_t number = 0; number < formula.calls.size(); ++number) {
        const Formula::Call& call = formula.calls[number];
        const Signature& signature = signatures()[call.function];
        const auto is = [&](std::size_t argument, Kind kind) { return call.arguments[argument].kind == kind; };
        const auto bound = [&](std::size_t argument) {
            float value = nan_v<float>;
            if (is(argument, Kind::scalar))
                std::memcpy(&value, formula.scalars[call.arguments[argument].number].bytes.data(), sizeof(value));
            return value;
        };
        if (signature.result != DType::f32 || is(0, Kind::scalar))
            return std::nullopt;
        if (signature.function == Function::add && additions++ == number && !is(1, Kind::scalar)) {
            sum.last = call.arguments[is(0, Kind::input) ? 0 : 1].number;
        } else if (signature.function == Function::maximum && sum.bounds == Bounds{}) {
            sum.bounds.low = bound(1);
        } else if (signature.function == Function::minimum && sum.bounds.high == Bounds{}.high) {
            sum.bounds.high = bound(1);
        } else if (signature.function == Function::clip && sum.bounds == Bounds{}) {
            sum.bounds = {bound(1), bound(2)};
        } else if (signature.function == Function::leaky_relu && sum.bounds == Bounds{} &&
                   number + 1 == formula.calls.size() && !is(1, Kind::result)) {
            sum.leak = is(1, Kind::scalar) ? Leak::scalar : Leak::input;
            sum.slope = bound(1);
            if (sum.leak == Leak::input && call.arguments[1].number != --sum.terms)
                return std::nullopt;
        } else {
            return std::nullopt;
        }
        if (!(sum.bounds.low <= sum.bounds.high))
            return std::nullopt;
    }
    return additions + 1 == sum.terms && sum.terms <= 3 ? std::optional(sum) : std::nullopt;
}

const cpu::Kernel* kernel_for(std::size_t function) {
    const cpu::Kernel* const compiled = Table::instance().programs[function];
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES >= 32
    const Signature& signature = signatures()[function];
    if (signature.function == Function::fixed_stage && signature.result == DType::i8) {
        static const StageKernel<std::int8_t> stage(*compiled);
        return &stage;
    }
    if (signature.function == Function::fixed_stage && signature.result == DType::u8) {
        static const StageKernel<std::uint8_t> stage(*compiled);
        return &stage;
    }
    if (signature.function == Function::add_aligned) {
        if (signature.operands[0] == DType::i8) {
            static const AlignedSumKernel<std::int8_t> sum(*compiled);
            return &sum;
        }
        static const AlignedSumKernel<std::uint8_t> sum(*compiled);
        return &sum;
    }
#endif
    return compiled;
}

class BlockKernel : public cpu::Kernel {
public:
    explicit BlockKernel(const Formula& formula)
        : Kernel{{}, &run_line, 1, &run_plane}, scalars_(formula.scalars.size()), sum_(as_clamped_sum(formula)) {
        for (const DType type : formula.inputs)
            port_sizes_.push_back(static_cast<Index>(size_of(type)));
        for (std::size_t number = 0; number < scalars_.size(); ++number) {
            const std::size_t size = size_of(formula.scalars[number].type);
            for (std::size_t at = 0; at < scalars_[number].bytes.size(); at += size)
                std::memcpy(&scalars_[number].bytes[at], formula.scalars[number].bytes.data(), size);
        }
        plan_buffers(formula);
        port_sizes_.push_back(calls_.back().size);
        clamped_sum = sum_ ? &*sum_ : nullptr;
    }

    BlockKernel(const BlockKernel&) = delete;
    BlockKernel& operator=(const BlockKernel&) = delete;
    ~BlockKernel() = default;

private:
    static constexpr Index most_lanes = simd::register_bytes;
    static constexpr Index longest_block = 3072;
    static constexpr Index scratch_bytes = Formula::most_calls * 64 * sizeof(double);

    struct Call {
        const cpu::Kernel* kernel;
        std::span<const Formula::Argument> arguments;
        Index size;   // of an element of its result
        Index buffer; // which one receives it
    };

    struct alignas(simd::register_bytes) Pack {
        std::array<std::byte, most_lanes * sizeof(double)> bytes;
    };

    /// A result never takes the buffer of an operand, since the last pack of a line may overlap the one before.
    void plan_buffers(const Formula& formula) {
        formula_calls_ = formula.calls;
        std::vector<std::size_t> last_reader(formula.calls.size());
        for (const Formula::Call& call : formula_calls_) {
            const Signature& signature = signatures()[call.function];
            calls_.push_back({kernel_for(call.function),
                              {call.arguments.data(), signature.count},
                              static_cast<Index>(size_of(signature.result)),
                              0});
            lanes = std::max(lanes, calls_.back().kernel->lanes);
            work += calls_.back().kernel->work + calls_.back().size;
            for (const Formula::Argument& argument : calls_.back().arguments) {
                if (argument.kind == Kind::result)
                    last_reader[argument.number] = calls_.size() - 1;
            }
        }
        std::vector<std::size_t> busy_until;
        for (std::size_t number = 0; number + 1 < calls_.size(); ++number) {
            const auto idle =
                std::find_if(busy_until.begin(), busy_until.end(), [&](std::size_t reader) { return reader < number; });
            calls_[number].buffer = idle - busy_until.begin();
            (idle == busy_until.end() ? busy_until.emplace_back() : *idle) = last_reader[number];
            widest_ = std::max(widest_, calls_[number].size);
        }
        if (!busy_until.empty())
            block_ = std::min(longest_block, scratch_bytes / std::ssize(busy_until) / widest_ / 64 * 64);
    }

    static void run_line(const Kernel& kernel, std::byte* const* addresses, Index count) {
        const BlockKernel& self = static_cast<const BlockKernel&>(kernel);
        std::array<cpu::Plane, Formula::most_inputs + 1> ports;
        for (std::size_t port = 0; port < self.port_sizes_.size(); ++port)
            ports[port] = {addresses[port], 0, self.port_sizes_[port]};
        run_plane(kernel, ports.data(), count == 0 ? 0 : 1, count, cpu::Stores::plain, nullptr);
    }

    static void run_plane(const Kernel& kernel, const cpu::Plane* ports, Index lines, Index width, cpu::Stores stores,
                          cpu::Lookahead* /*lookahead*/) {
        const BlockKernel& self = static_cast<const BlockKernel&>(kernel);
        alignas(64) std::array<std::byte, scratch_bytes> scratch;
        if (self.block_ == 0 || lines == 0)
            return self.run_block(ports, {0, lines}, {0, width}, stores, scratch.data());
        const Index columns = std::min(self.block_, round_up(width, self.lanes));
        const Index rows = self.block_ / columns;
        for (Index line = 0; line < lines; line += rows) {
            for (Index column = 0; column < width; column += columns)
                self.run_block(ports, {line, std::min(line + rows, lines)},
                               {std::min(column, width - self.lanes), std::min(column + columns, width)}, stores,
                               scratch.data());
        }
    }

    void run_block(const cpu::Plane* ports, Interval lines, Interval columns, cpu::Stores stores,
                   std::byte* scratch) const {
        const Index pitch = (columns.size() + lanes - 1) & -lanes;
        const auto port = [&](std::size_t number) {
            return cpu::Plane{ports[number].at(lines.begin, columns.begin), ports[number].pitch, ports[number].step};
        };
        const auto result = [&](const Call& call) {
            return cpu::Plane{scratch + call.buffer * block_ * widest_, pitch * call.size, call.size};
        };
        std::array<cpu::Plane, Signature::most_operands + 1> planes;
        for (const Call& call : calls_) {
            cpu::Plane* next = planes.data();
            for (const Formula::Argument& argument : call.arguments) {
                if (argument.kind == Kind::scalar)
                    *next++ = {const_cast<std::byte*>(scalars_[argument.number].bytes.data()), 0, 0};
                else
                    *next++ = argument.kind == Kind::input ? port(argument.number) : result(calls_[argument.number]);
            }
            const bool is_last = &call == &calls_.back();
            *next = is_last ? port(port_sizes_.size() - 1) : result(call);
            call.kernel->plane_loop(*call.kernel, planes.data(), lines.size(), columns.size(),
                                    is_last ? stores : cpu::Stores::plain, nullptr);
        }
    }

    std::vector<Formula::Call> formula_calls_;
    std::vector<Call> calls_;
    std::vector<Pack> scalars_;
    std::vector<Index> port_sizes_;
    std::optional<ClampedSum> sum_;
    Index widest_ = 1;
    Index block_ = 0; // the elements in a buffer, or 0 if there is none
};

} // namespace

std::span<const Signature> signatures() {
    return Table::instance().signatures;
}

std::shared_ptr<const Program> compile_for_cpu(const Formula& formula) {
    for (const Formula::Call& call : formula.calls) {
        const Signature& function = signatures()[call.function];
        const Part part{"function", function.name, name_of(function.operands[0]), name_of(function.result)};
        Table::instance().programs[call.function] != nullptr ? note_use(part) : refuse_unselected(part);
    }
    const std::size_t first = formula.calls[0].function;
    if (formula.calls.size() == 1 && formula.inputs.size() == signatures()[first].count)
        return {std::shared_ptr<const Program>(), Table::instance().programs[first]};
    return std::make_shared<const BlockKernel>(formula);
}

} // namespace weft::detail::model
