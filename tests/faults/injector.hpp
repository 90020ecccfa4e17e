#pragma once

// Stands between weft and the system. This program defines the C library's allocators, `pthread_create`, `write` and
// the OpenCL functions itself, so it can fail any call and count what is held, with no help from weft.
// What the driver does within, and on its own threads, is left alone.

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

namespace faults {

/// Gives the error with which a call fails, or 0. Every allocator, and so `operator new`, is named "malloc".
/// A "write" that fails writes half of its bytes, and then raises the error as a signal if it is positive.
using Rule = std::function<int(std::string_view call)>;

/// Until the end of the scope, calls are put to the rule, one at a time, and new blocks are counted.
class Watch {
public:
    explicit Watch(Rule rule = nullptr);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();
};

/// The references to each kind of OpenCL object, and the "blocks" and "bytes" from a Watch that are still allocated.
using Holdings = std::map<std::string_view, std::int64_t>;
Holdings holdings();

/// Whether a transfer has been queued since the last wait.
bool is_copying();

/// The next kernel seems to be killed, as by a watchdog: its event has this error, and every call succeeds.
void kill_next_kernel(int error);

/// Calls back about the context that was made last, on this thread. False if that has no callback.
bool call_back(const char* message);

/// Text that is added to the source of every program, or null.
extern const char* added_source;

} // namespace faults
