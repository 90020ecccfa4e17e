#pragma once

// The planners of maps, stencils and reductions, for a file that compiles them itself.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/map/loop.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/reduce/loop.hpp>
#include <weft/cpu/reduce/small.hpp>
#include <weft/cpu/stencil/pipeline.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace cpu {

/// The loop of a pass with one map.
class MapPass {
public:
    MapPass(const Pass& pass, const Movers& movers)
        : pass_(&pass), inputs_(unfused_inputs(pass.stages[0])),
          loop_(kernel_of(*pass.stages[0].step), movers, {inputs_.begin(), inputs_.size()}, pass.targets) {}

    [[nodiscard]] const MapLoop& loop() const { return loop_; }

    void run() const {
        if (pass_->targets.size() != 1 ||
            !run_small_map(kernel_of(*pass_->stages[0].step), {inputs_.begin(), inputs_.size()}, pass_->targets[0]))
            loop_.run();
    }

private:
    const Pass* pass_;
    List<Source> inputs_;
    MapLoop loop_;
};

/// The loop of a pass over rows, which is planned only when the pass turns out not to be small.
class RowPass {
public:
    RowPass(const Pass& pass, const Movers& movers) : pass_(&pass), movers_(&movers) {}

    [[nodiscard]] const ReduceLoop& loop() const { return loop_ ? *loop_ : loop_.emplace(*pass_, *movers_); }

    void run() const {
        if (!run_small_reduction(*pass_))
            loop().run();
    }

private:
    const Pass* pass_;
    const Movers* movers_;
    mutable std::optional<ReduceLoop> loop_;
};

template <class Loop>
PassReport report_of(const Loop& loop) {
    const int threads = loop.threads();
    bool streams = false;
    if constexpr (requires { loop.streams(); })
        streams = loop.streams();
    return {text(loop.method(), streams ? ", non-temporal stores, " : ", ", simd::instruction_set, ", ", threads,
                 threads == 1 ? " thread" : " threads"),
            threads * loop.scratch_bytes()};
}

inline PassReport report_of(const MapPass& pass) {
    return report_of(pass.loop());
}

inline PassReport report_of(const RowPass& pass) {
    return report_of(pass.loop());
}

template <class Loop, std::size_t Sizes>
WEFT_PLANNING PreparedPass prepare_loop(const Pass& pass) {
    return {make_recycled<const Loop>(pass, movers_for<Sizes>),
            [](const void* loop) { static_cast<const Loop*>(loop)->run(); }};
}

template <class Loop, std::size_t Sizes, decltype(Evaluator::run_small) RunSmall = nullptr>
inline constexpr Evaluator loop_evaluator{[](const Pass& pass) { Loop(pass, movers_for<Sizes>).run(); },
                                          [](const Pass& pass) { return report_of(Loop(pass, movers_for<Sizes>)); },
                                          &prepare_loop<Loop, Sizes>, nullptr, RunSmall};

} // namespace cpu

inline std::shared_ptr<const Storage> Engine<Cpu>::allocate(std::size_t bytes) {
    std::shared_ptr<HostBuffer> buffer = make_recycled<HostBuffer>(bytes);
    if (bytes <= lingering_bytes && buffer->is_from_pool())
        let_linger(*buffer);
    return buffer;
}

template <std::size_t Sizes>
WEFT_PLANNING void Engine<Cpu>::run_map(const Job& job) {
    cpu::MapLoop(cpu::kernel_of(job), cpu::movers_for<Sizes>, job.inputs, job.targets).run();
}

template <std::size_t Sizes>
WEFT_PLANNING void Engine<Cpu>::run_pass(const Pass& pass) {
    cpu::MapPass(pass, cpu::movers_for<Sizes>).run();
}

template <std::size_t Sizes>
PassReport Engine<Cpu>::report(const Pass& pass) {
    return cpu::report_of(cpu::MapPass(pass, cpu::movers_for<Sizes>));
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::map_evaluator() {
    return &cpu::loop_evaluator<cpu::MapPass, Sizes>;
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::chain_evaluator() {
    return &cpu::loop_evaluator<cpu::Pipeline, Sizes>;
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::row_evaluator() {
    return &cpu::loop_evaluator<cpu::RowPass, Sizes, &cpu::reduce_small>;
}

} // namespace WEFT_ABI
} // namespace weft::detail
