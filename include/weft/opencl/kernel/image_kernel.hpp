#pragma once

// What the kernels that gather from an image share: they are fixed loops around traced arithmetic, with one work-item
// for each element or pixel of a contiguous target.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class ImageKernel : public Signature {
public:
    /// `family` and `variant` tell apart the sources that have the same parameters and traces.
    ImageKernel(char family, Field variant, std::span<const Source> inputs, const Source& target)
        : family_(family), variant_(variant) {
        bool is_wide = footprint(target.layout).end > narrow_index_limit;
        for (const Source& input : inputs)
            is_wide = is_wide || footprint(input.layout).end > narrow_index_limit;
        wide_indices = is_wide ? 1 : 0;
    }

    ImageKernel(const ImageKernel&) = delete;
    ImageKernel& operator=(const ImageKernel&) = delete;
    ~ImageKernel() = default;

    // Each of these adds a parameter, which the source knows by `name`.

    void index(const char* name, Index value) { names_.emplace_back(name, arguments_.add_index(value)); }

    void number(const char* name, DType type, const ElementBytes& value) {
        names_.emplace_back(name, arguments_.add_scalar(type, value));
    }

    /// The name stands for the start of the buffer. Sources in one buffer share it.
    void buffer(const char* name, const Source& source, bool is_written = false) {
        names_.emplace_back(name, arguments_.add_buffer(source, is_written));
    }

    /// A piece of arithmetic, with the parameter of its first scalar.
    struct Part {
        const Trace* trace;
        Field first_scalar;
    };

    Part part(const Trace& trace) { return {&trace, arguments_.add_trace(&trace)}; }

    /// Writes a block that gives each variable in `results` its value.
    static void assign(CodeWriter& code, const Part& part, const std::vector<std::string>& results,
                       const std::vector<std::string>& inputs) {
        code.block("", [&] {
            const std::vector<std::string> values =
                code.values(*part.trace, part.first_scalar, [&](std::size_t number) { return inputs[number]; });
            for (std::size_t i = 0; i < results.size(); ++i)
                code.line(results[i], " = ", values[i], ";");
        });
    }

    /// Runs the source that `body(code)` writes, with `item` from 0 to `items`.
    template <class Body>
    void run(Index items, const char* library, const Body& body) {
        index("ITEMS", items);
        std::vector<Field> numbers;
        numbers.reserve(names_.size());
        for (const std::pair<const char*, Field>& name : names_)
            numbers.push_back(name.second);
        const driver::Context::Kernel kernel = arguments_.kernel(key_with(family_, variant_, numbers), [&] {
            CodeWriter code(false);
            code.program(*this, library, [&] {
                for (const std::pair<const char*, Field>& name : names_)
                    code.line("#define ", name.first, " p", name.second);
                code.line("const INDEX item = get_global_id(0);");
                code.block("if (item < ITEMS)", [&] { body(code); });
            });
            return code.take();
        });
        driver::Context::current().launch(kernel, arguments_.values(), static_cast<std::size_t>(items),
                                          local::min<std::size_t>(kernel->group_limit, 256));
    }

private:
    char family_;
    Field variant_;
    Arguments arguments_{*this};
    std::vector<std::pair<const char*, Field>> names_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
