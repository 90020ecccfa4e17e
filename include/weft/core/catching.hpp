#pragma once

// `try` and `catch` for code that also compiles without exceptions, where an error goes to the user's handler instead.

#include <weft/core/config.hpp>

#include <cstdlib>
#include <exception>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The result of `action()` or, if that throws an `Exception`, of `recover(exception)`. Where a result
/// is needed, a `recover` that gives none must fail in its turn.
template <class Exception, class Action, class Recover>
std::invoke_result_t<const Action&> catching(const Action& action, [[maybe_unused]] const Recover& recover) {
#if defined(WEFT_EXCEPTIONS)
    try {
        return action();
    } catch (const Exception& exception) {
        if constexpr (std::is_void_v<std::invoke_result_t<const Recover&, const Exception&>> &&
                      !std::is_void_v<std::invoke_result_t<const Action&>>) {
            recover(exception);
            throw;
        } else {
            return recover(exception);
        }
    }
#else
    return action();
#endif
}

/// Throws the exception that a `recover` function was given again.
[[noreturn]] inline void rethrow() {
#if defined(WEFT_EXCEPTIONS)
    throw;
#else
    std::abort();
#endif
}

/// What `action()` throws, or null.
template <class Action>
std::exception_ptr failure_of(const Action& action) noexcept {
#if defined(WEFT_EXCEPTIONS)
    try {
        action();
    } catch (...) {
        return std::current_exception();
    }
#else
    action();
#endif
    return nullptr;
}

} // namespace WEFT_ABI
} // namespace weft::detail
