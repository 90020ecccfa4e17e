#pragma once

// The epilogue of a GEMM kernel: the parameters, the arguments and the source of `finish`, the function through which
// the kernel stores each sum.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/product/output.hpp>

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class EpiloguePlan : Signature {
public:
    struct Frame {
        Field sum_type = 0;
        Field turned = 0;
        Field run = 1;                ///< how many adjacent sums it takes at once: 1 or 4
        std::array<Field, 3> ranks{}; ///< of the batch, the row and the column
        Field inputs = 0;
        Field first_scalar = 0;
    };

    /// Unless it `specialises`, one kernel serves nearly all strides.
    EpiloguePlan(const Output& output, DType sum, bool wide, bool specialises, bool turned, bool takes_runs)
        : is_crowded_(output.sources.size() > 8) {
        wide_indices = wide ? 1 : 0;
        frame_ = {static_cast<Field>(sum), turned ? 1 : 0, takes_runs ? run_length(output, turned, specialises) : 1};
        Output::Axes axes;
        std::size_t section = 0;
        for (const Output::Axes* own : {&output.batch, &output.row, &output.column}) {
            const std::size_t first = axes.size();
            const std::size_t least = specialises ? 0 : own == &output.row ? 3 : 1;
            for (std::size_t rank = own->size(); rank < least; ++rank)
                axes.push_back({1, 0, 0});
            axes.insert(axes.end(), own->begin(), own->end());
            for (std::size_t axis = first; axis < axes.size(); ++axis)
                extents_.push_back(axis == first ? none : arguments_.add_index(axes[axis].extent));
            frame_.ranks[section++] = static_cast<Field>(axes.size() - first);
        }
        frame_.inputs = static_cast<Field>(output.inputs);
        frame_.first_scalar = arguments_.add_trace(output.trace);
        for (std::size_t number = 0; number < output.sources.size(); ++number)
            add_access(output.sources[number], number >= output.inputs, axes, specialises);
    }

    EpiloguePlan(const EpiloguePlan&) = delete;
    EpiloguePlan& operator=(const EpiloguePlan&) = delete;
    ~EpiloguePlan() = default;

    using Signature::check_required_double;
    using Signature::uses_double;
    using Signature::uses_type;

    static Field run_length(const Output& output, bool turned, bool specialises) {
        const Output::Axes& along = turned ? output.row : output.column;
        return specialises && !along.empty() && along.back().extent % 4 == 0 ? 4 : 1;
    }

    [[nodiscard]] const Frame& frame() const { return frame_; }
    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] std::string key() const { return key_with('p', frame_, accesses_, strides_); }

    /// Writes the function, and the macros that pass its parameters on. The type SUM must be defined.
    void write(CodeWriter& code) const {
        std::string names;
        for (std::size_t i = 0; i < parameters.size(); ++i)
            names += text(", p", i);
        // Only the kernel's own parameters say `restrict`: Oclgrind cannot run the code that `restrict` on an inlined
        // function compiles to.
        code.line("#define EPILOGUE_LIST(restrict) , ", CodeWriter::parameter_list(*this));
        code.line("#define EPILOGUE_PARAMETERS EPILOGUE_LIST()");
        code.line("#define EPILOGUE_ARGUMENTS ", names);
        code.block("INLINE void finish(INDEX batch, INDEX row, INDEX column, const SUM* sums EPILOGUE_PARAMETERS)",
                   [&] {
                       write_positions(code);
                       for (std::size_t number = 0; number < accesses_.size(); ++number)
                           write_start(code, number);
                       for (Field lane = 0; lane < frame_.run; ++lane)
                           code.block("", [&] { write_lane(code, lane); });
                       for (std::size_t number = inputs(); number < accesses_.size(); ++number)
                           write_store(code, number);
                   });
    }

private:
    /// How a source is read or written.
    struct Access {
        enum Kind : Field { product, index, elements, vector };

        Kind kind;
        Field type;
        Field buffer = none;
        Field offset = none;
    };

    [[nodiscard]] std::size_t inputs() const { return static_cast<std::size_t>(frame_.inputs); }

    [[nodiscard]] std::size_t run_axis() const {
        return extents_.size() - 1 - static_cast<std::size_t>(frame_.turned != 0 ? frame_.ranks[2] : 0);
    }

    /// Among many sources, equal strides and offsets share a parameter, to fit the device's space for arguments.
    Field add_index(Index value) {
        if (!is_crowded_)
            return arguments_.add_index(value);
        const auto [known, is_new] = indices_.try_emplace(value);
        if (is_new)
            known->second = arguments_.add_index(value);
        return known->second;
    }

    void add_access(const Source& source, bool is_written, const Output::Axes& axes, bool specialises) {
        if (Epilogue::is_product(source)) {
            accesses_.push_back({Access::product, frame_.sum_type});
            strides_.resize(strides_.size() + axes.size());
            return;
        }
        bool is_vector = frame_.run == 4 && source.layout.offset() % 4 == 0;
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const Index stride = Output::stride(source, axes[axis]);
            is_vector = is_vector && (axis == run_axis() ? stride == 1 : stride % 4 == 0);
            strides_.push_back(specialises && (stride == 0 || stride == 1) ? Coefficient{static_cast<Field>(stride)}
                                                                           : Coefficient{0, add_index(stride)});
        }
        const Access::Kind kind = is_vector ? Access::vector : Access::elements;
        accesses_.push_back({source.is_index() ? Access::index : kind, static_cast<Field>(source.type),
                             arguments_.add_buffer(source, is_written), add_index(source.layout.offset())});
    }

    /// Declares the position on each axis, as i0, i1 and so on.
    void write_positions(CodeWriter& code) const {
        constexpr std::array<const char*, 3> names{"batch", "row", "column"};
        std::size_t axis = extents_.size();
        for (std::size_t section = names.size(); section-- > 0;) {
            const char* name = names[section];
            for (Field rank = frame_.ranks[section]; rank > 1; --rank) {
                --axis;
                code.line("const INDEX i", axis, " = (UINDEX)", name, " % (UINDEX)p", extents_[axis], ";");
                code.line(name, " = (UINDEX)", name, " / (UINDEX)p", extents_[axis], ";");
            }
            if (frame_.ranks[section] > 0)
                code.line("const INDEX i", --axis, " = ", name, ";");
        }
    }

    /// Declares where a source's run starts, and the variable that holds a target's run or an input's vector.
    void write_start(CodeWriter& code, std::size_t number) const {
        const Access& access = accesses_[number];
        if (access.kind == Access::product)
            return;
        std::string sum = text("p", access.offset);
        for (std::size_t axis = 0; axis < extents_.size(); ++axis)
            CodeWriter::add_term(sum, text("i", axis), strides_[number * extents_.size() + axis]);
        code.line("const INDEX at", number, " = ", sum, ";");
        const std::string type = CodeWriter::vector_type(access.type, frame_.run);
        if (number >= inputs())
            code.line(type, " run", number, ";");
        else if (access.kind == Access::vector)
            code.line("const ", type, " run", number, " = *(global const ", type, "*)(p", access.buffer, " + at",
                      number, ");");
    }

    [[nodiscard]] std::string position(std::size_t number, Field lane) const {
        std::string sum = text("at", number);
        if (lane > 0)
            CodeWriter::add_term(sum, text(lane), strides_[number * extents_.size() + run_axis()]);
        return sum;
    }

    [[nodiscard]] std::string variable(std::size_t number, Field lane) const {
        return text("run", number, frame_.run == 1 ? "" : CodeWriter::component(accesses_[number].type, lane));
    }

    void write_lane(CodeWriter& code, Field lane) const {
        const DType type = static_cast<DType>(frame_.sum_type);
        const std::string sum = code.stored(type, text("as_", c_type(code.computed(type)), "(sums[", lane, "])"));
        const auto input = [&](std::size_t number) {
            const Access& access = accesses_[number];
            return access.kind == Access::product  ? sum
                   : access.kind == Access::index  ? position(number, lane)
                   : access.kind == Access::vector ? variable(number, lane)
                                                   : text("p", access.buffer, "[", position(number, lane), "]");
        };
        const std::vector<std::string> results =
            traces[0] == nullptr ? std::vector<std::string>{sum} : code.values(*traces[0], frame_.first_scalar, input);
        for (std::size_t target = 0; target < results.size(); ++target)
            code.line(variable(inputs() + target, lane), " = ", results[target], ";");
    }

    void write_store(CodeWriter& code, std::size_t number) const {
        const Access& access = accesses_[number];
        if (access.kind == Access::vector) {
            code.line("*(global ", CodeWriter::vector_type(access.type, frame_.run), "*)(p", access.buffer, " + at",
                      number, ") = run", number, ";");
            return;
        }
        for (Field lane = 0; lane < frame_.run; ++lane)
            code.line("p", access.buffer, "[", position(number, lane), "] = ", variable(number, lane), ";");
    }

    bool is_crowded_;
    std::map<Index, Field> indices_;
    Frame frame_;
    Arguments arguments_{*this};
    std::vector<Field> extents_; ///< the parameter of each axis but the outermost of the batch, the row and the column
    std::vector<Access> accesses_;
    std::vector<Coefficient> strides_; ///< of each source on each axis
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
