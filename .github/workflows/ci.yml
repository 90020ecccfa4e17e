name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install what the checkout needs
        run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  stage:
    strategy:
      fail-fast: false
      matrix:
        name: [bare_metal, conan, i386, libcxx, windows]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - name: Install what the checkout needs
        run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run ${{ matrix.name }}

  # The jobs below have never been run, so they do not fail the workflow.
  prepared:
    name: ${{ matrix.name }}
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: macos
            runner: macos-15
            triplet: arm64-osx
            options: -DCMAKE_OSX_DEPLOYMENT_TARGET=13.3
          - name: clang-cl
            runner: windows-2025
            triplet: x64-windows-static-md
            options: -DCMAKE_CXX_COMPILER=clang-cl
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the port and Catch2
        run: |
          git clone --depth 1 https://github.com/microsoft/vcpkg build/vcpkg
          build/vcpkg/bootstrap-vcpkg.sh -disableMetrics
          build/vcpkg/vcpkg install --overlay-ports=packaging/vcpkg --triplet=${{ matrix.triplet }} 'weft[model,opencl]' catch2
      - name: Build and test
        run: |
          cmake --preset host ${{ matrix.options }} -DCMAKE_PREFIX_PATH="$PWD/build/vcpkg/installed/${{ matrix.triplet }}"
          cmake --build build/host
          ctest --test-dir build/host --output-on-failure --no-tests=error

  android:
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        abi: [arm64-v8a, armeabi-v7a]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install --yes libflatbuffers-dev libprotozero-dev libxsimd-dev ninja-build opencl-clhpp-headers
      - name: Build the compiled core, the model library and the OpenCL backend with the runner's NDK
        run: |
          cmake -B build/android -G Ninja -DCMAKE_TOOLCHAIN_FILE=cmake/toolchains/android.cmake -DANDROID_ABI=${{ matrix.abi }}
          cmake --build build/android --target weft_model
