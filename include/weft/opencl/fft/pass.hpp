#pragma once

// Divides the transforms of a node into sweeps. The first reads through the prologue, and the last writes through the
// epilogue, so a transform along one axis that fits local memory is one kernel.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/fft/kernel.hpp>
#include <weft/opencl/fft/sweep.hpp>
#include <weft/opencl/fft/tables.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/split/passes.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

template <class T>
class FourierPass {
public:
    /// With a report, it only describes the kernels there.
    static void run(const Pass& pass, PassReport* report) {
        if constexpr (sizeof(T) == sizeof(double))
            driver::Context::current().check_double();
        const FourierPass runner(report);
        const fourier::Transforms& transforms =
            static_cast<const fourier::TransformNode&>(*pass.stages[0].step).transforms;
        Shape shape = transforms.cropped();
        Source operand = runner.crowded_prologue(pass);
        for (const fourier::AxisTransform& step : transforms) {
            const bool is_last = &step == &transforms.back();
            const Source result = is_last ? Source() : runner.temporary(complex_type, step.after(shape));
            runner.transform(step, shape, operand.is_memory() ? End::of(operand, false) : End::prologue(pass),
                             is_last ? End::epilogue(pass) : End::of(result, true));
            operand = result;
            shape = step.after(shape);
        }
    }

private:
    using End = fourier::End;

    static constexpr DType complex_type = dtype_of<std::complex<T>>;

    /// What the first sweep of a complex transform does as it reads, or the last as it writes.
    struct Edge {
        const End& end;
        SweepSpec::Form form = SweepSpec::complex;
        Index count = 0;  ///< of the points that are read or written
        double sign = 1;  ///< of the imaginary parts
        Source factors{}; ///< if it has any
        double scale = 1;
    };

    explicit FourierPass(PassReport* report) : report_(report), tables_(report != nullptr) {}

    [[nodiscard]] Source temporary(DType type, const Shape& shape) const {
        if (report_ == nullptr)
            return allocate_for<OpenCL>(WorkKeeper::Purpose::temporary, "fft", type, shape);
        report_->scratch_bytes += element_count(shape) * static_cast<Index>(size_of(type));
        return imaginary_memory("fft", type, shape);
    }

    /// Evaluates a prologue that would leave too few of a kernel's arguments, as a map, which can be split.
    [[nodiscard]] Source crowded_prologue(const Pass& pass) const {
        const fourier::TransformNode& node = static_cast<const fourier::TransformNode&>(*pass.stages[0].step);
        const List<Source> inputs = unfused_inputs(pass.stages[0]);
        const std::size_t scalars =
            node.program == nullptr ? 0 : static_cast<const Trace*>(node.program)->scalars.size();
        const std::size_t arguments = inputs.size() * (node.shape.size() + 2) + scalars;
        if (arguments <= driver::Context::current().device().parameter_bytes / 16)
            return {};
        Source operand = temporary(node.transforms.begin()->line.reads_reals() ? dtype_of<T> : complex_type,
                                   node.transforms.operand);
        if (report_ == nullptr)
            Engine<OpenCL>::run_map<all_sizes>(make_job(node.program, {inputs.begin(), inputs.size()}, {&operand, 1}));
        return operand;
    }

    static bool has_columns(const Shape& shape, std::size_t axis) {
        while (++axis < shape.size() && shape[axis] == 1) {
        }
        return axis < shape.size();
    }

    /// The longest line that takes one sweep.
    static Index longest_sweep(bool is_interleaved) {
        const Index capacity = SweepSpec::capacity(driver::Context::current().device(), 2 * sizeof(T));
        return is_interleaved ? capacity / SweepSpec::least_teams : 2 * capacity;
    }

    void transform(const fourier::AxisTransform& step, const Shape& shape, const End& from, const End& to) const {
        const fourier::Line& line = step.line;
        const bool is_smooth = fourier::rough_part(line.length, greatest_device_prime) == 1;
        const bool packs =
            line.is_packed() && is_smooth && line.points() <= longest_sweep(has_columns(shape, step.axis));
        const double sign = line.is_inverse ? -1 : 1;
        const Index points = packs ? line.points() : line.length;
        Edge first{from, SweepSpec::complex, points, sign};
        Edge last{to, SweepSpec::complex, packs ? points : line.outputs(), sign, {}, step.scale};
        if (line.is_real) {
            const SweepSpec::Form reals = packs ? SweepSpec::packed_reals : SweepSpec::reals;
            const SweepSpec::Form spectrum = packs ? SweepSpec::packed_spectrum : SweepSpec::half_spectrum;
            first.form = line.is_inverse ? spectrum : reals;
            last.form = line.is_inverse ? reals : spectrum;
            last.scale *= packs && !line.is_inverse ? 0.5 : 1;
        }
        const bool pads = shape[step.axis] < line.inputs();
        if (is_smooth)
            return sweep(points, shape, step.axis, pads, first, last);

        // Bluestein's convolution, whose inverse transform is the conjugate of a forward one.
        const Index length = static_cast<Index>(local::bit_ceil(static_cast<std::uint64_t>(2 * points - 1)));
        Shape padded = shape;
        padded[step.axis] = length;
        const Source spectrum = temporary(complex_type, padded);
        const Source filter = tables_.filter(points, length, [&](const Source& given, const Source& result) {
            sweep(length, {length}, 0, false, {End::of(given, false), SweepSpec::complex, length},
                  {End::of(result, true), SweepSpec::complex, length});
        });
        first.factors = last.factors = tables_.chirp(points);
        sweep(length, shape, step.axis, pads, first, {End::of(spectrum, true), SweepSpec::complex, length});
        sweep(length, padded, step.axis, false, {End::of(spectrum, false), SweepSpec::complex, length, -1, filter},
              last);
    }

    /// Runs the sweeps of forward complex transforms of `length` points.
    void sweep(Index length, Shape shape, std::size_t axis, bool pads, const Edge& first, const Edge& last) const {
        SweepSpec common;
        common.has_columns = has_columns(shape, axis) ? 1 : 0;
        fourier::Radices lengths;
        lengths.add(length);
        if (length > local::max<Index>(longest_sweep(common.has_columns != 0), 1))
            lengths = sweep_lengths(length, longest_sweep(true));
        common.is_split = lengths.count > 1 ? 1 : 0;
        const Index available = shape[axis];
        shape[axis] = length;
        Source operand;
        for (Index number = 0, done = 1; number < lengths.count; done *= lengths.stages[number++]) {
            const bool is_last = number + 1 == lengths.count;
            const Source result = is_last ? Source() : temporary(complex_type, shape);
            const End read = End::of(operand, false);
            const End written = End::of(result, true);
            const Edge from = number == 0 ? first : Edge{read, SweepSpec::complex, length};
            const Edge to = is_last ? last : Edge{written, SweepSpec::complex, length};
            SweepSpec spec = common;
            spec.length = static_cast<Field>(lengths.stages[number]);
            spec.reads = from.form;
            spec.writes = to.form;
            spec.pads = number == 0 && pads ? 1 : 0;
            spec.crops = to.count < length ? 1 : 0;
            spec.scales_input = from.factors.is_memory() ? 1 : 0;
            spec.scales_output = to.factors.is_memory() ? 1 : 0;
            spec.has_twiddles = number > 0 ? 1 : 0;
            SweepKernel<T> kernel(spec, from.end, to.end, shape, axis, element_count(shape) / spec.length);
            kernel.index("AVAILABLE", available);
            kernel.index("DONE", done);
            launch(kernel, spec, length, from, to);
            operand = result;
        }
    }

    void launch(SweepKernel<T>& kernel, const SweepSpec& spec, Index length, const Edge& from, const Edge& to) const {
        kernel.index("INPUTS", from.count);
        kernel.index("OUTPUTS", to.count);
        kernel.index("PARTS", length / spec.length);
        kernel.number("SIGN", from.sign);
        kernel.number("REAL_SCALE", to.scale);
        kernel.number("IMAGINARY_SCALE", to.scale * to.sign);
        // The kernel's arguments do not own the tables, and one may push another out of the cache.
        List<Source> held;
        kernel.table("TWIDDLES", held.push_back(tables_.twiddles(spec)));
        if (spec.reads == SweepSpec::packed_spectrum || spec.writes == SweepSpec::packed_spectrum)
            kernel.table("REAL_TWIDDLES", held.push_back(tables_.real_twiddles(2 * length, from.sign < 0)));
        if (spec.has_twiddles != 0) {
            kernel.table("ROOTS", held.push_back(tables_.roots(length)));
            kernel.index("SHIFT", FourierTables<T>::shift_of(length));
        }
        if (spec.scales_input != 0)
            kernel.table("INPUT_FACTORS", from.factors);
        if (spec.scales_output != 0)
            kernel.table("OUTPUT_FACTORS", to.factors);
        kernel.run(report_);
    }

    PassReport* report_;
    FourierTables<T> tables_;
};

template <class T>
inline constexpr Evaluator device_evaluator = splitting_evaluator<OpenCL, &FourierPass<T>::run>;

} // namespace ocl

template <class T>
const Evaluator* Fourier<OpenCL>::evaluator() {
    return &ocl::device_evaluator<T>;
}

} // namespace WEFT_ABI
} // namespace weft::detail
