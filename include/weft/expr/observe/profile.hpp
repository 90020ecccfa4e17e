#pragma once

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/platform/clock.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/execute.hpp>

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A number with so many decimals, in any locale, with spaces before it to fill `width`. NaN is written as 0.
WEFT_PLANNING inline std::string decimal_text(double number, std::size_t decimals, std::size_t width = 0) {
    for (std::size_t i = 0; i < decimals; ++i)
        number *= 10;
    std::string digits = text(number > 0 ? static_cast<Index>(local::rint(number)) : 0);
    digits.insert(0, digits.size() > decimals ? 0 : decimals + 1 - digits.size(), '0');
    digits.insert(digits.size() - decimals, 1, '.');
    return digits.insert(0, digits.size() < width ? width - digits.size() : 0, ' ');
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {

/// The passes that `wf::profile` has timed, in the order in which they ran.
struct Profile {
    /// One pass over memory, or one kernel or copy of a device.
    struct Pass {
        std::string description; ///< for people: its wording may change
        double start = 0;        ///< in seconds from the start of the profile
        double seconds = 0;
        bool is_on_device = false;
    };

    std::vector<Pass> passes;
    double seconds = 0; ///< of the whole call, with the time between the passes

    /// Prints a table of the passes.
    template <class Traits>
    WEFT_TAGGED friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                                    const Profile& profile) {
        double total = 0;
        for (const Pass& pass : profile.passes)
            total += pass.seconds;
        const auto row = [&](double part, const std::string& words) {
            stream << detail::decimal_text(1000 * part, 4, 10) << detail::decimal_text(100 * part / total, 2, 8) << "  "
                   << words << '\n';
        };
        stream << "        ms       %  pass\n";
        for (const Pass& pass : profile.passes)
            row(pass.seconds, pass.description);
        row(total, detail::text(profile.passes.size(), profile.passes.size() == 1 ? " pass" : " passes"));
        return stream;
    }
};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// Times each piece of work alone, so it waits for a device before and after. A template, so that only a file that
/// profiles compiles it.
template <class Host>
class Profiler final : public Observer {
public:
    Profiler() : Observer(false) {}

    [[nodiscard]] Profile finish() && {
        profile_.seconds = clock_seconds() - start_;
        return std::move(profile_);
    }

    void run_pass(const void* erased) override {
        const ObservedPass& observed = *static_cast<const ObservedPass*>(erased);
        const Evaluator& evaluator =
            observed.evaluator != nullptr ? *observed.evaluator : *Engine<Host>::map_evaluator();
        time(observed.wait, [&] { evaluator.run(*observed.pass); });
        profile_.passes.back().description =
            text(describe(*observed.pass), ", ", evaluator.report(*observed.pass).method);
    }

    void perform(const std::shared_ptr<const Action>& action, const char* label) override {
        time(action->wait, [&] { run_alone(*action); });
        profile_.passes.back().description = label;
    }

private:
    template <class Work>
    void time(void (*wait)(), const Work& work) {
        if (wait != nullptr)
            wait();
        const double start = clock_seconds();
        work();
        if (wait != nullptr)
            wait();
        profile_.passes.push_back({{}, start - start_, clock_seconds() - start, wait != nullptr});
    }

    Profile profile_;
    double start_ = clock_seconds();
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Calls `work` once, and times each pass of the statements, recordings and models that this thread runs meanwhile.
template <std::invocable Work>
[[nodiscard]] Profile profile(Work&& work) {
    detail::refuse_recording("it makes a profile; profile the recording instead");
    detail::Profiler<std::conditional_t<detail::always_false<Work>, Work, Cpu>> profiler;
    {
        const detail::ObserverScope scope(&profiler);
        std::forward<Work>(work)();
    }
    return std::move(profiler).finish();
}

} // namespace WEFT_ABI
} // namespace weft
