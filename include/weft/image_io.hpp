#pragma once

// PNG, JPEG and PNM files. Link with `weft::image_io`, or with -lpng -ljpeg.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/io/image_file.hpp>

#include <weft/core/restore_macros.hpp>
