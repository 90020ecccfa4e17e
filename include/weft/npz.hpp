#pragma once

// NumPy's .npz archives. Link with `weft::npz`, or with -lzip.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/npz_file.hpp>

#include <weft/core/restore_macros.hpp>
