#pragma once

// Builds and launches the kernel of one sweep.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/fft/ends.hpp>
#include <weft/opencl/fft/source.hpp>
#include <weft/opencl/fft/sweep.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

template <class T>
class SweepKernel : Signature {
public:
    /// It transforms `count` lines, or parts of lines, which run along `axis` of `shape`.
    SweepKernel(const SweepSpec& spec, const fourier::End& from, const fourier::End& to, const Shape& shape,
                std::size_t axis, Index count)
        : Signature{is_wide(from) || is_wide(to) || count > narrow_index_limit / spec.length ? 1 : 0,
                    sizeof(T) == sizeof(float),
                    {},
                    {}},
          spec_(spec), count_(count), ends_(arguments_, from, to, shape, axis) {
        index("COUNT", count);
    }

    SweepKernel(const SweepKernel&) = delete;
    SweepKernel& operator=(const SweepKernel&) = delete;
    ~SweepKernel() = default;

    // Each of these adds a parameter, which the source knows by `name`.

    void index(const char* name, Index value) { add(name, arguments_.add_index(value)); }
    void table(const char* name, const Source& source) { add(name, arguments_.add_buffer(source, false)); }

    void number(const char* name, double value) {
        const unsigned_t<sizeof(T)> bits = local::bit_cast<unsigned_t<sizeof(T)>>(static_cast<T>(value));
        add(name, arguments_.add_scalar(dtype_of<T>, element_bytes(bits, sizeof(T))));
    }

    /// With a report, it only describes the kernel there.
    void run(PassReport* report) {
        driver::Context& context = driver::Context::current();
        const driver::DeviceInfo& device = context.device();
        // Barriers make a kernel several times slower to build on a CPU, and no faster to run.
        std::size_t limit =
            device.description.is_gpu ? local::bit_floor(local::min<std::size_t>(device.widest_group, 256)) : 1;
        for (;;) {
            spec_.choose_teams(static_cast<Index>(limit), SweepSpec::capacity(device, 2 * sizeof(T)));
            const std::size_t group = static_cast<std::size_t>(spec_.group);
            if (report != nullptr) {
                context.check_arguments(arguments_.values());
                report->method += text(report->method.empty() ? "" : ", then ", "transforms of ", spec_.length,
                                       " points by teams of ", spec_.team);
                report->source += text(report->source.empty() ? "" : "\n", source(device));
                return;
            }
            const driver::Context::Kernel kernel =
                arguments_.kernel(key_with('f', spec_, ends_.accesses, ends_.extents, ends_.strides, numbers_),
                                  [&] { return source(device); });
            if (group <= kernel->group_limit)
                return context.launch(kernel, arguments_.values(),
                                      static_cast<std::size_t>(divide_up(count_, spec_.teams)) * group, group);
            limit = kernel->group_limit;
        }
    }

private:
    static bool is_wide(const fourier::End& end) {
        bool wide = false;
        for (const List<Source>* sources : {&end.inputs, &end.targets}) {
            for (const Source& source : *sources)
                wide = wide || footprint(source.layout).end > narrow_index_limit;
        }
        return wide;
    }

    void add(const char* name, Field parameter) {
        names_.push_back(name);
        numbers_.push_back(parameter);
    }

    [[nodiscard]] std::string source(const driver::DeviceInfo& device) const {
        // A small group leaves each work-item more points than registers could hold.
        CodeWriter code(device.description.is_gpu && spec_.length <= 64 * spec_.team);
        const auto body = [&] {
            for (std::size_t i = 0; i < names_.size(); ++i)
                code.line("#define ", names_[i], " p", numbers_[i]);
            SweepSource<T>(code, spec_, ends_).write();
        };
        code.program(*this, SweepSource<T>::library(wide_indices != 0).c_str(), body, spec_.group);
        return code.take();
    }

    SweepSpec spec_;
    Index count_;
    Arguments arguments_{*this};
    SweepEnds<> ends_;
    std::vector<const char*> names_;
    std::vector<Field> numbers_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
