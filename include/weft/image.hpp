#pragma once

// Vision functions, in `weft::image`. Images are (H, W) or (H, W, C).

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#if !defined(WEFT_COMPILED)
#include <weft/cpu/image/bilateral.hpp>
#include <weft/cpu/image/distance.hpp>
#include <weft/cpu/image/formula_points.hpp>
#include <weft/cpu/image/hysteresis.hpp>
#include <weft/cpu/image/labeller.hpp>
#include <weft/cpu/image/resampler.hpp>
#include <weft/cpu/image/tracker.hpp>
#endif
#include <weft/cpu/image/sampler.hpp>
#include <weft/cpu/image/sliding_box.hpp>
#include <weft/cpu/image/summed_area.hpp>
#include <weft/cpu/stencil/block.hpp>
#include <weft/cpu/stencil/tap_loop.hpp>
#include <weft/image/auto_threshold.hpp>
#include <weft/image/bilateral.hpp>
#include <weft/image/box.hpp>
#include <weft/image/canny.hpp>
#include <weft/image/channels.hpp>
#include <weft/image/clahe.hpp>
#include <weft/image/color.hpp>
#include <weft/image/contours.hpp>
#include <weft/image/correlate.hpp>
#include <weft/image/demosaic.hpp>
#include <weft/image/draw.hpp>
#include <weft/image/fast.hpp>
#include <weft/image/from_yuv.hpp>
#include <weft/image/gaussian.hpp>
#include <weft/image/gradient.hpp>
#include <weft/image/harris.hpp>
#include <weft/image/histogram.hpp>
#include <weft/image/hog.hpp>
#include <weft/image/hog_detector.hpp>
#include <weft/image/hsv.hpp>
#include <weft/image/letterbox.hpp>
#include <weft/image/match_template.hpp>
#include <weft/image/morphology.hpp>
#include <weft/image/pixelwise.hpp>
#include <weft/image/polar.hpp>
#include <weft/image/pyramid.hpp>
#include <weft/image/rank.hpp>
#include <weft/image/regions.hpp>
#include <weft/image/resize.hpp>
#include <weft/image/statistics.hpp>
#include <weft/image/suppression.hpp>
#include <weft/image/threshold.hpp>
#include <weft/image/to_yuv.hpp>
#include <weft/image/tracking.hpp>
#include <weft/image/undistort.hpp>
#include <weft/image/warp.hpp>

#include <weft/core/restore_macros.hpp>
