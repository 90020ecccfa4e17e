#pragma once

// NumPy's linear algebra on the host, batched over leading axes. Needs Eigen 3.4 or later, which `weft::eigen` finds.
//
// Every function computes eagerly, in `double`, and returns `double` if an argument is `double` and otherwise `float`.
// Each throws ValueError for an element that is NaN or infinite, and ShapeError for a shape that it cannot take.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/linalg/eig.hpp>
#include <weft/linalg/lstsq.hpp>
#include <weft/linalg/lu.hpp>
#include <weft/linalg/norm.hpp>
#include <weft/linalg/pinv.hpp>
#include <weft/linalg/qr.hpp>
#include <weft/linalg/svd.hpp>
#include <weft/linalg/symmetric.hpp>

#include <weft/core/restore_macros.hpp>
