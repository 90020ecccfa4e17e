#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/recycling.hpp>
#include <weft/expr/observe/recorder.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft {

/// Statements that `wf::record` has run once and kept. Copies share them, and one thread runs them at a time.
class Recording {
public:
    /// One that does nothing.
    WEFT_TAGGED Recording() = default;
    /// Internal.
    WEFT_TAGGED Recording(std::shared_ptr<const detail::Action> work, std::size_t bytes)
        : work_(std::move(work)), peak_bytes_(static_cast<std::int64_t>(bytes)) {}

    /// Runs the statements again, on the present elements of the same tensors.
    WEFT_TAGGED void operator()() const {
        if (work_ == nullptr)
            return;
        if (detail::WorkKeeper* const recorder = detail::current_recorder())
            recorder->perform(work_, "a recording");
        else
            work_->run();
    }

    /// The bytes that it keeps on its backend: temporaries, scratch, and the tensors that the step made. Running it
    /// takes no more, other than what a model in it takes.
    WEFT_TAGGED [[nodiscard]] std::int64_t peak_bytes() const { return peak_bytes_; }

private:
    std::shared_ptr<const detail::Action> work_;
    std::int64_t peak_bytes_ = 0;
};

inline namespace WEFT_ABI {

/// Calls `step` once, and keeps the statements, copies and model runs that this thread makes meanwhile, with their
/// plans, scalars and memory. Other C++ code in it is not repeated. Throws ValueError if the step reads elements on the
/// host, replaces a tensor that it reads, or draws random numbers without a seed.
template <Backend B = Cpu, std::invocable Step>
[[nodiscard]] Recording record(Step&& step) {
    detail::refuse_recording("it makes a recording; make that one first, and call it in the step");
    const std::shared_ptr<detail::RecordedWork> work = detail::make_recycled<detail::RecordedWork>();
    detail::StepRecorder<std::conditional_t<detail::always_false<Step>, B, Cpu>> recorder(*work);
    {
        const detail::ObserverScope scope(&recorder);
        std::forward<Step>(step)();
    }
    recorder.finish();
    return {work, std::same_as<B, Cpu> ? work->host_bytes + work->scratch.bytes() : work->device_bytes};
}

} // namespace WEFT_ABI
} // namespace weft
