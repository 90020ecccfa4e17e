#!/usr/bin/env bash
# Prints the seconds that compiling takes. Further arguments go to the compiler.
#   compile_time.sh statement -I/path/to/eigen3   an expression and a sum, in turn with Eigen and xtensor where found
#   compile_time.sh core                          that statement and the edge example, header-only and with the core
#   compile_time.sh chains                        chains of stencils
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
compile=("${CXX:-g++}" -std=c++20 -O3 -march=native -Iinclude "${@:2}" -o /dev/null -x c++)
exec 3>&2

# report NAME ARGUMENT...
report() {
    local TIMEFORMAT="$1 %R" LC_ALL=C
    { time "${compile[@]}" -c "${@:2}" 2>&3; } 2>&1
}

# statement NAME TYPE SUM HEADER [FLAG]: does nothing for a peer whose header is absent.
statement() {
    [[ $1 == weft ]] || "${compile[@]}" -E - <<<"#if !__has_include(<$4>)
#error
#endif" 2>/dev/null || return 0
    report "$1" "${@:5}" - <<<"#include <$4>
using T = $2;
float f(T& d, const T& a, const T& b, const T& c) { d = a * b + c; return $3; }"
}

case ${1-} in
    statement)
        for _ in 1 2 3; do
            statement weft 'weft::Tensor<float>' 'weft::item(sum(d))' weft/weft.hpp
            statement eigen Eigen::ArrayXf 'd.sum()' Eigen/Core
            statement xtensor 'xt::xarray<float>' 'xt::sum(d)()' xtensor/containers/xarray.hpp
        done
        ;;
    core)
        for _ in 1 2 3; do
            for mode in -UWEFT_COMPILED -DWEFT_COMPILED; do
                statement weft 'weft::Tensor<float>' 'weft::item(sum(d))' weft/weft.hpp "$mode" | sed "s/^weft/statement $mode/"
                report "edges.cpp $mode" "$mode" examples/edges.cpp
            done
        done
        ;;
    chains)
        for residual in false true; do
            for stages in 10 25 50; do
                report "$stages stencil stages, residual $residual:" -DWEFT_STAGES=$stages -DWEFT_RESIDUAL=$residual \
                    benchmarks/chain.cpp
            done
        done
        ;;
    *)
        echo "usage: compile_time.sh statement|core|chains [COMPILER FLAG...]" >&2
        exit 2
        ;;
esac
