#pragma once

// What the parts of the generator of kernels over rows share: where a work-item is, and its loads and stores.
//
//     row, k0 ...    its first row, and that on each kept axis      member, team, spacing   its place among its team
//     start          where the chunk starts in the row              at[i]                   where its step i does
//     i, j           loops over steps and the lanes of a vector     m                       the loop over its rows
//     in0, s0 ...    the values of an access, and of a computation

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/reduce/spec.hpp>

#include <cstddef>
#include <string>
#include <utility>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class RowWriter : public CodeWriter {
public:
    explicit RowWriter(const RowSpec& spec) : CodeWriter(spec.shape.unrolled != 0), spec_(&spec), shape_(spec.shape) {}

    [[nodiscard]] const RowSpec& spec() const { return *spec_; }
    [[nodiscard]] const RowAccess& access(Field number) const {
        return spec_->accesses[static_cast<std::size_t>(number)];
    }

    /// The row that the loops over elements are at, among the work-item's own.
    [[nodiscard]] const char* own_row() const { return shape_.across != 0 ? "j" : "0"; }

    template <class Body>
    void each_element(const Body& body) {
        loop("i", 0, shape_.steps, [&] { loop("j", 0, shape_.vector, body); });
    }

    template <class Body>
    void each_row(const Body& body) {
        loop("m", 0, shape_.own_rows(), body);
    }

    void declare(Field type, const std::string& name, bool per_row) {
        line(c_type(static_cast<DType>(type)), " ", name,
             per_row ? text("[", shape_.own_rows(), "];") : text("[", shape_.steps, "][", shape_.vector, "];"));
    }

    void locate_row() {
        line("const int item = get_local_id(0), team = 1 << p", +RowSpec::team_shift, ";");
        line("const int teams = get_local_size(0) >> p", +RowSpec::team_shift, ";");
        line(shape_.across != 0 ? "const int member = item / teams, own = item % teams, spacing = teams;"
                                : text("const int member = item & (team - 1), own = item >> p", +RowSpec::team_shift,
                                       ", spacing = 1;"));
        // Neighbouring groups take neighbouring memory.
        line("const INDEX group = get_group_id(0), parts = p", +RowSpec::parts,
             ", blocks = get_num_groups(0) / parts;");
        line(shape_.across != 0 ? "const INDEX part = group / blocks, block = group % blocks;"
                                : "const INDEX part = group % parts, block = group / parts;");
        line("const INDEX row = ", times("(block * teams + own)", shape_.own_rows()), ";");
        line("const bool has_row = row < p", +RowSpec::rows, ";");
        line("const INDEX begin = part * p", +RowSpec::part_length, ";");
        line("const INDEX end = min(begin + p", +RowSpec::part_length, ", p", +RowSpec::length, ");");
        decompose("has_row ? row : 0", "k", RowSpec::extents, shape_.kept_rank);
    }

    /// Runs the body for each chunk. A resident row has one, whose arrays then stay in scope.
    template <class Body>
    void each_chunk(bool is_first_sweep, const Body& body) {
        if (shape_.resident == 0) {
            block(text("for (INDEX start = begin; start < end; start += team * ", shape_.own_length(), ")"), [&] {
                locate_steps();
                body();
            });
            return;
        }
        if (is_first_sweep) {
            line("const INDEX start = 0;");
            locate_steps();
        }
        body();
    }

    void load(Field number) {
        const RowAccess& from = access(number);
        const std::string name = text("in", number);
        declare(from.type, name, from.per_row != 0);
        if (from.per_row != 0) {
            // A work-item without a row stands at the first one, which another group may be writing.
            each_row([&] {
                line(name, "[m] = ", is_written(from.buffer) ? "!has_row ? 0 : " : "", element(from, "m", ""), ";");
            });
            has_read_target_ = has_read_target_ || is_written(from.buffer);
            return;
        }
        loop("i", 0, shape_.steps, [&] {
            decompose("at[i]", "r", RowSpec::extents + shape_.kept_rank, shape_.reduced_rank);
            if (from.as_vectors == 0) {
                loop("j", 0, shape_.vector,
                     [&] { line(name, "[i][j] = inside[i] ? ", element(from, "j", ""), " : 0;"); });
                return;
            }
            const std::string type = vector_type(from.type, shape_.vector);
            line(type, " v = 0;");
            line("if (inside[i]) v = *(global const ", type, "*)&", element(from, "", ""), ";");
            for (Field lane = 0; lane < shape_.vector; ++lane)
                line(name, "[i][", lane, "] = v", component(from.type, lane), ";");
        });
    }

    void store_elements(const RowAccess& to, const std::string& name) {
        loop("i", 0, shape_.steps, [&] {
            decompose("at[i]", "r", RowSpec::extents + shape_.kept_rank, shape_.reduced_rank);
            if (to.as_vectors == 0) {
                loop("j", 0, shape_.vector,
                     [&] { line("if (inside[i]) ", element(to, "j", ""), " = ", name, "[i][j];"); });
                return;
            }
            std::string lanes;
            for (Field lane = 0; lane < shape_.vector; ++lane)
                lanes += text(lane == 0 ? "" : ", ", name, "[i][", lane, "]");
            const std::string type = vector_type(to.type, shape_.vector);
            line("if (inside[i]) *(global ", type, "*)&", element(to, "", ""), " = (", type, ")(", lanes, ");");
        });
    }

    /// Every member of a team loads the values of its row, so in place one may store only once all have.
    void store_rows(const RowAccess& to, const std::string& name) {
        if (std::exchange(has_read_target_, false) && shape_.alone == 0)
            line("barrier(CLK_GLOBAL_MEM_FENCE);");
        each_row([&] { line("if (has_row && member == 0) ", element(to, "m", "part"), " = ", name, "[m];"); });
    }

    /// The element of an access in a lane of the vector. That of a row may be one of a part.
    [[nodiscard]] std::string element(const RowAccess& of, const std::string& lane, const std::string& part) const {
        std::string sum = of.offset.parameter == none ? "" : text("p", of.offset.parameter);
        const auto add_axes = [&](const char* name, Field rank, const std::array<Coefficient, max_rank>& strides,
                                  bool has_lanes) {
            for (Field axis = 0; axis < rank; ++axis) {
                const bool moves = has_lanes && axis + 1 == rank && !lane.empty();
                add_term(sum, moves ? text("(", name, axis, " + ", lane, ")") : text(name, axis),
                         strides[static_cast<std::size_t>(axis)]);
            }
        };
        add_axes("k", shape_.kept_rank, of.kept, shape_.across != 0);
        if (of.per_row == 0)
            add_axes("r", shape_.reduced_rank, of.reduced, shape_.across == 0);
        else if (!part.empty())
            add_term(sum, part, of.reduced[0]);
        sum = sum.empty() ? "0" : sum;
        return of.buffer == none ? text("(", sum, ")") : text("p", of.buffer, "[", sum, "]");
    }

private:
    [[nodiscard]] bool is_written(Field buffer) const {
        return buffer != none && spec_->parameters[static_cast<std::size_t>(buffer)].kind == Parameter::buffer;
    }

    /// Declares the position of a row-major index on each axis.
    void decompose(const std::string& index, const char* name, Field first_extent, Field rank) {
        line("INDEX ", name, "0 = ", index, ";");
        for (Field axis = rank - 1; axis > 0; --axis)
            line("const INDEX ", name, axis, " = ", name, "0 % p", first_extent + axis, "; ", name, "0 /= p",
                 first_extent + axis, ";");
    }

    void locate_steps() {
        const Field width = shape_.vector / shape_.own_rows();
        line("INDEX at[", shape_.steps, "];");
        line("bool inside[", shape_.steps, "];");
        loop("i", 0, shape_.steps, [&] {
            line("at[i] = start + ",
                 times(shape_.adjacent != 0 ? text("(member * ", shape_.steps, " + i)") : "(i * team + member)", width),
                 ";");
            line("inside[i] = has_row && at[i] < end;");
        });
    }

    const RowSpec* spec_;
    RowShape shape_;
    bool has_read_target_ = false;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
