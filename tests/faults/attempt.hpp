#pragma once

// Runs an action while chosen calls fail, and looks for what it has left behind.

#include "faults/injector.hpp"
#include "support/backends.hpp"

#include <chrono>
#include <cstdint>
#include <functional>
#include <new>
#include <string>
#include <string_view>
#include <thread>

namespace faults {

/// Fails some of the calls whose names begin with `prefix`, counted from 0.
struct Fault {
    std::string_view prefix;
    int error;
    std::int64_t first = 0;
    bool persists = false; ///< whether the later ones fail too
};

struct Outcome {
    std::string call; ///< the first that was failed; empty if the action made too few
    std::string error;

    /// Whether there was no error, or one that says what ran out.
    [[nodiscard]] bool is_clear() const {
        return error.empty() || (!call.empty() && (error == "bad_alloc" || test::contains(error, "out of memory")));
    }
};

/// Any other exception than `std::bad_alloc` and `wf::DeviceError` passes through.
inline Outcome attempt(const Fault& fault, const std::function<void()>& action) {
    Outcome outcome;
    std::string_view failed;
    std::int64_t calls = 0;
    try {
        const Watch watch([&](std::string_view call) {
            const std::int64_t number = call.starts_with(fault.prefix) ? calls++ : -1;
            failed = number == fault.first ? call : failed;
            return number == fault.first || (fault.persists && number > fault.first) ? fault.error : 0;
        });
        action();
    } catch (const std::bad_alloc&) {
        outcome.error = "bad_alloc";
    } catch (const wf::DeviceError& error) {
        outcome.error = error.what();
    }
    outcome.call = failed;
    return outcome;
}

/// What is held once the backend is idle and the pools are empty.
template <class B>
Holdings settled() {
    wf::synchronize<B>();
    wf::release_memory<B>();
    wf::release_memory<wf::Cpu>();
    return holdings();
}

/// What is held beyond `before`, in words.
template <class B>
std::string leaks_since(Holdings before) {
    // A driver may call back, which frees a block, a little after its queue has finished.
    for (int turn = 0; !test::on_cpu<B> && turn < 5000 && settled<B>()["blocks"] > before["blocks"]; ++turn)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::string leaks;
    for (const auto& [kind, count] : settled<B>()) {
        if (count != before[kind] && kind != "bytes")
            leaks += std::to_string(count - before[kind]) + " " + std::string(kind) + "; ";
    }
    return leaks;
}

} // namespace faults
