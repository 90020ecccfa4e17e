#pragma once

// Builds and launches the kernels of a GEMM or a convolution, or only describes them.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/recycling.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/embedded/product.hpp>
#include <weft/opencl/embedded/quick_fma.hpp>
#include <weft/opencl/embedded/short_float.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/map/pass.hpp>
#include <weft/opencl/product/epilogue_plan.hpp>
#include <weft/opencl/product/problem.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// One launch of a file that follows product.cl.
struct ProductKernel {
    struct Macro {
        const char* name;
        Index value;
    };

    const char* name;
    const char* file;
    std::vector<Macro> macros;
    Index items = 0;
    Index group = 0; ///< 0 if any size will do
    bool turned = false;
    bool takes_runs = true;
    std::string (*library)() = nullptr; ///< code that comes before the file
    const Source* sums = nullptr;       ///< those of an earlier kernel, whose buffer is then the last argument
};

class ProductLauncher {
public:
    /// With a report, it only describes the kernels there.
    explicit ProductLauncher(PassReport* report) : context_(&driver::Context::current()), report_(report) {}

    [[nodiscard]] const driver::DeviceInfo& device() const { return context_->device(); }
    [[nodiscard]] bool plans_for_gpu() const { return device().description.is_gpu; }
    [[nodiscard]] bool only_reports() const { return report_ != nullptr; }

    [[nodiscard]] Source allocate(DType type, const Shape& shape,
                                  Pool::Lifetime lifetime = Pool::Lifetime::passing) const {
        check_shape("product", shape);
        const Index bytes = element_count(shape) * static_cast<Index>(size_of(type));
        if (report_ == nullptr && lifetime == Pool::Lifetime::passing && bytes != 0)
            return allocate_for<OpenCL>(WorkKeeper::Purpose::temporary, "product", type, shape);
        if (report_ == nullptr)
            return {make_recycled<const DeviceBuffer>(static_cast<std::size_t>(bytes), lifetime), Layout(shape), type};
        report_->scratch_bytes += lifetime == Pool::Lifetime::passing ? bytes : 0;
        return imaginary_memory("product", type, shape);
    }

    /// Scratch for (batches, rows, columns), which lies column by column if it is `turned`, that is transposed.
    [[nodiscard]] Source allocate_matrices(DType type, Index batches, Index rows, Index columns, bool turned,
                                           Pool::Lifetime lifetime = Pool::Lifetime::passing) const {
        Source memory = allocate(type, {batches, rows, columns}, lifetime);
        if (turned)
            memory.layout = {memory.shape(), {rows * columns, 1, rows}, 0};
        return memory;
    }

    /// Rearranges an operand. A report gets the kernel's source, so that a model builds it beside the others.
    void copy(const Source& from, Source to) const {
        const Job job = make_job(nullptr, {&from, 1}, {&to, 1});
        if (report_ == nullptr)
            return Engine<OpenCL>::run_map<all_sizes>(job);
        Pass pass{{}, job.targets};
        pass.stages.push_back(unfused_stage(job, DType::boolean));
        PassReport own;
        run_map_pass(pass, &own);
        add_source(own.source);
    }

    /// A form of the right operand, from `pack(lifetime)`. A layer's is made once.
    template <class Pack>
    [[nodiscard]] Source packed(const Problem& problem, Index key, const Pack& pack) const {
        if (problem.packed == nullptr)
            return pack(Pool::Lifetime::passing);
        if (report_ != nullptr)
            return pack(Pool::Lifetime::lasting);
        check_device(problem.right, *context_);
        const ObserverScope once(nullptr); // a recording does not repeat the packing
        return problem.packed->get(key, [&] { return pack(Pool::Lifetime::lasting); });
    }

    /// False, with nothing launched, if the kernel turns out not to allow the group that it needs.
    bool launch(const Problem& problem, const ProductKernel& kernel) const { // NOLINT(modernize-use-nodiscard)
        const bool wide = reach(problem, kernel) > narrow_index_limit;
        const EpiloguePlan epilogue(problem.output, problem.type, wide, plans_for_gpu(), kernel.turned,
                                    kernel.takes_runs);
        const Narrowed<ProductGeometry> narrow = narrowed(problem.geometry);
        std::vector<driver::KernelArgument> arguments{
            buffer(problem.left), buffer(problem.right),
            wide ? driver::KernelArgument{{}, sizeof(problem.geometry), false, &problem.geometry}
                 : driver::KernelArgument{{}, sizeof(narrow), false, narrow.data()}};
        arguments.insert(arguments.end(), epilogue.arguments().values().begin(), epilogue.arguments().values().end());
        if (kernel.sums != nullptr)
            arguments.push_back(buffer(*kernel.sums));
        if (report_ != nullptr) {
            context_->check_arguments(arguments);
            report_->method +=
                text(report_->method.empty() ? "" : ", then ", kernel.name, " by ", kernel.items, " work-items");
            add_source(source(problem, kernel, epilogue, wide));
            return true;
        }

        epilogue.check_required_double(*context_);
        const driver::Context::Kernel built = context_->kernel(key(problem, kernel, epilogue), [&] {
            context_->check_arguments(arguments);
            return source(problem, kernel, epilogue, wide);
        });
        const Index limit = static_cast<Index>(built->group_limit);
        if (kernel.group > limit)
            return false;
        const Index group = kernel.group > 0 ? kernel.group : local::min<Index>(limit, plans_for_gpu() ? 128 : 16);
        context_->launch(built, arguments, static_cast<std::size_t>(kernel.items), static_cast<std::size_t>(group));
        return true;
    }

private:
    void add_source(const std::string& code) const { report_->source += (report_->source.empty() ? "" : "\n") + code; }

    [[nodiscard]] driver::KernelArgument buffer(const Source& source) const {
        if (report_ != nullptr)
            return {{}, sizeof(cl_mem)};
        check_device(source, *context_);
        return {element_bytes(reinterpret_cast<std::uintptr_t>(source.storage().handle), sizeof(cl_mem)),
                sizeof(cl_mem)};
    }

    /// The greatest number that a kernel computes, near enough.
    static Index reach(const Problem& problem, const ProductKernel& kernel) {
        const ProductGeometry& g = problem.geometry;
        Index padding = 0;
        for (const ProductGeometry::ImageAxis* axis : {&g.down, &g.across}) {
            const Index last = (axis->places - 1) * axis->stride + (axis->taps - 1) * axis->dilation;
            padding += local::max(last, axis->before) * local::max<Index>(local::abs(axis->left), 1);
        }
        Index most = std::max({kernel.items, g.outputs() * g.parts, g.k_size(), g.down.extent, g.across.extent, padding,
                               footprint(problem.left.layout).end, footprint(problem.right.layout).end});
        if (kernel.sums != nullptr)
            most = local::max(most, footprint(kernel.sums->layout).end);
        for (const Source& source : problem.output.sources) {
            const Interval range = footprint(source.layout);
            most = std::max({most, -range.begin, range.end});
        }
        return most;
    }

    static std::string key(const Problem& problem, const ProductKernel& kernel, const EpiloguePlan& epilogue) {
        std::string bytes = epilogue.key();
        const auto add = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof(value)); };
        add(reinterpret_cast<std::uintptr_t>(kernel.file));
        add(problem.left.type);
        add(problem.right.type);
        for (const ProductKernel::Macro& macro : kernel.macros)
            add(static_cast<Field>(macro.value));
        return bytes;
    }

    static void define_operand(CodeWriter& code, const char* name, DType type) {
        code.line("#define ", name, " ", c_type(type));
        code.line("#define WIDEN_", name, "(value, zero) ",
                  is_short_float(type) ? c_conversion(DType::f32, type, "value")
                  : size_of(type) == 1 ? "((SUM)(value) - (SUM)(zero))"
                                       : text("((SUM)", code.loaded(type, "(value)"), ")"));
    }

    [[nodiscard]] std::string source(const Problem& problem, const ProductKernel& kernel, const EpiloguePlan& epilogue,
                                     bool wide) const {
        CodeWriter code(false);
        code.line("#pragma OPENCL FP_CONTRACT OFF");
        if (problem.type == DType::f64 || epilogue.uses_double())
            code.enable_double();
        code.line("#define INLINE static inline __attribute__((always_inline))");
        code.line("#define INDEX ", wide ? "long" : "int");
        code.line("#define UINDEX ", wide ? "ulong" : "uint");
        code.line("#define SUM ", is_float(problem.type) ? "" : "u", c_type(code.computed(problem.type)));
        code.line("#define IS_FLOAT ", is_float(problem.type) ? 1 : 0);
        define_operand(code, "LEFT", problem.left.type);
        define_operand(code, "RIGHT", problem.right.type);
        code.line("#define UNROLLS ", plans_for_gpu() ? 1 : 0);
        code.line("#define TURNED ", epilogue.frame().turned);
        code.line("#define RUN ", epilogue.frame().run);
        for (const ProductKernel::Macro& macro : kernel.macros)
            code.line("#define ", macro.name, " ", macro.value);
        if (is_short_float(problem.left.type) || is_short_float(problem.right.type) ||
            epilogue.uses_type(is_short_float))
            code.line(embedded::short_float_cl);
        code.line(embedded::quick_fma_cl);
        epilogue.write(code);
        return code.take() + embedded::product_cl + (kernel.library != nullptr ? kernel.library() : "") + kernel.file;
    }

    driver::Context* context_;
    PassReport* report_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
