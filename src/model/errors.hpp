#pragma once

// Messages name the place in the model at which something went wrong.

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

template <class... Parts>
void require(bool holds, const Parts&... message) {
    if (!holds)
        fail<ValueError>(message...);
}

} // namespace weft::detail::model
