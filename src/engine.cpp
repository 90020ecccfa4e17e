// The scheduler, and the planners of maps, stencils and reductions.

#include <weft/core/platform/processor.hpp>
#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/planners.hpp>
#include <weft/cpu/runtime/features.hpp>
#include <weft/expr/execute.hpp>

#include <cstddef>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

namespace {

/// The level is chosen before `main`, where nothing can be thrown.
void check_level_setting() {
    static const bool is_valid = allowed_level() >= 0;
    if (!is_valid)
        fail<ValueError>("WEFT_CPU_ISA: must be ", level_choices);
}

} // namespace

const char* weft_cpu_features() {
    check_level_setting();
    return features;
}

void weft_cpu_allocate(std::size_t bytes, std::shared_ptr<const Storage>& storage) {
    check_level_setting();
    storage = Engine<Cpu>::allocate(bytes);
}

void weft_cpu_execute(const Job* jobs, std::size_t count, bool has_nodes) {
    has_nodes ? execute<Cpu, true, all_sizes>({jobs, count}) : execute<Cpu, false, all_sizes>({jobs, count});
}

void weft_cpu_run_map(const Job& job) {
    Engine<Cpu>::run_map<all_sizes>(job);
}

const Evaluator* weft_cpu_map_evaluator() {
    static constexpr Evaluator functions{&Engine<Cpu>::run_pass<>, &Engine<Cpu>::report<>};
    return &functions;
}

const Evaluator* weft_cpu_chain_evaluator() {
    return Engine<Cpu>::chain_evaluator();
}

const Evaluator* weft_cpu_row_evaluator() {
    return Engine<Cpu>::row_evaluator();
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
