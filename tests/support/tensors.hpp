#pragma once

// Moves plain arrays into and out of weft, and checks results against them.

#include "support/array.hpp"
#include "support/catch.hpp"

#include <weft/weft.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace wf = weft;

namespace test {

template <class T>
inline constexpr bool is_short_float = std::is_same_v<T, wf::half> || std::is_same_v<T, wf::bfloat16>;

/// A tensor with the elements of an array, which `T` must be able to hold.
template <class T, class B = wf::Cpu>
wf::Tensor<T, B> tensor(const Array& array) {
    wf::Tensor<T> host = wf::empty<T>(array.shape);
    T* out = host.data();
    for (const Real value : array.values)
        *out++ = static_cast<T>(value);
    if constexpr (std::is_same_v<B, wf::Cpu>)
        return host;
    else
        return wf::to<B>(host);
}

template <class T>
Array elements(const wf::Tensor<T>& host) {
    using Number = std::conditional_t<is_short_float<T>, float, T>;
    Array array = constant({host.shape().begin(), host.shape().end()}, 0);
    const T* next = host.data();
    for (Real& value : array.values)
        value = static_cast<Real>(static_cast<Number>(*next++));
    return array;
}

/// Evaluates an expression on its own backend.
template <wf::Expression E>
Array elements(const E& expression) {
    return elements(wf::to<wf::Cpu>(expression));
}

/// Evaluates expressions of one shape in one statement, so that a device builds one kernel for all of them.
template <class... Es>
std::vector<Array> elements_of_each(const Es&... expressions) {
    return [&](auto... results) {
        wf::assign(std::tie(results...), expressions...);
        return std::vector<Array>{elements(results)...};
    }(wf::Tensor<wf::value_type_t<Es>, wf::backend_t<Es>>()...);
}

template <wf::Expression E>
std::string difference(const E& actual, const Array& expected) {
    return difference(elements(actual), expected);
}

/// The message of the `Error` that `action` throws. Any other exception passes through.
template <class Error, class Action>
std::string message_of(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

/// Sets the number of threads until the end of the scope.
class Threads {
public:
    explicit Threads(int count) { wf::set_num_threads(count); }
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads() { wf::set_num_threads(previous_); }

private:
    int previous_ = wf::num_threads();
};

/// What `action` adds to the totals of `wf::stats`.
template <class Action>
wf::Stats cost_of(const Action& action) {
    const wf::Stats before = wf::stats();
    action();
    const wf::Stats after = wf::stats();
    return {after.allocations - before.allocations, after.bytes_allocated - before.bytes_allocated,
            after.kernels_launched - before.kernels_launched, after.programs_built - before.programs_built,
            after.bytes_transferred - before.bytes_transferred};
}

inline bool contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

/// For `CHECK_ELEMENTS`, which shows the first difference when it fails.
inline const std::string no_difference;

} // namespace test

/// Checks that an expression or an array has exactly the shape and the elements of an array.
#define CHECK_ELEMENTS(...) CHECK(::test::difference(__VA_ARGS__) == ::test::no_difference)

/// Checks that an expression throws an `Error` with exactly this message.
#define CHECK_ERROR(Error, message, ...)                                                                               \
    CHECK(::test::message_of<Error>([&] { static_cast<void>(__VA_ARGS__); }) == (message))
