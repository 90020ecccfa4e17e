#pragma once

// Messages name the place in the model at which something went wrong.

#include <weft/core/catching.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <string>
#include <string_view>

namespace weft::detail::model {

struct Operation;

/// As in `Conv "stem"`.
std::string place_of(const Operation* operation);

/// Throws the Error that is being handled again, with the same type, and with `place` before its message.
[[noreturn]] void rethrow_within(std::string_view place);

/// The result of `action()`, whose errors get `place()` before their message.
template <class Place, class Action>
auto within(const Place& place, const Action& action) {
    return catching<Error>(action, [&](const Error& /*error*/) { rethrow_within(place()); });
}

template <class... Parts>
void require(bool holds, const Parts&... message) {
    if (!holds)
        fail<ValueError>(message...);
}

} // namespace weft::detail::model
