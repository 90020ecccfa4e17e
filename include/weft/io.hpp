#pragma once

// NumPy's .npy files, and tables of numbers as text.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/npy.hpp>
#include <weft/io/text_load.hpp>
#include <weft/io/text_save.hpp>
#include <weft/io/trace.hpp>

#include <weft/core/restore_macros.hpp>
