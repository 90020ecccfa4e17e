#pragma once

// Tensors, views, lazy expressions and the CPU backend.

#include <weft/core/hide_macros.hpp>

#include <weft/core/border.hpp>
#include <weft/core/error.hpp>
#include <weft/core/half.hpp>
#include <weft/core/rounding.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/stats.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/interleave.hpp>
#include <weft/cpu/sort/sorter.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/map.hpp>
#include <weft/expr/stencil.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/closeness.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/creation.hpp>
#include <weft/ops/diff.hpp>
#include <weft/ops/divisors.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/floor_division.hpp>
#include <weft/ops/grid.hpp>
#include <weft/ops/hyperbolic.hpp>
#include <weft/ops/join.hpp>
#include <weft/ops/median.hpp>
#include <weft/ops/named_arithmetic.hpp>
#include <weft/ops/named_logic.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/print.hpp>
#include <weft/ops/random.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/roll.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/saturating.hpp>
#include <weft/ops/searchsorted.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/split.hpp>
#include <weft/ops/tile.hpp>
#include <weft/ops/trigonometric.hpp>

#include <weft/core/restore_macros.hpp>
