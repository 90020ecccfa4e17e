#pragma once

// Writes the OpenCL C of a kernel over rows from its spec, sweep by sweep.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/reduce/spec.hpp>
#include <weft/opencl/reduce/team_source.hpp>
#include <weft/opencl/reduce/writer.hpp>

#include <bit>
#include <cstddef>
#include <string>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class RowGenerator {
public:
    explicit RowGenerator(const RowSpec& spec) : spec_(&spec), out_(spec), is_loaded_(spec.accesses.size()) {}

    std::string source() && {
        out_.program(*spec_, "", [&] {
            out_.locate_row();
            finish_rows(0);
            for (Field number = 0; number < spec_->shape.sweeps; ++number) {
                sweep(number);
                finish_rows(number + 1);
            }
        });
        return out_.take();
    }

private:
    template <class Visit>
    void for_each_computation(const Visit& visit) const {
        for (std::size_t number = 0; number < spec_->computations.size(); ++number) {
            if (spec_->computations[number].role != RowComputation::idle)
                visit(spec_->computations[number], static_cast<Field>(number));
        }
    }

    /// What a computation's trace means by one of its inputs, inside the loops over elements or over rows.
    [[nodiscard]] TeamSource::Input inputs_of(const RowComputation& computation) const {
        return [this, &computation](std::size_t number) {
            const RowLink& link = spec_->link(computation, static_cast<Field>(number));
            const bool per_row = link.access != none
                                     ? out_.access(link.access).per_row != 0
                                     : spec_->computations[static_cast<std::size_t>(link.computation)].per_row != 0;
            const bool in_rows = computation.per_row != 0 && computation.role == RowComputation::map;
            return text(link.access != none ? text("in", link.access) : text("s", link.computation),
                        per_row ? text("[", in_rows ? "m" : out_.own_row(), "]") : "[i][j]");
        };
    }

    void load_feeds(const RowComputation& computation) {
        for (Field feed = 0; feed < computation.feeds; ++feed) {
            const Field access = spec_->link(computation, feed).access;
            if (access != none && !is_loaded_[static_cast<std::size_t>(access)]) {
                is_loaded_[static_cast<std::size_t>(access)] = true;
                out_.load(access);
            }
        }
    }

    [[nodiscard]] const RowAccess& output(const RowComputation& computation, Field number) const {
        return out_.access(spec_->link(computation, computation.feeds + number).access);
    }

    /// A computation with several outputs has an array for each.
    static std::string result(Field computation, Field output) {
        return output == 0 ? text("s", computation) : text("s", computation, "_", output);
    }

    void sweep(Field number) {
        const bool is_resident = spec_->shape.resident != 0;
        const auto for_each_running = [&](const auto& visit) {
            for_each_computation([&](const RowComputation& computation, Field index) {
                const Field first_sweep = std::countr_zero(static_cast<unsigned>(computation.sweeps));
                if (computation.runs_in(number) && (!is_resident || first_sweep == number))
                    visit(computation, index);
            });
        };
        for_each_running([&](const RowComputation& computation, Field index) {
            if (computation.reduces())
                TeamSource(out_, index).begin_reduction();
        });
        const auto run_chunks = [&] {
            for_each_running([&](const RowComputation& computation, Field index) {
                if (computation.role != RowComputation::map && !computation.reduces())
                    TeamSource(out_, index).begin_scan();
            });
            out_.each_chunk(number == 0, [&] {
                // All the loads come first, so that they are in flight together.
                for_each_running([&](const RowComputation& computation, Field) { load_feeds(computation); });
                for_each_running(
                    [&](const RowComputation& computation, Field index) { run_chunk(computation, index); });
            });
            for_each_running([&](const RowComputation& computation, Field index) {
                if (computation.role == RowComputation::scan_total)
                    out_.store_rows(output(computation, 0), TeamSource(out_, index).state("total", "")[0]);
            });
        };
        if (is_resident) {
            run_chunks();
        } else {
            const std::vector<bool> loaded_before = is_loaded_;
            out_.block("", run_chunks);
            is_loaded_ = loaded_before;
        }
    }

    void run_chunk(const RowComputation& computation, Field index) {
        if (computation.reduces()) {
            TeamSource(out_, index).reduce_chunk(inputs_of(computation));
            return;
        }
        if (computation.role == RowComputation::map) {
            map(computation, index);
        } else {
            out_.declare(computation.type, result(index, 0), false);
            TeamSource(out_, index).scan_chunk(result(index, 0), inputs_of(computation)(0));
        }
        for (Field number = 0; computation.role != RowComputation::scan_total && number < computation.outputs; ++number)
            out_.store_elements(output(computation, number), result(index, number));
    }

    void map(const RowComputation& computation, Field index) {
        const bool per_row = computation.per_row != 0;
        const Trace* trace = spec_->trace(computation, 0);
        const Field count = computation.outputs > 0 ? computation.outputs : 1;
        for (Field number = 0; number < count; ++number)
            out_.declare(computation.outputs > 0 ? output(computation, number).type : computation.type,
                         result(index, number), per_row);
        const auto body = [&] {
            const TeamSource::Input input = inputs_of(computation);
            const std::vector<std::string> values =
                trace == nullptr ? std::vector{input(0)} : out_.values(*trace, computation.first_scalars[0], input);
            for (Field number = 0; number < count; ++number)
                out_.line(result(index, number),
                          per_row ? "[m] = " : "[i][j] = ", values[static_cast<std::size_t>(number)], ";");
        };
        per_row ? out_.each_row(body) : out_.each_element(body);
    }

    /// Computes the values of rows that become known after so many sweeps.
    void finish_rows(Field sweeps) {
        for_each_computation([&](const RowComputation& computation, Field index) {
            if (computation.per_row == 0 || computation.ready != sweeps)
                return;
            std::vector<std::string> results;
            if (computation.role == RowComputation::map) {
                load_feeds(computation);
                map(computation, index);
            } else {
                TeamSource team(out_, index);
                team.end_reduction();
                if (computation.role == RowComputation::reduce_part) {
                    results = team.state("total", "");
                } else {
                    out_.declare(computation.type, result(index, 0), true);
                    team.finish_reduction(result(index, 0));
                }
            }
            for (Field number = 0; number < computation.outputs; ++number)
                out_.store_rows(output(computation, number),
                                results.empty() ? result(index, number) : results[static_cast<std::size_t>(number)]);
        });
    }

    const RowSpec* spec_;
    RowWriter out_;
    std::vector<bool> is_loaded_; // for each access, whether its array is in scope
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
