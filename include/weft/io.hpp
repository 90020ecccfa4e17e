#pragma once

// NumPy's .npy files.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/npy.hpp>

#include <weft/core/restore_macros.hpp>
