#pragma once

// Runs code in a forked child.

#include <functional>

#include <sys/wait.h>
#include <unistd.h>

namespace test {

/// What `body` returns in a child, or minus the signal that ends it. A child that hangs gets SIGALRM.
inline int in_child(const std::function<int()>& body) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        // An exception must not reach the child's copy of the test runner.
        [&]() noexcept { _exit(body()); }();
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        return 255;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

inline bool holds_in_child(const std::function<bool()>& body) {
    return in_child([&] { return body() ? 0 : 1; }) == 0;
}

} // namespace test
