#pragma once

// Network layers, for inference, in `weft::nn`.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#if !defined(WEFT_COMPILED)
#include <weft/cpu/image/resampler.hpp>
#include <weft/cpu/product/attention.hpp>
#include <weft/cpu/product/convolution.hpp>
#endif
#include <weft/cpu/reduce/window_fold.hpp>
#include <weft/nn/activation.hpp>
#include <weft/nn/attention.hpp>
#include <weft/nn/batch_norm.hpp>
#include <weft/nn/blocks.hpp>
#include <weft/nn/boxes.hpp>
#include <weft/nn/calibration.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/conv3d.hpp>
#include <weft/nn/conv_transpose.hpp>
#include <weft/nn/conv_transpose3d.hpp>
#include <weft/nn/crop_and_resize.hpp>
#include <weft/nn/extended_lstm.hpp>
#include <weft/nn/gather.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/locally_connected.hpp>
#include <weft/nn/lrn.hpp>
#include <weft/nn/nms.hpp>
#include <weft/nn/norm.hpp>
#include <weft/nn/pool.hpp>
#include <weft/nn/proposals.hpp>
#include <weft/nn/quantized_activation.hpp>
#include <weft/nn/quantized_basic_lstm.hpp>
#include <weft/nn/quantized_layers.hpp>
#include <weft/nn/quantized_lstm.hpp>
#include <weft/nn/quantized_pool.hpp>
#include <weft/nn/quantized_resize.hpp>
#include <weft/nn/quantized_softmax.hpp>
#include <weft/nn/recurrent.hpp>
#include <weft/nn/roi_align.hpp>
#include <weft/nn/roi_pool.hpp>
#include <weft/nn/scatter.hpp>
#include <weft/nn/soft_nms.hpp>
#include <weft/nn/softmax.hpp>
#include <weft/nn/unpool.hpp>

#include <weft/core/restore_macros.hpp>
