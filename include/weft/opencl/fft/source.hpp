#pragma once

// Writes the body of a sweep's kernel. Its parameters have the upper-case names that opencl/fft/pass.hpp gives them.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/quick_fma.hpp>
#include <weft/opencl/fft/butterflies.hpp>
#include <weft/opencl/fft/ends.hpp>
#include <weft/opencl/fft/sweep.hpp>
#include <weft/opencl/kernel/code_writer.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

template <class T, class Writer = CodeWriter>
class SweepSource {
public:
    SweepSource(Writer& code, const SweepSpec& spec, const SweepEnds<Writer>& ends)
        : code_(&code), spec_(spec), ends_(&ends) {}

    static std::string library(bool is_wide) {
        return text(embedded::quick_fma_cl, "#define UINDEX ", is_wide ? "ulong" : "uint", "\n#define POINT ",
                    c_type(dtype_of<T>), "2\n\nPOINT times(POINT a, POINT b) {\n",
                    "    return (POINT)(QUICK_FMA(a.x, b.x, -(a.y * b.y)), QUICK_FMA(a.x, b.y, a.y * b.x));\n}\n");
    }

    void write() const {
        fourier::Radices radices = spec_.radices();
        if (radices.count == 0)
            radices.add(1);
        const bool pairs_up = spec_.writes == SweepSpec::packed_spectrum;
        write_positions(radices.count > 1 || pairs_up);
        Stage stage{0, static_cast<Field>(radices.stages[0]), spec_.length / static_cast<Field>(radices.stages[0])};
        declare(stage);
        for_each_point(stage, [&] {
            code_->line("const uint i = j + k * ", stage.count, ";");
            write_load();
            code_->line(stage.point(), " = z;");
        });
        write_butterflies(stage);
        while (stage.number + 1 < radices.count) {
            const Field radix = static_cast<Field>(radices.stages[stage.number + 1]);
            const Stage next{stage.number + 1, radix, spec_.length / radix, stage.done * stage.radix};
            write_exchange(stage, next, text("j + k * ", next.count));
            write_butterflies(stage = next);
        }
        if (pairs_up)
            return write_pairs(stage);
        for_each_point(stage, [&] {
            code_->line("const uint i = ", stage.destination(), ";");
            code_->line("POINT z = ", stage.point(), ";");
            write_store();
        });
    }

private:
    /// Point `k` of butterfly `j` is private to the work-item that takes `j` in one of its turns.
    struct Stage {
        Field number;
        Field radix;
        Field count;    ///< of the butterflies
        Field done = 1; ///< the length of the transforms that the earlier stages have made

        [[nodiscard]] std::string point(const std::string& k = "k") const {
            return text("points", number, "[turn][", k, "]");
        }
        [[nodiscard]] std::string destination() const {
            return text("j / ", done, " * ", done * radix, " + j % ", done, " + k * ", done);
        }
    };

    void write_positions(bool has_buffer) const {
        Writer& code = *code_;
        if (has_buffer) {
            code.line("local ", spec_.shares_parts != 0 ? c_type(dtype_of<T>) : "POINT", " buffer[",
                      spec_.pitch() * spec_.teams, "];");
            code.line("#define SHARED(i) buffer[",
                      spec_.is_interleaved() ? text("((i) + (i) / 16) * ", spec_.teams, " + team")
                                             : text("(i) + (i) / 16 + team * ", spec_.pitch()),
                      "]");
        }
        code.line("const uint item = get_local_id(0);");
        const Field inner = spec_.is_interleaved() ? spec_.teams : spec_.team;
        code.line("const uint team = item ", spec_.is_interleaved() ? "% " : "/ ", inner, ";");
        code.line("const uint member = item ", spec_.is_interleaved() ? "/ " : "% ", inner, ";");
        code.line("INDEX line = (INDEX)get_group_id(0) * ", spec_.teams, " + team;");
        code.line("const bool is_live = item < ", spec_.team * spec_.teams, " && line < COUNT;");
        code.line("line = is_live ? line : 0;");
        if (spec_.is_split != 0) {
            const bool is_outer = spec_.has_columns != 0;
            code.line("const INDEX part = (UINDEX)line ", is_outer ? "/ (UINDEX)(COUNT / PARTS);" : "% (UINDEX)PARTS;");
            code.line("line = (UINDEX)line ", is_outer ? "% (UINDEX)(COUNT / PARTS);" : "/ (UINDEX)PARTS;");
            code.line("const INDEX phase = (UINDEX)part % (UINDEX)DONE;");
        }
        ends_->write_starts(code);
    }

    void declare(const Stage& stage) const {
        code_->line("POINT points", stage.number, "[", divide_up(stage.count, spec_.team), "][", stage.radix, "];");
    }

    template <class Body>
    void for_each_butterfly(const Stage& stage, const Body& body) const {
        code_->loop("turn", 0, static_cast<Field>(divide_up(stage.count, spec_.team)), [&] {
            code_->line("const uint j = member + turn * ", spec_.team, ";");
            code_->block(stage.count % spec_.team == 0 ? "if (is_live)" : text("if (is_live && j < ", stage.count, ")"),
                         body);
        });
    }

    template <class Body>
    void for_each_point(const Stage& stage, const Body& body) const {
        for_each_butterfly(stage, [&] { code_->loop("k", 0, stage.radix, body); });
    }

    void synchronize() const {
        if (spec_.team > 1)
            code_->line("barrier(CLK_LOCAL_MEM_FENCE);");
    }

    /// Passes the results of a stage through local memory. Each point of the next stage is the one at `origin`.
    void write_exchange(const Stage& stage, const Stage& next, const std::string& origin) const {
        declare(next);
        for (Field round = 0; round <= spec_.shares_parts; ++round) {
            const char* const part = spec_.shares_parts == 0 ? "" : round == 0 ? ".x" : ".y";
            if (stage.number > 0 || round > 0)
                synchronize();
            for_each_point(stage,
                           [&] { code_->line("SHARED(", stage.destination(), ") = ", stage.point(), part, ";"); });
            synchronize();
            for_each_point(next, [&] { code_->line(next.point(), part, " = SHARED(", origin, ");"); });
        }
    }

    void write_butterflies(const Stage& stage) const {
        for_each_butterfly(stage, [&] {
            if (stage.done > 1)
                code_->loop("k", 1, stage.radix, [&] {
                    code_->line(stage.point(), " = times(", stage.point(), ", TWIDDLES[k * ", stage.done, " + j % ",
                                stage.done, "]);");
                });
            std::vector<std::string> points;
            points.reserve(static_cast<std::size_t>(stage.radix));
            for (Field k = 0; k < stage.radix; ++k)
                points.push_back(stage.point(text(k)));
            write_butterfly(TracedButterflies<T>::of_radix(stage.radix), points);
        });
    }

    void write_butterfly(const Trace& trace, const std::vector<std::string>& points) const {
        code_->block("", [&] {
            const std::vector<std::string> parts = code_->values(
                trace, 0, [&](std::size_t part) { return points[part / 2] + (part % 2 == 0 ? ".x" : ".y"); });
            for (std::size_t k = 0; k < points.size(); ++k)
                code_->line(points[k], " = (POINT)(", parts[2 * k], ", ", parts[2 * k + 1], ");");
        });
    }

    void write_pairs(const Stage& last) const {
        Writer& code = *code_;
        const Stage pairs{last.number + 1, 2, spec_.length / 2 + 1};
        write_exchange(last, pairs, text("k == 0 || j == 0 ? j : ", spec_.length, " - j"));
        for_each_butterfly(pairs, [&] {
            code.line("POINT twiddle = REAL_TWIDDLES[j];");
            write_butterfly(TracedButterflies<T>::of_reals(), {pairs.point("0"), pairs.point("1"), "twiddle"});
            code.loop("k", 0, 2, [&] {
                code.line("const uint i = k == 0 ? j : ", spec_.length, " - j;");
                code.line("POINT z = ", pairs.point(), ";");
                code.block("if (k == 0 || i != j)", [&] { write_store(); });
            });
        });
    }

    void write_element(const char* variable, const std::string& position) const {
        code_->block(spec_.pads != 0 ? text("if (", position, " < AVAILABLE)") : "", [&] {
            code_->line("const INDEX at = ", position, ";");
            ends_->write_load(*code_, variable);
        });
    }

    /// Declares `z`, which is point `i` of the team's transform. An inverse is the conjugate of a forward transform.
    void write_load() const {
        Writer& code = *code_;
        code.line("const INDEX place = ", spec_.is_split != 0 ? "part + (INDEX)i * PARTS;" : "i;");
        code.line("POINT z = 0;");
        code.block(spec_.scales_input != 0 ? "if (place < INPUTS)" : "", [&] {
            if (spec_.reads == SweepSpec::packed_reals) {
                write_element("z.x", "2 * place");
                write_element("z.y", "2 * place + 1");
            } else if (spec_.reads == SweepSpec::packed_spectrum) {
                code.line("POINT high = 0, twiddle = REAL_TWIDDLES[i];");
                write_element("z", "place");
                write_element("high", text(spec_.length, " - place"));
                code.line("if (i == 0) z.y = high.y = 0;");
                write_butterfly(TracedButterflies<T>::of_reals(), {"z", "high", "twiddle"});
            } else if (spec_.reads == SweepSpec::half_spectrum) {
                write_element("z", "min(place, INPUTS - place)");
                code.line("z.y = place == 0 || 2 * place == INPUTS ? 0 : 2 * place < INPUTS ? z.y : -z.y;");
            } else {
                write_element(spec_.reads == SweepSpec::reals ? "z.x" : "z", "place");
            }
            if (spec_.reads != SweepSpec::reals && spec_.reads != SweepSpec::packed_reals)
                code.line("z.y *= SIGN;");
            if (spec_.scales_input != 0)
                code.line("z = times(z, INPUT_FACTORS[place]);");
        });
        if (spec_.has_twiddles != 0) {
            code.line("const INDEX power = phase * (INDEX)i * (PARTS / DONE);");
            code.line(
                "z = times(z, times(ROOTS[power & ((1 << SHIFT) - 1)], ROOTS[(1 << SHIFT) + (power >> SHIFT)]));");
        }
    }

    /// Stores `z`, which is point `i` of the team's result.
    void write_store() const {
        Writer& code = *code_;
        code.line("const INDEX place = ",
                  spec_.is_split != 0 ? text("(part - phase) * ", spec_.length, " + phase + (INDEX)i * DONE;") : "i;");
        const auto put = [&](const char* value, const char* position) {
            code.block("", [&] {
                code.line("const INDEX at = ", position, ";");
                ends_->write_store(code, value);
            });
        };
        code.block(spec_.crops != 0 ? "if (place < OUTPUTS)" : "", [&] {
            if (spec_.scales_output != 0)
                code.line("z = times((POINT)(z.x, -z.y), OUTPUT_FACTORS[place]);");
            code.line("z *= (POINT)(REAL_SCALE, IMAGINARY_SCALE);");
            if (spec_.writes == SweepSpec::packed_reals) {
                put("z.x", "2 * place");
                put("z.y", "2 * place + 1");
            } else {
                put(spec_.writes == SweepSpec::reals ? "z.x" : "z", "place");
            }
        });
    }

    Writer* code_;
    SweepSpec spec_;
    const SweepEnds<Writer>* ends_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
