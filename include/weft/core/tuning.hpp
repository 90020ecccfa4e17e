#pragma once

#include <weft/core/config.hpp>

namespace weft::detail {

/// Gives the seconds that a device takes for what `queue(context)` launches.
using LaunchTimer = double (*)(void (*queue)(const void* context), const void* context);

/// Null unless this thread is within `wf::opencl::tune`.
[[gnu::visibility("default")]] inline constinit WEFT_THREAD_LOCAL LaunchTimer current_timer = nullptr;

} // namespace weft::detail
