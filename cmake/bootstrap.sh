#!/usr/bin/env bash
# From a fresh checkout to a result in one command. See `usage` below.
set -euo pipefail
shopt -s nullglob

root=$(CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "$0")")/.." && pwd)
builds=${WEFT_BUILD_DIR:-$root/build}
[[ $builds == /* ]] || builds=$PWD/$builds

usage() {
    cat <<'END'
usage: cmake/bootstrap.sh demo [PICTURE]   find the edges in a PNG or JPEG, and write edges.png here
       cmake/bootstrap.sh run MODEL [...]  run an ONNX or TFLite model; --help in place of MODEL lists the options
       cmake/bootstrap.sh test [extended]  build and run the tests, or the slower rest of them
       cmake/bootstrap.sh packages         only install what those three need
       cmake/bootstrap.sh manual [serve]   build the manual as a searchable site, and serve it to this machine
       cmake/bootstrap.sh bench [cpu|gpu] [FILTER] [--runs N] [--publish]
                                           time weft beside the peers that CMAKE_PREFIX_PATH and PYTHON lead to

Missing packages are installed on Debian and Ubuntu, and named elsewhere.
Builds go to build/ in the checkout, or to WEFT_BUILD_DIR.
END
}

say() { printf '%s\n' "$*" >&2; }

die() {
    say "bootstrap.sh: $*"
    exit 1
}

has_command() { command -v "$1" >/dev/null; }

# Succeeds if the compiler sees any of these headers.
has_header() {
    local header
    for header; do
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$header" |
            "${CXX:-c++}" -x c++ -E - &>/dev/null && return
    done
    return 1
}

has_opencl_loader() { [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) == *libOpenCL.so.1* ]]; }

# Mesa's drivers do not count: Clover has only OpenCL 1.1, and rusticl has no device unless it is told to.
has_opencl_driver() {
    local driver
    for driver in /etc/OpenCL/vendors/*.icd; do
        [[ $driver == */@(mesa|rusticl).icd ]] || return 0
    done
    [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-} ]]
}

# quietly WHAT COMMAND...: shows the command's output only if it fails. A terminal shows WHAT in the meantime.
quietly() {
    local what=$1 output status=0
    shift
    [[ ! -t 2 ]] || printf '%s...' "$what" >&2
    output=$("$@" 2>&1) || status=$?
    [[ ! -t 2 ]] || printf '\r\033[K' >&2
    if ((status != 0)); then
        say "$output"
        die "$what failed"
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
    local packages=("$@")
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get update || true
    # Newer releases have renamed Catch2's package.
    if [[ $(LC_ALL=C apt-cache policy libcatch2-dev) == *"Candidate: "[0-9]* ]]; then
        packages=("${packages[@]/#catch2/libcatch2-dev}")
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${packages[@]}"
}

# install_packages demo|run|test|bench|gpu_bench. It looks for the things themselves, so those installed in another way count too.
install_packages() {
    local required='' optional=''
    has_command "${CXX:-c++}" || required+=' g++'
    has_command cmake || required+=' cmake'
    has_command ninja || required+=' ninja-build'
    has_header xsimd/xsimd.hpp || required+=' libxsimd-dev'
    [[ $1 == gpu_bench ]] || has_header png.h || required+=' libpng-dev'
    [[ $1 == gpu_bench ]] || has_header jpeglib.h || required+=' libjpeg-dev'
    has_header CL/cl.h || required+=' opencl-c-headers'
    has_header CL/opencl.hpp || required+=' opencl-clhpp-headers'
    [[ $1 != test ]] || has_header catch2/catch.hpp catch2/catch_test_macros.hpp || required+=' catch2'
    [[ $1 == @(demo|run|gpu_bench) ]] || has_header nlohmann/json.hpp || required+=' nlohmann-json3-dev'
    [[ $1 != *bench ]] || has_header benchmark/benchmark.h || required+=' libbenchmark-dev'
    [[ $1 != *bench ]] || has_command python3 || required+=' python3'
    # Only weft-run cannot do without these.
    local for_models=''
    [[ $1 != @(run|test) ]] || has_header zip.h || for_models+=' libzip-dev'
    [[ $1 == demo ]] || has_header protozero/pbf_reader.hpp || for_models+=' libprotozero-dev'
    [[ $1 == demo ]] || has_header flatbuffers/flatbuffers.h || for_models+=' libflatbuffers-dev'
    if [[ $1 == run ]]; then required+=$for_models; else optional+=$for_models; fi
    has_opencl_loader || optional+=' ocl-icd-libopencl1'
    has_opencl_driver || optional+=' pocl-opencl-icd'
    install_missing "$required" "$optional"
}

# install_missing REQUIRED OPTIONAL: two lists of Debian's packages, with a space before each.
install_missing() {
    local required=$1 optional=$2
    [[ -n $required$optional ]] || return 0

    local obstacle=''
    if ! has_command apt-get || [[ ! -e /etc/debian_version ]]; then
        obstacle="install your system's equivalents of these Debian packages"
    elif ! as_root true 2>/dev/null; then
        obstacle="without root or sudo, these packages cannot be installed"
    fi
    if [[ -z $obstacle ]]; then
        local packages
        read -ra packages <<<"$required$optional"
        say "Installing$required$optional"
        if [[ -n $required ]]; then
            quietly "Installing" apt_install "${packages[@]}"
        elif ! apt_install "${packages[@]}" &>/dev/null; then
            say "Going on without these optional packages, which apt-get could not install:$optional"
        fi
    elif [[ -n $required ]]; then
        die "$obstacle:$required$optional"
    else
        say "Going on without the optional packages; $obstacle:$optional"
    fi
}

# One job for each core, but no more than one for every 2 GiB of memory.
job_count() {
    local cores by_memory
    cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    by_memory=$(awk '/^MemTotal/ { print int($2 / 2097152) + 1 }' /proc/meminfo 2>/dev/null || echo "$cores")
    echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < cores ? by_memory : cores))}"
}

# build PRESET TARGET
build() {
    quietly "Configuring" cmake -S "$root" -B "$builds/$1" --preset "$1"
    quietly "Building" cmake --build "$builds/$1" --target "$2" --parallel "$(job_count)"
}

run_demo() {
    local picture=${1-$root/examples/data/coffee.png}
    [[ -e $picture ]] || die "cannot read \"$picture\": No such file or directory"
    [[ -f $picture ]] || die "cannot read \"$picture\": it is not a file"
    [[ -r $picture ]] || die "cannot read \"$picture\": Permission denied"
    install_packages demo
    build release edges
    exec "$builds/release/examples/edges" "$picture"
}

# Standard output is weft-run's alone.
run_model() {
    [[ $1 == -* || -r $1 ]] || die "cannot read \"$1\": there is no such file, or no permission"
    install_packages run
    [[ -e $builds/run/build.ninja ]] || quietly "Configuring" cmake -S "$root" -B "$builds/run" --preset run
    [[ -x $builds/run/weft-run ]] || say "Building weft-run, which takes a few minutes the first time"
    NINJA_STATUS='[%f of %t, %e s] ' cmake --build "$builds/run" --target weft-run --parallel "$(job_count)" |
        sed --unbuffered '/no work to do/d; /Re-checking globbed/d' >&2 || die "Building failed"
    exec "$builds/run/weft-run" "$@"
}

# run_tests [extended]
run_tests() {
    local target=main_tests selection=--label-exclude
    if (($# > 0)); then
        [[ $1 == extended ]] || die "there are \"test\" and \"test extended\", but no \"test $1\""
        target=all selection=--label-regex
    fi
    install_packages test
    say "Building the tests, which takes several minutes the first time"
    build default $target
    grep -qx 'weft_model_FOUND:INTERNAL=TRUE' "$builds/default/CMakeCache.txt" ||
        say "The tests of models are left out, since protozero or FlatBuffers was not found"
    grep -qx 'weft_npz_FOUND:INTERNAL=TRUE' "$builds/default/CMakeCache.txt" ||
        say "The tests of .npz archives are left out, since libzip was not found"
    exec ctest --test-dir "$builds/default" --parallel "$(job_count)" --output-on-failure --no-tests=error \
        $selection extended
}

# run_benchmarks [cpu|gpu] [ARGUMENT...]. They have a build of their own, so that the peers' prefixes reach no other.
run_benchmarks() {
    local part=all
    if [[ ${1-} == @(cpu|gpu) ]]; then
        part=$1
        shift
    fi
    if [[ $part == gpu ]]; then install_packages gpu_bench; else install_packages bench; fi
    has_command "${PYTHON:-python3}" || die "PYTHON is \"$PYTHON\", which cannot be run"
    quietly "Configuring" cmake -S "$root" -B "$builds/bench" --preset release -DWEFT_BUILD_BENCHMARKS=ON \
        -DWEFT_BUILD_EXAMPLES=OFF
    CMAKE_BUILD_PARALLEL_LEVEL=$(job_count) exec "${PYTHON:-python3}" -B "$root/benchmarks/scoreboard" "$builds/bench" \
        "$part" "$@"
}

# build_manual [serve]. MkDocs comes from PyPI, into an environment of its own.
build_manual() {
    local required='' tools=$builds/manual_tools requirements=$root/docs/site/requirements.txt
    has_command doxygen || required+=' doxygen'
    python3 -c 'import ensurepip' 2>/dev/null || required+=' python3-venv'
    install_missing "$required" ''
    if ! cmp -s "$requirements" "$tools/requirements.txt"; then
        quietly "Making a Python environment" python3 -m venv --clear "$tools"
        quietly "Installing MkDocs" "$tools/bin/pip" install --requirement "$requirements"
        cp "$requirements" "$tools"
    fi
    quietly "Building the manual" "$tools/bin/python" -B -m mkdocs build --config-file "$root/docs/site/mkdocs.yml" \
        --site-dir "$builds/manual"
    [[ ${1-} != serve ]] || exec python3 -m http.server --bind 127.0.0.1 --directory "$builds/manual" "${PORT:-8000}"
    say "Wrote $builds/manual/index.html. Its search needs a web server, which \"manual serve\" starts."
}

case "$#:${1-}" in
    1:run) usage >&2 && exit 2 ;;
    *:run) run_model "${@:2}" ;;
    [12]:demo) run_demo "${@:2}" ;;
    1:test) run_tests ;;
    2:test) run_tests "$2" ;;
    *:bench) run_benchmarks "${@:2}" ;;
    1:manual) build_manual ;;
    2:manual) if [[ $2 == serve ]]; then build_manual serve; else die "there is no \"manual $2\""; fi ;;
    1:packages) install_packages test ;;
    1:-h | 1:--help) usage ;;
    *)
        usage >&2
        exit 2
        ;;
esac
