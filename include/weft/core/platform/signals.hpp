#pragma once

#include <weft/core/config.hpp>

#if defined(WEFT_POSIX)
#include <csignal>

#include <pthread.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

#if defined(WEFT_POSIX)

/// Blocks signals on this thread until the end of the scope. Threads that are started meanwhile keep them blocked, so
/// that a signal for the process goes to one of the program's own threads. A fault still reaches its handler.
class BlockedSignals {
public:
    BlockedSignals() {
        sigset_t blocked;
        sigfillset(&blocked);
        sigdelset(&blocked, SIGSEGV);
        sigdelset(&blocked, SIGBUS);
        sigdelset(&blocked, SIGFPE);
        sigdelset(&blocked, SIGILL);
        sigdelset(&blocked, SIGTRAP);
        sigdelset(&blocked, SIGSYS);
        pthread_sigmask(SIG_SETMASK, &blocked, &before_);
    }
    BlockedSignals(const BlockedSignals&) = delete;
    BlockedSignals& operator=(const BlockedSignals&) = delete;
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_;
};

#else

struct [[maybe_unused]] BlockedSignals {};

#endif

} // namespace WEFT_ABI
} // namespace weft::detail
