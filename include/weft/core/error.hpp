#pragma once

#include <weft/core/config.hpp>

#include <cstdint>
#include <stdexcept>
#include <utility>

namespace weft {

// libc++ tells types apart by address, so a library with hidden symbols must still share these with the program.

/// The base of every exception that weft throws. Messages read "operation: the broken rule, with the values".
class [[gnu::visibility("default")]] Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Shapes, ranks, axes or indices that do not fit together.
class [[gnu::visibility("default")]] ShapeError : public Error {
public:
    using Error::Error;
};

/// A number or an option outside its range.
class [[gnu::visibility("default")]] ValueError : public Error {
public:
    using Error::Error;
};

/// A file that cannot be read, understood or written.
class [[gnu::visibility("default")]] IoError : public Error {
public:
    using Error::Error;
};

/// A missing device, a failed kernel, or memory running out on any backend.
class [[gnu::visibility("default")]] DeviceError : public Error {
public:
    using Error::Error;
};

/// The class that an error would have as an exception. `other` is Error itself.
enum class ErrorKind : std::uint8_t { other, shape, value, io, device };

/// Receives the errors of code that is compiled without exceptions. If it returns, the program is aborted.
using ErrorHandler = void (*)(ErrorKind kind, const char* message);

} // namespace weft

namespace weft::detail {

[[gnu::visibility("default")]] inline constinit ErrorHandler error_handler = nullptr;

} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Sets the handler of all threads, before any of them uses weft, and returns the previous one. Without a handler, the
/// message is written to the standard error stream.
inline ErrorHandler set_error_handler(ErrorHandler handler) noexcept {
    return std::exchange(detail::error_handler, handler);
}

} // namespace WEFT_ABI
} // namespace weft
