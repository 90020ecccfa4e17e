#pragma once

// A pass on the host, copied so that it outlives its statement.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/execute.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

/// It keeps the plan of its loop too, if the evaluator can hand that over.
class KeptPass final : public Action {
public:
    /// `lasting(source)` gives the same elements in memory that stays.
    template <class Lasting>
    KeptPass(const ObservedPass& observed, const Evaluator& evaluator, const Lasting& lasting)
        : evaluator_(&evaluator), sources_(count_sources(*observed.pass)) {
        const Pass& pass = *observed.pass;
        pass_.anchor = pass.anchor;
        for (const Job& job : observed.jobs) {
            for (const Source& input : job.inputs) {
                if (input.is_node())
                    nodes_.push_back(input.origin);
            }
        }
        for (const Stage& stage : pass.stages) {
            Stage& own = pass_.stages.push_back({stage.step, stage.type, {}, stage.is_shared});
            for (const Feed& feed : stage.feeds)
                own.feeds.push_back({&sources_.push_back(lasting(*feed.source)), feed.stage});
        }
        for (const Job& job : observed.jobs) {
            if (&job == pass.stages.back().step)
                pass_.stages.back().step = &keep(job);
        }
        const Source* const targets = sources_.end();
        for (const Source& target : pass.targets)
            sources_.push_back(lasting(target));
        pass_.targets = {targets, pass.targets.size()};
        if (evaluator.prepare != nullptr)
            prepared_ = evaluator.prepare(pass_);
    }

    KeptPass(const KeptPass&) = delete;
    KeptPass& operator=(const KeptPass&) = delete;
    ~KeptPass() = default;

    void run() const override {
        prepared_.run != nullptr ? prepared_.run(prepared_.plan.get()) : evaluator_->run(pass_);
    }
    void submit() const override {}

private:
    static std::size_t count_sources(const Pass& pass) {
        std::size_t count = pass.targets.size();
        for (const Stage& stage : pass.stages)
            count += stage.feeds.size();
        return count;
    }

    /// A job and its program lie on the stack of the statement.
    const Step& keep(const Job& job) {
        for (const Source& input : job.inputs)
            job_inputs_.push_back({input.is_node() ? input.origin : nullptr, input.layout, input.type});
        job_ = job;
        job_.inputs = {job_inputs_.begin(), job_inputs_.size()};
        if (job.program != nullptr) {
            program_.assign(job.program->bytes, std::byte{});
            job_.program = static_cast<const Program*>(std::memcpy(program_.begin(), job.program, program_.size()));
        }
        return job_;
    }

    const Evaluator* evaluator_;
    List<std::shared_ptr<const Origin>> nodes_;
    List<Source> sources_;    // it never grows, since the pass points into it
    List<Source> job_inputs_; // without memory, which a pass takes from its feeds
    List<std::byte> program_;
    Step job_;
    Pass pass_;
    PreparedPass prepared_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
