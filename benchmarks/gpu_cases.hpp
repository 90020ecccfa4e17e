#pragma once

// The cases of a program that a Python script runs beside PyTorch. Their operands come from the script's folder, and
// their results go there.

#include "batch_time.hpp"

#include <weft/io.hpp>
#include <weft/opencl.hpp>

#include <filesystem>
#include <stdexcept>
#include <string>

namespace bench {

template <class T = float>
using OnGpu = weft::Tensor<T, weft::OpenCL>;

struct GpuCases {
    std::filesystem::path folder;

    /// Whether the script has asked for the case, by saving this operand.
    [[nodiscard]] bool has(const std::string& name) const { return exists(folder / (name + ".npy")); }

    template <class T = float>
    [[nodiscard]] OnGpu<T> load(const std::string& name) const {
        return weft::load_npy<T, weft::OpenCL>(folder / (name + ".npy"));
    }

    /// Saves the first result of `compute(out)`, and prints the name and the milliseconds. Throws if a steady run
    /// allocates a buffer or builds a kernel.
    template <class T, class Compute>
    void time_into(const std::string& name, OnGpu<T> out, const Compute& compute) const {
        compute(out);
        weft::save_npy(folder / (name + ".out.npy"), out);
        compute(out);
        compute(out);
        const weft::Stats before = weft::stats();
        print_batch_time(name, 10, [&](int) { compute(out); });
        const weft::Stats after = weft::stats();
        if (after.allocations != before.allocations || after.programs_built != before.programs_built)
            throw std::runtime_error(name + ": a steady run allocated a buffer or built a kernel");
    }

    template <class T = float, class Expression>
    void time(const std::string& name, const Expression& expression) const {
        time_into(name, OnGpu<T>(), [&](OnGpu<T>& out) { out = expression(); });
    }
};

} // namespace bench
