#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/schedule.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Stands in for memory in a plan that is never run.
inline Source imaginary_memory(const char* /*operation*/, DType type, const Shape& shape) {
    return {make_recycled<const BorrowedStorage>(nullptr), Layout(shape), type};
}

/// Calls `visit` with each pass that evaluating an expression into a new tensor takes, and its report. Nothing runs.
template <class E, class Visit>
void for_each_planned_pass(const E& expression, const Visit& visit) {
    using Device = Engine<backend_t<E>>;
    if (expression.size() == 0)
        return;
    const typename Device::template Compiled<formula_t<E>> program(Parts::formula(expression));
    Source target = imaginary_memory("explain", dtype_of<element_t<E>>, expression.shape());
    const Job job = make_job(is_input<formula_t<E>> ? nullptr : &program, Parts::sources(expression), {&target, 1});
    const std::span<const Job> jobs(&job, 1);
    const List<const Node*> nodes = find_nodes(jobs);
    Schedule<backend_t<E>>(jobs, nodes)
        .for_each_pass([](const Node& node) { return imaginary_memory(node.name, node.type, node.shape); },
                       [&](const Pass& pass) {
                           const Evaluator* own = pass.evaluator();
                           visit(pass, own != nullptr ? own->report(pass) : Device::report(pass));
                       });
}

/// Collects the text of `explain`, pass by pass.
class Explanation {
public:
    void add(const Pass& pass, const PassReport& report) {
        const Source& result = pass.targets[0];
        temporary_bytes_ += result_bytes_;
        result_bytes_ = element_count(result.shape()) * static_cast<Index>(size_of(result.type));
        scratch_bytes_ = report.scratch_bytes > scratch_bytes_ ? report.scratch_bytes : scratch_bytes_;
        lines_ += text("pass ", ++passes_, ": ", name_of(result.type), " ", result.shape(), ", ", report.method, "\n");
        for (const Stage& stage : pass.stages) {
            lines_ += text("  ", stage.step->name);
            lines_ += stage.step->is_stencil() ? text(", radii ", stage.step->radii, "\n") : "\n";
        }
    }

    [[nodiscard]] std::string finish(const char* backend) const {
        return text(passes_, passes_ == 1 ? " pass" : " passes", " on ", backend, ", ", temporary_bytes_,
                    " bytes of temporaries, ", scratch_bytes_, " bytes of scratch\n", lines_);
    }

private:
    std::string lines_;
    Index passes_ = 0;
    Index result_bytes_ = 0;
    Index temporary_bytes_ = 0;
    Index scratch_bytes_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Describes, without running them, the passes and the memory that evaluating an expression takes.
/// The text is for people, and its wording may change.
template <Expression E>
[[nodiscard]] std::string explain(const E& expression) {
    detail::Explanation explanation;
    detail::for_each_planned_pass(
        expression, [&](const detail::Pass& pass, const detail::PassReport& report) { explanation.add(pass, report); });
    return explanation.finish(detail::Engine<backend_t<E>>::name);
}

} // namespace WEFT_ABI
} // namespace weft
