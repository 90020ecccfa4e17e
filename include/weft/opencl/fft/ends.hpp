#pragma once

// The parameters and the source through which a sweep reads and writes the elements of a line: those of a node's
// prologue and epilogue, or plain memory.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/message.hpp>
#include <weft/core/planner.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/signature.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// It is a template so that only a file with transforms compiles it.
template <class Writer = CodeWriter>
class SweepEnds {
public:
    struct Access {
        enum Role : Field { read, transform, read_by_epilogue, written };

        Role role;
        Field buffer = none; ///< none for positions
        Field offset = none;
        Coefficient step{}; ///< along the line
    };

    /// The lines run along `axis` of `shape`.
    SweepEnds(Arguments& arguments, const fourier::End& from, const fourier::End& to, const Shape& shape,
              std::size_t axis)
        : prologue_(static_cast<const Trace*>(from.program)), epilogue_(static_cast<const Trace*>(to.program)),
          first_scalars_{arguments.add_trace(prologue_), arguments.add_trace(epilogue_)} {
        const auto coefficient = [&](Index stride) {
            return stride == 0 || stride == 1 ? Coefficient{static_cast<Field>(stride)}
                                              : Coefficient{0, arguments.add_index(stride)};
        };
        List<Shape> batch_strides;
        const auto add = [&](const List<Source>& sources, typename Access::Role role) {
            for (const Source& source : sources) {
                if (source.is_node()) {
                    accesses.push_back({Access::transform});
                    continue;
                }
                accesses.push_back({role, arguments.add_buffer(source, role == Access::written),
                                    arguments.add_index(source.layout.offset()),
                                    coefficient(source.layout.strides()[axis])});
                batch_strides.push_back(fourier::without_axis(source.layout.strides(), axis));
            }
        };
        add(from.inputs, Access::read);
        add(to.inputs, Access::read_by_epilogue);
        add(to.targets, Access::written);
        Shape batch = fourier::without_axis(shape, axis);
        merge_axes(batch, batch_strides, 0);
        for (std::size_t other = 1; other < batch.size(); ++other)
            extents.push_back(arguments.add_index(batch[other]));
        for (const Shape& own : batch_strides) {
            for (const Index stride : own)
                strides.push_back(stride == 0 ? Coefficient{} : Coefficient{0, arguments.add_index(stride)});
        }
    }

    /// Declares where each source's part of the line number `line` starts.
    void write_starts(Writer& code) const {
        for (std::size_t axis = extents.size(); axis > 0; --axis) {
            code.line("const INDEX i", axis, " = (UINDEX)line % (UINDEX)p", extents[axis - 1], ";");
            code.line("line = (UINDEX)line / (UINDEX)p", extents[axis - 1], ";");
        }
        code.line("const INDEX i0 = line;");
        const Coefficient* stride = strides.data();
        for (std::size_t number = 0; number < accesses.size(); ++number) {
            if (accesses[number].role == Access::transform)
                continue;
            std::string sum = text("p", accesses[number].offset);
            for (std::size_t axis = 0; axis <= extents.size(); ++axis)
                Writer::add_term(sum, text("i", axis), *stride++);
            code.line("const INDEX start", number, " = ", sum, ";");
        }
    }

    /// Assigns element `at` of the operand's line to a variable.
    void write_load(Writer& code, const std::string& variable) const {
        const auto input = [&](std::size_t number) { return element(number); };
        const std::string value =
            prologue_ == nullptr ? input(0) : code.values(*prologue_, first_scalars_[0], input)[0];
        code.line(variable, " = ", value, ";");
    }

    /// Stores a value as element `at` of the transform's line.
    void write_store(Writer& code, const std::string& value) const {
        std::size_t first = 0;
        while (accesses[first].role == Access::read)
            ++first;
        const auto input = [&](std::size_t number) {
            return accesses[first + number].role == Access::transform ? value : element(first + number);
        };
        const std::vector<std::string> results =
            epilogue_ == nullptr ? std::vector<std::string>{value} : code.values(*epilogue_, first_scalars_[1], input);
        for (std::size_t target = 0; target < results.size(); ++target)
            code.line(element(accesses.size() - results.size() + target), " = ", results[target], ";");
    }

    std::vector<Access> accesses;
    std::vector<Field> extents;       ///< the parameter of each axis of the batch but the outermost
    std::vector<Coefficient> strides; ///< of each source in memory, on each axis of the batch

private:
    [[nodiscard]] std::string element(std::size_t number) const {
        const Access& access = accesses[number];
        std::string position = text("start", number);
        Writer::add_term(position, "at", access.step);
        return access.buffer == none ? position : text("p", access.buffer, "[", position, "]");
    }

    const Trace* prologue_;
    const Trace* epilogue_;
    fourier::Row<Field, 2> first_scalars_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
