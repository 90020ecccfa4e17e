#pragma once

// Fourier transforms, in `weft::fft`.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#if !defined(WEFT_COMPILED)
#include <weft/cpu/fft/pass.hpp>
#endif
#include <weft/fft/frequencies.hpp>
#include <weft/fft/short_time.hpp>
#include <weft/fft/transforms.hpp>

#include <weft/core/restore_macros.hpp>
