# shellcheck shell=bash disable=SC2034
# What every stage starts with. A stage runs in the checkout's root.
set -euo pipefail

export WEFT_BUILD_DIR=${WEFT_BUILD_DIR:-$PWD/build}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export WEFT_TEST_REQUIRE_OPENCL=1
unset RUSTICL_ENABLE # Mesa then offers no device that weft would choose
root=$PWD
builds=$WEFT_BUILD_DIR
jobs=$CMAKE_BUILD_PARALLEL_LEVEL
strict=(-std=c++20 -Iinclude -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
peers=(-isystem /usr/include/eigen3 -isystem /usr/include/opencv4)

# Runs a command once for each line of the input, on all cores.
for_each_line() { xargs --delimiter='\n' --max-args=1 --max-procs="$jobs" "$@"; }

cpp_files() { find include src tests examples benchmarks cmake -name '*.[ch]pp' | sort; }

public_headers() { printf '%s\n' include/weft/*.hpp include/weft/interop/{dlpack,eigen,opencl,opencv,span}.hpp; }

include_public_headers() { public_headers | sed 's|^include/\(.*\)|#include <\1>|'; }

# Writes a source file with every header, and an example that uses them.
write_whole_library() {
    include_public_headers >"$1"
    echo "#include \"$root/examples/edges.cpp\" // NOLINT(bugprone-suspicious-include)" >>"$1"
}

# write_outline FILE HEADER [FLAG...]: precompiles the library and a header for Clang 22, without the bodies of their
# functions, since instantiating those is most of the time that checking a file takes. With -fno-validate-pch it serves
# files of any flags.
write_outline() {
    { include_public_headers && echo "#include <$2>"; } >"$1.hpp"
    clang++-22 -std=c++20 -march=native -isystem include "${peers[@]}" "${@:3}" -w -Xclang -skip-function-bodies \
        -fpch-instantiate-templates "$1.hpp" -o "$1"
}

# Waits until no other stage uses this build folder, and keeps it until this stage ends.
claim_build() {
    mkdir -p "$builds"
    exec 9>"$builds/$1.lock"
    flock 9
}

# need_packages PACKAGE...: installs those of Debian's packages that are missing. Stages take turns at that.
need_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    mkdir -p "$builds"
    flock "$builds/packages.lock" apt-get update -qq
    DEBIAN_FRONTEND=noninteractive flock "$builds/packages.lock" \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# from_conda_forge PACKAGE VERSION: installs what Debian lacks in $builds/PACKAGE. Fails if there is no micromamba.
from_conda_forge() {
    command -v micromamba >/dev/null || return
    [[ -d $builds/$1 ]] || micromamba create --quiet --yes --prefix "$builds/$1" --channel conda-forge "$1=$2" ||
        exit
}

# test_preset PRESET [OPTION...]
test_preset() {
    cmake --preset "$1" -B "$builds/$1" -DWEFT_WARNINGS_AS_ERRORS=ON "${@:2}"
    cmake --build "$builds/$1"
    ctest --test-dir "$builds/$1" --parallel "$jobs" --output-on-failure --no-tests=error
}
