#pragma once

#include <weft/model/runner.hpp>

#include <model/graph.hpp>

#include <functional>

namespace weft::detail::model {

/// Lets an operation call a user's function, which outlives it. Its type changes, so that no pass takes it for weft's.
void use_user_operator(Operation& operation, const std::function<void(UserCall&)>& function);

} // namespace weft::detail::model
