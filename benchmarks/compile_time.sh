#!/usr/bin/env bash
# Seconds to compile one expression with weft and with xtensor, in turn, and then chains of stencils.
# Arguments go to the compiler: benchmarks/compile_time.sh -I/path/to/xtensor/include
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
compile=("${CXX:-g++}" -std=c++20 -O3 -march=native -Iinclude "$@" -c -o /dev/null -x c++)

statement='void f(T& d, const T& a, const T& b, const T& c) { d = a * b + c; }'
weft="#include <weft/weft.hpp>
using T = weft::Tensor<float>; $statement"
xtensor="#include <xtensor/containers/xarray.hpp>
using T = xt::xarray<float>; $statement"

for _ in 1 2 3; do
    TIMEFORMAT='weft                %R'
    time "${compile[@]}" - <<<"$weft"
    TIMEFORMAT='xtensor             %R'
    time "${compile[@]}" - <<<"$xtensor"
    TIMEFORMAT='xtensor with xsimd  %R'
    time "${compile[@]}" -DXTENSOR_USE_XSIMD - <<<"$xtensor"
done

for residual in false true; do
    for stages in 10 25 50; do
        TIMEFORMAT="$stages stencil stages, residual $residual: %R"
        time "${compile[@]}" -DWEFT_STAGES=$stages -DWEFT_RESIDUAL=$residual benchmarks/chain.cpp
    done
done
