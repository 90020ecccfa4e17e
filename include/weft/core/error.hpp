#pragma once

#include <stdexcept>

namespace weft {

/// The base of every exception that weft throws. Messages read "operation: the broken rule, with the values".
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Shapes, ranks, axes or indices that do not fit together.
class ShapeError : public Error {
public:
    using Error::Error;
};

/// A number or an option outside its range.
class ValueError : public Error {
public:
    using Error::Error;
};

/// A file that cannot be read, understood or written.
class IoError : public Error {
public:
    using Error::Error;
};

/// A missing device, a failed kernel, or memory running out on any backend.
class DeviceError : public Error {
public:
    using Error::Error;
};

} // namespace weft
