// The scheduler, and the planners of maps, stencils and reductions.

#include <weft/core/platform/processor.hpp>
#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/planners.hpp>
#include <weft/cpu/runtime/features.hpp>
#include <weft/expr/execute.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu::core {

namespace {

/// The level is chosen before `main`, where nothing can be thrown.
void check_level_setting() {
    static const bool is_valid = allowed_level() >= 0;
    if (!is_valid)
        fail<ValueError>("WEFT_CPU_ISA: must be ", level_choices);
}

} // namespace

const char* features() {
    check_level_setting();
    return cpu::features;
}

std::shared_ptr<const Storage> allocate(std::size_t bytes) {
    check_level_setting();
    return Engine<Cpu>::allocate(bytes);
}

void execute(std::span<const Job> jobs, bool has_nodes) {
    has_nodes ? schedule_and_run<Cpu, true, all_sizes>(jobs) : schedule_and_run<Cpu, false, all_sizes>(jobs);
}

void run_map(const Job& job) {
    Engine<Cpu>::run_map<all_sizes>(job);
}

const Evaluator* map_evaluator() {
    return Engine<Cpu>::map_evaluator();
}

const Evaluator* chain_evaluator() {
    return Engine<Cpu>::chain_evaluator();
}

const Evaluator* row_evaluator() {
    return Engine<Cpu>::row_evaluator();
}

} // namespace cpu::core
} // namespace WEFT_ABI
} // namespace weft::detail
