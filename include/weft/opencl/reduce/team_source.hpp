#pragma once

// The source with which a team of work-items reduces or scans its row, by way of local memory.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/reduce/spec.hpp>
#include <weft/opencl/reduce/writer.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The parts of a state of the computation `n` are the arrays `NAMEn_0`, `NAMEn_1` and so on.
class TeamSource {
public:
    using Input = std::function<std::string(std::size_t)>;

    TeamSource(RowWriter& writer, Field number)
        : out_(&writer), shape_(writer.spec().shape),
          own_(&writer.spec().computations[static_cast<std::size_t>(number)]), number_(number) {
        const Trace& combine = *writer.spec().trace(*own_, RowSpec::combine);
        for (const std::uint32_t result : combine.results)
            types_.push_back(combine.code[result].type);
    }

    /// The parts of a state, each followed by the subscripts.
    [[nodiscard]] std::vector<std::string> state(const char* name, const std::string& subscripts) const {
        std::vector<std::string> parts;
        parts.reserve(types_.size());
        for (std::size_t part = 0; part < types_.size(); ++part)
            parts.push_back(text(name, number_, "_", part, subscripts));
        return parts;
    }

    void begin_reduction() {
        declare("total", true);
        out_->each_row([&] { assign(state("total", "[m]"), run(RowSpec::identity, {})); });
    }

    /// A chunk has a total of its own, which keeps the rounding errors of a long sum small.
    void reduce_chunk(const Input& input) {
        const std::vector<std::string> own = state("chunk", text("[", out_->own_row(), "]"));
        out_->block("", [&] {
            declare("chunk", true);
            out_->each_row([&] { assign(state("chunk", "[m]"), run(RowSpec::identity, {})); });
            out_->each_element([&] {
                out_->block("if (inside[i])", [&] {
                    std::vector<std::string> lifted = state("lifted", "");
                    const std::vector<std::string> values = run(RowSpec::lift, input);
                    for (std::size_t part = 0; part < types_.size(); ++part)
                        out_->line("const ", c_type(types_[part]), " ", lifted[part], " = ", values[part], ";");
                    combine(own, own, lifted);
                });
            });
            out_->each_row([&] { combine(state("total", "[m]"), state("total", "[m]"), state("chunk", "[m]")); });
        });
    }

    /// Leaves the team's total with each of its members.
    void end_reduction() {
        if (shape_.alone != 0)
            return;
        const std::vector<std::string> total = state("total", "[m]");
        out_->each_row([&] { assign(shared("item"), total); });
        out_->block("for (int half_team = team / 2; half_team > 0; half_team /= 2)", [&] {
            if (shape_.shuffles != 0)
                round_in_sub_group(total);
            barrier();
            out_->block("if (member < half_team)", [&] {
                out_->each_row([&] {
                    combine(total, total, shared("item + half_team * spacing"));
                    assign(shared("item"), total);
                });
            });
        });
        barrier();
        out_->each_row([&] { assign(total, shared("item - member * spacing")); });
        barrier();
    }

    void finish_reduction(const std::string& result) {
        const std::vector<std::string> total = state("total", "[m]");
        out_->each_row(
            [&] { assign({result + "[m]"}, run(RowSpec::finish, [&](std::size_t part) { return total[part]; })); });
    }

    /// The total is that of all the chunks before, once there are any.
    void begin_scan() {
        declare("total", true);
        out_->each_row([&] {
            assign(
                state("total", "[m]"),
                {own_->carry == none ? "0" : out_->element(out_->access(own_->carry), "m", "max(part - 1, (INDEX)0)")});
        });
    }

    /// Elements beyond the end of the row come last, so they spoil nothing but the total of its last chunk.
    void scan_chunk(const std::string& result, const std::string& input) {
        const std::vector<std::string> own = state("chunk", text("[", out_->own_row(), "]"));
        const std::vector<std::string> each = state("chunk", "[m]");
        const std::vector<std::string> total = state("total", "[m]");
        const std::vector<std::string> element{result + "[i][j]"};
        const std::string has_total = own_->carry == none ? "start > begin" : "start > 0";
        out_->block("", [&] {
            declare("chunk", true);
            out_->each_element([&] {
                out_->block(shape_.across != 0 ? "if (i == 0)" : "if (i == 0 && j == 0)",
                            [&] { assign(own, {input}); });
                out_->block("else", [&] { combine(own, own, {input}); });
                assign(element, own);
            });
            if (shape_.alone != 0) {
                out_->block(text("if (", has_total, ")"), [&] {
                    out_->each_element(
                        [&] { combine(element, state("total", text("[", out_->own_row(), "]")), element); });
                    out_->each_row([&] { combine(each, total, each); });
                });
                out_->each_row([&] { assign(total, each); });
                return;
            }
            out_->block("for (int distance = 1; distance < team; distance *= 2)", [&] {
                out_->each_row([&] { assign(shared("item"), each); });
                barrier();
                out_->block("if (member >= distance)",
                            [&] { out_->each_row([&] { combine(each, shared("item - distance * spacing"), each); }); });
                barrier();
            });
            out_->block(text("if (", has_total, ")"), [&] { out_->each_row([&] { combine(each, total, each); }); });
            out_->each_row([&] { assign(shared("item"), each); });
            barrier();
            out_->each_row([&] {
                assign(each, {text("member > 0 ? ", shared("item - spacing")[0], " : ", total[0])});
                assign(total, shared("item + (team - 1 - member) * spacing"));
            });
            out_->block(text("if (member > 0 || ", has_total, ")"),
                        [&] { out_->each_element([&] { combine(element, own, element); }); });
            barrier();
        });
    }

private:
    void barrier() { out_->line("barrier(CLK_LOCAL_MEM_FENCE);"); }

    /// Once a team's members lie in one sub-group, they combine the same values without a barrier.
    void round_in_sub_group(const std::vector<std::string>& total) {
        out_->line("#if defined(__opencl_c_subgroups) && defined(cl_khr_subgroup_shuffle_relative)");
        out_->block("if (get_max_sub_group_size() % (2 * half_team * spacing) == 0)", [&] {
            out_->each_row([&] {
                const std::vector<std::string> other = state("other", "");
                for (std::size_t part = 0; part < types_.size(); ++part)
                    out_->line("const ", c_type(types_[part]), " ", other[part], " = sub_group_shuffle_down(",
                               total[part], ", half_team * spacing);");
                out_->block("if (member < half_team)", [&] { combine(total, total, other); });
            });
            out_->block("if (member == 0 && half_team == 1)",
                        [&] { out_->each_row([&] { assign(shared("item"), total); }); });
            out_->line("continue;");
        });
        out_->line("#endif");
    }

    void declare(const char* name, bool per_row) {
        const std::vector<std::string> parts = state(name, "");
        for (std::size_t part = 0; part < types_.size(); ++part)
            out_->declare(static_cast<Field>(types_[part]), parts[part], per_row);
    }

    /// The state of a work-item's row `m` in local memory, where the wider parts come first to stay aligned.
    [[nodiscard]] std::vector<std::string> shared(const std::string& item) const {
        std::vector<std::string> parts;
        for (std::size_t part = 0; part < types_.size(); ++part) {
            const std::size_t size = size_of(types_[part]);
            std::size_t before = 0;
            for (std::size_t other = 0; other < types_.size(); ++other)
                before += size_of(types_[other]) > size || (size_of(types_[other]) == size && other < part)
                              ? size_of(types_[other]) / size
                              : 0;
            parts.push_back(text("((local ", c_type(types_[part]), "*)p", +RowSpec::shared_memory, ")[(",
                                 CodeWriter::plus("m", static_cast<Field>(before) * shape_.own_rows()),
                                 ") * team * teams + ", item, "]"));
        }
        return parts;
    }

    /// A phase without a trace passes on its inputs.
    std::vector<std::string> run(RowSpec::Phase phase, const Input& input) {
        if (const Trace* trace = out_->spec().trace(*own_, phase))
            return out_->values(*trace, own_->first_scalars[static_cast<std::size_t>(phase)], input);
        std::vector<std::string> inputs;
        inputs.reserve(types_.size());
        for (std::size_t part = 0; part < types_.size(); ++part)
            inputs.push_back(input(part));
        return inputs;
    }

    void assign(const std::vector<std::string>& to, const std::vector<std::string>& from) {
        for (std::size_t part = 0; part < to.size(); ++part)
            out_->line(to[part], " = ", from[part], ";");
    }

    void combine(const std::vector<std::string>& to, const std::vector<std::string>& a,
                 const std::vector<std::string>& b) {
        out_->block("", [&] {
            assign(to, run(RowSpec::combine,
                           [&](std::size_t input) { return input < a.size() ? a[input] : b[input - a.size()]; }));
        });
    }

    RowWriter* out_;
    RowShape shape_;
    const RowComputation* own_;
    Field number_;
    std::vector<DType> types_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
