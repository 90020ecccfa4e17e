#pragma once

// Runs a family of operators for many seeds. docs/internals/testing.md lists the environment variables that choose
// them.

#include "differential/trial.hpp"
#include "support/backends.hpp"

#if defined(WEFT_TEST_OPENCL)
#include "support/disguise.hpp"
#endif

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

/// How many seeds a quick run takes. A device builds kernels for each new layout, so it gets few.
struct Rounds {
    std::uint32_t cpu;
    std::uint32_t device;
    std::uint32_t tidy = 0; ///< more for a device, of a family whose tidy rounds share their kernels
};

using Family = void (*)(Trial&);

inline std::optional<std::uint32_t> setting(const char* variable) {
    const char* value = std::getenv(variable);
    if (value == nullptr)
        return std::nullopt;
    const std::string text = value;
    if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string::npos)
        throw std::invalid_argument(std::string(variable) + " must be a number of 1 to 9 digits, not \"" + text + "\"");
    return static_cast<std::uint32_t>(std::stoul(text));
}

inline bool stays_small() {
    return setting("WEFT_TEST_SMALL").value_or(0) != 0;
}

/// Repeats a round on one thread. Any result that equals its reference bit for bit needs no second run.
inline void check_as_on_one_thread(Trial& trial, Family on_host) {
    const std::vector<Array> threaded = trial.approximations();
    if (threaded.empty() || wf::num_threads() == 1)
        return;
    INFO("On " << wf::num_threads() << " threads, and then on one");
    const Threads one(1);
    trial.restart();
    CHECK_NOTHROW(on_host(trial));
    for (std::size_t i = 0; i < threaded.size(); ++i)
        trial.check("the bits of a result", threaded[i], trial.approximations().at(i));
}

/// Without `on_device`, only the CPU runs.
inline void run_round(const std::string& name, std::uint32_t seed, Family on_host, Family on_device) {
    INFO("To repeat: " << (stays_small() ? "WEFT_TEST_SMALL=1 " : "") << "WEFT_TEST_SEED=" << seed
                       << " WEFT_TEST_ROUNDS=1 weft_test_differential \"" << name << "\"");
    Trial trial(seed, !stays_small());
    const Threads threads(Random(~seed).pick({1, 2, 3, 7, 16, 64}));
    CHECK_NOTHROW(on_host(trial));
    check_as_on_one_thread(trial, on_host);
#if defined(WEFT_TEST_OPENCL)
    if (on_device == nullptr)
        return;
    trial.restart();
    std::optional<AsOnGpu> as_on_gpu;
    std::optional<AsOnNoGpu> as_on_no_gpu;
    if (trial.swaps_kernels() && on_real_gpu())
        as_on_no_gpu.emplace();
    else if (trial.swaps_kernels())
        as_on_gpu.emplace();
    CHECK_NOTHROW(on_device(trial));
#else
    static_cast<void>(on_device);
#endif
}

inline void run_family(const std::string& name, const Rounds& quick, Family on_host, Family on_device) {
    using Clock = std::chrono::steady_clock;
    const std::optional<std::uint32_t> rounds = setting("WEFT_TEST_ROUNDS");
    const std::optional<std::uint32_t> seconds = setting("WEFT_TEST_SECONDS");
    std::uint32_t seed = setting("WEFT_TEST_SEED").value_or(0);
    if (seconds && !rounds) {
        for (const Clock::time_point end = Clock::now() + std::chrono::seconds(*seconds); Clock::now() < end;)
            run_round(name, seed++, on_host, on_device);
        WARN(name << " ran the seeds from " << setting("WEFT_TEST_SEED").value_or(0) << " to " << seed - 1);
        return;
    }
    for (std::uint32_t left = rounds.value_or(on_device == nullptr ? quick.cpu : quick.device); left > 0; --left)
        run_round(name, seed++, on_host, on_device);
    for (std::uint32_t left = rounds || on_device == nullptr || stays_small() ? 0 : quick.tidy; left > 0; --left) {
        while (!Trial(seed).is_tidy())
            ++seed;
        run_round(name, seed++, on_host, on_device);
    }
}

} // namespace test

#define WEFT_DIFFERENTIAL_TEST_CASE(name, function, ...)                                                               \
    template <class B>                                                                                                 \
    static void function(::test::Trial& trial);                                                                        \
    TEST_CASE(name " (Cpu)") {                                                                                         \
        ::test::run_family(name " (Cpu)", {__VA_ARGS__}, function<wf::Cpu>, nullptr);                                  \
    }                                                                                                                  \
    WEFT_ON_DEVICE(name " (OpenCL)", ([] {                                                                             \
                       ::test::run_family(name " (OpenCL)", {__VA_ARGS__}, function<wf::Cpu>, function<wf::OpenCL>);   \
                   }))                                                                                                 \
    template <class B>                                                                                                 \
    static void function(::test::Trial& trial)

/// A test case whose body runs for each backend `B`, with a `trial` for each seed. The name is followed by `Rounds`.
#define DIFFERENTIAL_TEST_CASE(name, ...) WEFT_DIFFERENTIAL_TEST_CASE(name, WEFT_TEST_FUNCTION, __VA_ARGS__)
