#pragma once

// libpng and libjpeg report an error through a callback that must not return, and an exception cannot portably cross
// their C frames. So the callback jumps out, and the exception is thrown from there.

#include <weft/core/config.hpp>
#include <weft/io/file.hpp>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <cstdio>

namespace weft::detail {
inline namespace WEFT_ABI {

class Trap {
public:
    explicit Trap(const File& file) : file_(&file) {}

    /// Runs calls into a library, and throws IoError if they end in `spring`. The jump skips destructors, so `calls`
    /// must hold nothing that has one.
    template <class Calls>
    void run(const Calls& calls) {
        if (setjmp(landing_) == 0)
            calls();
        else if (file_->has_failed())
            file_->fail_with_errno(errno_);
        else
            file_->fail(cause_.data());
    }

    [[noreturn]] void spring(const char* cause, const char* details = "") {
        errno_ = errno;
        std::snprintf(cause_.data(), cause_.size(), "%s%s", cause, details);
        std::longjmp(landing_, 1);
    }

private:
    const File* file_;
    std::jmp_buf landing_{};
    std::array<char, 256> cause_{};
    int errno_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
