#pragma once

// Stands in for the planners, the products and the sorts, in a file that links the compiled core.

#include <weft/core/config.hpp>
#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/expr/execute.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
struct CompiledScheduler<Cpu> {
    static void execute(std::span<const Job> jobs, bool has_nodes) {
        cpu::weft_cpu_execute(jobs.data(), jobs.size(), has_nodes);
    }
};

inline std::shared_ptr<const Storage> Engine<Cpu>::allocate(std::size_t bytes) {
    std::shared_ptr<const Storage> storage;
    cpu::weft_cpu_allocate(bytes, storage);
    return storage;
}

template <std::size_t Sizes>
void Engine<Cpu>::run_map(const Job& job) {
    cpu::weft_cpu_run_map(job);
}

template <std::size_t Sizes>
void Engine<Cpu>::run_pass(const Pass& pass) {
    cpu::weft_cpu_map_evaluator()->run(pass);
}

template <std::size_t Sizes>
PassReport Engine<Cpu>::report(const Pass& pass) {
    return cpu::weft_cpu_map_evaluator()->report(pass);
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::chain_evaluator() {
    return cpu::weft_cpu_chain_evaluator();
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::row_evaluator() {
    return cpu::weft_cpu_row_evaluator();
}

template <class Factor>
const Evaluator* Products<Cpu>::matrix_evaluator() {
    return cpu::weft_cpu_matrix_evaluator(dtype_of<Factor>);
}

template <class Factor>
const Evaluator* Products<Cpu>::convolution_evaluator() {
    return cpu::weft_cpu_convolution_evaluator(dtype_of<Factor>);
}

template <>
struct Sorter<Cpu> {
    template <class Key>
    static void sort(const SortRows& rows, const Source& values) {
        cpu::weft_cpu_sorter(sizeof(Key))->sort(rows, values);
    }

    template <class Key>
    static void rank(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values) {
        cpu::weft_cpu_sorter(sizeof(Key))->rank(rows, keep, descending, indices, values);
    }

    template <class Key>
    static void middles(const SortRows& rows, bool skips_nan, const Source& pairs) {
        cpu::weft_cpu_sorter(sizeof(Key))->middles(rows, skips_nan, pairs);
    }

    template <class Key>
    static void search(const Source& row, const Needles& needles, const Source& places) {
        cpu::weft_cpu_sorter(sizeof(Key))->search(row, needles, places);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
