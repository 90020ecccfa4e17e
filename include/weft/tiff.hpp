#pragma once

// TIFF files. Link with `weft::tiff`, or with -ltiff.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/tiff_file.hpp>

#include <weft/core/restore_macros.hpp>
