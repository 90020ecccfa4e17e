#pragma once

#include <model/plan/plan.hpp>

namespace weft::detail::model {

/// The memory plan: lets the temporaries of a segment share buffers wherever their lives do not overlap.
void share_buffers(Segment& segment);

} // namespace weft::detail::model
