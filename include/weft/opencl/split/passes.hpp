#pragma once

// Runs a pass whose kernel is too large for the device as several smaller passes, with temporaries between them. A pass
// of several stages is cut between those, and a lone stage within its formula. The targets are written last, so the
// smaller passes are safe in place wherever the whole one is.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/kernel/axis_trace.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/split/pieces.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_BEGIN_COLD

/// `B` is OpenCL, whose engine both uses this and runs the smaller passes.
template <class B>
class PassSplitter {
public:
    /// With a report, it only describes the kernels there.
    explicit PassSplitter(PassReport* report) : report_(report) {}

    /// False, with nothing run, if the pass is as small as it can be.
    WEFT_PLANNING bool split(const Pass& pass) {
        if (pass.stages.size() > 1) {
            split_stages(pass);
            return true;
        }
        const Stage& stage = pass.stages[0];
        const Step& step = *stage.step;
        if (step.kind == StepKind::map && step.program != nullptr)
            return split_formula(stage, static_cast<const Trace&>(*step.program), pass.targets);
        return step.kind == StepKind::reduce && split_reduction(stage, pass.targets);
    }

private:
    /// Cuts after each stage in local memory, which leaves the rest fused. Without any, it cuts after every stage.
    void split_stages(const Pass& pass) {
        const std::size_t count = pass.stages.size();
        const bool shares = std::ranges::any_of(pass.stages, &Stage::is_shared);
        // The stages of each smaller pass, under the number of its last, and the last pass that reads its result.
        std::vector<std::vector<std::size_t>> members(count);
        std::vector<std::size_t> ends(count);
        std::vector<std::size_t> last_readers(count);
        for (std::size_t number = count; number-- > 0;) {
            if (number + 1 == count || !shares || pass.stages[number].is_shared)
                ends[number] = number;
            members[ends[number]].insert(members[ends[number]].begin(), number);
            for (const Feed& feed : pass.stages[number].feeds) {
                if (feed.is_fused()) {
                    ends[feed.stage] = ends[number];
                    last_readers[feed.stage] = local::max(last_readers[feed.stage], ends[number]);
                }
            }
        }
        std::map<std::size_t, Source> results;
        for (std::size_t end = 0; end < count; ++end) {
            if (members[end].empty())
                continue;
            const Stage& last = pass.stages[end];
            std::span<const Source> targets = pass.targets;
            if (end + 1 < count)
                targets = {&(results[end] = temporary(last.step->name, last.type, last.step->shape)), 1};
            run_members(pass, members[end], results, targets);
            std::erase_if(results, [&](const std::pair<const std::size_t, Source>& result) {
                return last_readers[result.first] <= end;
            });
        }
    }

    /// Runs some stages of a pass, which find what the earlier ones have computed among the `results`.
    void run_members(const Pass& pass, const std::vector<std::size_t>& members,
                     const std::map<std::size_t, Source>& results, std::span<const Source> targets) {
        std::deque<Source> stored;
        Pass part{{}, targets};
        for (const std::size_t member : members) {
            const Stage& whole = pass.stages[member];
            Stage& stage = part.stages.push_back({whole.step, whole.type, {}});
            for (Feed feed : whole.feeds) {
                if (results.contains(feed.stage)) {
                    stored.emplace_back(results.at(feed.stage).origin, feed.source->layout, feed.source->type);
                    feed = {&stored.back()};
                } else if (feed.is_fused()) {
                    feed.stage = static_cast<std::size_t>(std::ranges::find(members, feed.stage) - members.begin());
                }
                stage.feeds.push_back(feed);
            }
        }
        const Step& root = *part.stages.back().step;
        if (root.kind == StepKind::reduce || root.kind == StepKind::scan)
            part.anchor = &static_cast<const AxisNode&>(root);
        run(part);
    }

    /// Computes the state of each element into temporaries, and reduces those.
    bool split_reduction(const Stage& stage, std::span<const Source> targets) {
        AxisNode node = static_cast<const AxisNode&>(*stage.step);
        AxisTraces traces = static_cast<const AxisTraces&>(*node.program);
        const Trace lift = std::exchange(traces.lift, Trace());
        if (lift.code.size() <= lift.results.size())
            return false;
        std::vector<Source> states;
        for (const std::uint32_t result : lift.results) {
            const DType type = lift.code[result].type;
            traces.lift.results.push_back(traces.lift.add({Instruction::Kind::input, type, {}, {}, states.size()}));
            states.push_back(temporary(node.name, type, node.frame.domain));
        }
        const Job lifting = make_job(&lift, {}, states);
        Pass first{{}, states};
        Stage& lifted = first.stages.push_back({&lifting, states[0].type, {}});
        for (const Feed& feed : stage.feeds)
            lifted.feeds.push_back(feed);
        run(first);

        node.program = &traces;
        node.inputs = states;
        Pass second{{}, targets, &node};
        second.stages.push_back(unfused_stage(node, stage.type));
        run(second);
        return true;
    }

    /// Runs a map or a stencil piece by piece.
    bool split_formula(const Stage& stage, const Trace& trace, std::span<const Source> targets) {
        const Step& step = *stage.step;
        if (trace.requires_double)
            driver::Context::current().check_double();
        // An array takes a buffer, an offset, its strides and a border's value; the kernel, the extents and two more.
        const std::size_t array_bytes = 8 * (step.shape.size() + 3);
        const std::size_t room = driver::Context::current().device().parameter_bytes;
        // More would spill registers, and take far longer to build.
        const std::size_t most_arrays = step.is_stencil() ? 10 : 48;
        const TraceCutter cutter(trace, array_bytes,
                                 local::min(room - local::min(room, array_bytes), most_arrays * array_bytes));
        const std::vector<Piece> pieces = cutter.pieces();
        if (pieces.size() == 1 && pieces[0].trace.code.size() >= trace.code.size() && targets.size() == 1)
            return false;

        std::map<std::uint32_t, Source> values;
        for (const Piece& piece : pieces) {
            if (&piece == &pieces.back() && targets.size() == 1) {
                run_piece(stage, trace, piece, values, targets);
                return true;
            }
            std::vector<Source> written;
            written.reserve(piece.writes.size());
            for (const std::uint32_t value : piece.writes)
                written.push_back(values[value] = temporary(step.name, trace.code[value].type, step.shape));
            run_piece(stage, trace, piece, values, written);
            std::erase_if(values, [&](const std::pair<const std::uint32_t, Source>& value) {
                return cutter.last_use(value.first) <= piece.writes.back();
            });
        }
        for (std::size_t number = 0; number < targets.size(); ++number) {
            Source target = targets[number];
            const Job copy = make_job(nullptr, {&values.at(trace.results[number]), 1}, {&target, 1});
            Pass pass{{}, copy.targets};
            pass.stages.push_back(unfused_stage(copy, target.type));
            run(pass);
        }
        return true;
    }

    /// A piece is a map. Each tap that it reads of a stencil's operand is a stencil of its own, fused into that map.
    void run_piece(const Stage& whole, const Trace& trace, const Piece& piece,
                   const std::map<std::uint32_t, Source>& values, std::span<const Source> targets) {
        const Step& step = *whole.step;
        std::uint64_t taps = 1;
        for (const Index radius : step.radii)
            taps *= static_cast<std::uint64_t>(2 * radius + 1);
        std::deque<std::pair<Step, Trace>> tap_steps;
        const Step map{step.name, &piece.trace, {}, step.shape, {}, {}};
        Pass pass{{}, targets};
        Stage root{&map, targets[0].type, {}};
        for (const std::uint32_t value : piece.reads) {
            const Instruction& read = trace.code[value];
            if (read.kind != Instruction::Kind::input) {
                root.feeds.push_back({&values.at(value)});
                continue;
            }
            const Source* const operand = whole.feeds[static_cast<std::size_t>(read.value / taps)].source;
            root.feeds.push_back({operand, step.is_stencil() ? pass.stages.size() : Feed::no_stage});
            if (!step.is_stencil())
                continue;
            auto& [tap_step, tap] = tap_steps.emplace_back(step, Trace());
            tap.results = {tap.add({Instruction::Kind::input, read.type, {}, {}, read.value % taps})};
            tap_step.program = &tap;
            pass.stages.push_back({&tap_step, read.type, {}}).feeds.push_back({operand});
        }
        pass.stages.push_back(std::move(root));
        run(pass);
    }

    [[nodiscard]] Source temporary(const char* operation, DType type, const Shape& shape) const {
        if (report_ == nullptr)
            return allocate<B>(operation, type, shape);
        report_->scratch_bytes += element_count(shape) * static_cast<Index>(size_of(type));
        return imaginary_memory(operation, type, shape);
    }

    void run(const Pass& pass) const {
        if (element_count(pass.targets[0].shape()) == 0)
            return;
        const Evaluator* const own = pass.evaluator();
        if (report_ == nullptr)
            return own != nullptr ? own->run(pass) : Engine<B>::run_pass(pass);
        const PassReport part = own != nullptr ? own->report(pass) : Engine<B>::report(pass);
        report_->method += text(report_->method.empty() ? "split to fit the device: " : ", then ", part.method);
        report_->source += text(report_->source.empty() ? "" : "\n", part.source);
        report_->scratch_bytes += part.scratch_bytes;
    }

    PassReport* report_;
};

WEFT_END_COLD

/// Runs a pass whole or, with a report, describes it there.
using PassRunner = void (*)(const Pass& pass, PassReport* report);

/// A pass with more stages is split untried: planning it takes quadratic time, and building it minutes.
inline constexpr std::size_t most_stages = 128;

template <class B>
void run_or_split(const Pass& pass, PassReport* report, PassRunner run_whole) {
    if (pass.stages.size() > most_stages) {
        PassSplitter<B>(report).split(pass);
        return;
    }
    const auto split = [&](const driver::KernelTooLarge& /*error*/) {
        if (report != nullptr)
            *report = {};
        if (!PassSplitter<B>(report).split(pass))
            rethrow();
    };
    catching<driver::KernelTooLarge>([&] { run_whole(pass, report); }, split);
}

template <class B, PassRunner run_whole>
inline constexpr Evaluator splitting_evaluator{[](const Pass& pass) { run_or_split<B>(pass, nullptr, run_whole); },
                                               [](const Pass& pass) {
                                                   PassReport report;
                                                   run_or_split<B>(pass, &report, run_whole);
                                                   return report;
                                               }};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
