// The kernels that a GPU gets for products, and what products cost. Operands are small whole numbers, so sums are
// exact.

#include "support/backends.hpp"
#include "support/disguise.hpp"
#include "support/products.hpp"

#include <weft/nn.hpp>
#include <weft/opencl/product/multiplier.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace {

namespace ocl = wf::detail::ocl;
using test::Array;
using test::Dims;
using test::Real;
using OnDevice = wf::Tensor<float, wf::OpenCL>;

template <class T = float>
wf::Tensor<T, wf::OpenCL> on_device(const Array& array) {
    return test::tensor<T, wf::OpenCL>(array);
}

/// The same matrix, lying column by column.
template <class T = float>
auto by_columns(const Array& a) {
    return transpose(
        on_device<T>(test::generate({a.shape[1], a.shape[0]}, [&](const Dims& i) { return a.at({i[1], i[0]}); })));
}

Array plain_product(const Array& a, const Array& b) {
    const std::size_t k_size = static_cast<std::size_t>(b.shape[0]);
    const std::size_t columns = static_cast<std::size_t>(b.shape[1]);
    return test::generate({a.shape[0], b.shape[1]}, [&](const Dims& i) {
        Real sum = 0;
        for (std::size_t k = 0; k < k_size; ++k)
            sum += a.values[static_cast<std::size_t>(i[0]) * k_size + k] *
                   b.values[k * columns + static_cast<std::size_t>(i[1])];
        return sum;
    });
}

/// Of NHWC images, with a padding of 1.
Array plain_convolution(const Array& x, const Array& w, std::int64_t stride) {
    const std::int64_t per_group = w.shape[0] / (x.shape[3] / w.shape[1]);
    const auto places = [&](std::size_t axis) { return (x.shape[axis] + 2 - w.shape[axis + 1]) / stride + 1; };
    return test::generate({x.shape[0], places(1), places(2), w.shape[0]}, [&](const Dims& i) {
        Real sum = 0;
        for (std::int64_t tap = 0; tap < w.shape[2] * w.shape[3]; ++tap) {
            const std::int64_t row = i[1] * stride - 1 + tap / w.shape[3];
            const std::int64_t column = i[2] * stride - 1 + tap % w.shape[3];
            for (std::int64_t c = 0;
                 c < w.shape[1] && row >= 0 && row < x.shape[1] && column >= 0 && column < x.shape[2]; ++c)
                sum += x.at({i[0], row, column, i[3] / per_group * w.shape[1] + c}) *
                       w.at({i[3], c, tap / w.shape[3], tap % w.shape[3]});
        }
        return sum;
    });
}

template <class E>
void check_kernel(const std::string& kernel, const E& product, const Array& expected) {
    CAPTURE(wf::explain(product));
    CHECK(test::contains(wf::explain(product), kernel));
    CHECK_ELEMENTS(product, expected);
}

template <class T = float>
void check_convolution(const std::string& kernel, const Dims& images, const Dims& weights,
                       wf::nn::ConvOptions options) {
    const Array x = test::noise(images, -3, 3);
    const Array w = test::noise(weights, -3, 3, 2);
    const bool is_nchw = options.layout == wf::nn::Layout::nchw;
    const auto arranged = [&](const Array& a) {
        const Dims& s = a.shape;
        return !is_nchw ? a : test::generate({s[0], s[3], s[1], s[2]}, [&](const Dims& i) {
            return a.at({i[0], i[2], i[3], i[1]});
        });
    };
    options.padding = 1;
    options.groups = images[3] / weights[1];
    const auto result = wf::nn::conv2d(on_device<T>(arranged(x)), on_device<T>(w), options);
    CAPTURE(wf::explain(result));
    CHECK(test::contains(wf::explain(result), kernel));
    // Winograd's sums are only close to whole numbers.
    const Array actual = test::transform(test::elements(result), [](Real v) { return std::round(v * 64) / 64 + 0; });
    CHECK_ELEMENTS(actual, arranged(plain_convolution(x, w, options.stride.height)));
}

} // namespace

OPENCL_TEST_CASE("every tile multiplies, whichever way its operands lie") {
    const test::AsOnGpu as_on_gpu;
    const ocl::ProductLauncher launcher(nullptr);
    // PoCL takes seconds to build each, so it gets a sample.
    const bool takes_all = test::on_real_gpu();
    for (std::size_t turn = takes_all ? 0 : 1; turn < ocl::tile_choices.size(); turn += takes_all ? 1 : 5) {
        const ocl::Tile& tile = ocl::tile_choices[turn];
        CAPTURE(turn);
        const std::int64_t extra = turn % 3 == 2 ? 3 : 4; // 3 rules out vectors
        const Array a = test::noise({tile.rows + extra, 32 + extra}, -3, 3);
        const Array b = test::noise({32 + extra, tile.columns + extra}, -3, 3, 2);
        const Array expected = plain_product(a, b);
        const auto source = [](const Array& matrix, bool is_turned) {
            return is_turned ? wf::detail::as_source<wf::OpenCL>(by_columns(matrix))
                             : wf::detail::as_source<wf::OpenCL>(on_device(matrix));
        };
        const wf::detail::Source sums = source(test::constant(expected.shape, -1), turn >= 4);
        ocl::Problem problem =
            ocl::matrix_problem(sums.type, source(a, (turn & 1U) != 0), source(b, (turn & 2U) != 0), ocl::Output(sums));
        if (tile.local_elements() * 4 <= static_cast<std::int64_t>(launcher.device().local_bytes) &&
            ocl::Multiplier(launcher).tiled(problem, {tile, 1}))
            CHECK_ELEMENTS(wf::detail::Leaf<float, wf::OpenCL, false>({}, sums.shape(), sums), expected);
    }
}

OPENCL_TEST_CASE("tiles fit the device's groups and local memory") {
    const ocl::ProductGeometry square{.rows = 4096, .columns = 4096, .channels = 4096};
    wf::detail::driver::DeviceInfo device = wf::detail::driver::Context::current().device();
    const auto group = [&](std::uint64_t local_bytes, std::int64_t limit) {
        device.local_bytes = local_bytes;
        const std::optional<ocl::Tiling> tiling = ocl::choose_tiling(square, wf::detail::DType::f32, device, limit);
        return tiling ? tiling->tile.group() : 0;
    };
    CHECK(group(49152, 256) == 128);
    CHECK(group(49152, 64) == 64);
    CHECK(group(49152, 1) == 0);
    CHECK(group(1024, 256) == 0);
}

OPENCL_TEST_CASE("small products share a tile, and large ones on compute capability 9.0 get warpgroups") {
    wf::detail::driver::DeviceInfo device = wf::detail::driver::Context::current().device();
    device.local_bytes = 49152;
    device.compute_units = 132;
    const auto tile = [&](std::int64_t rows, std::int64_t columns, std::int64_t k_size, ocl::Cores cores) {
        const ocl::ProductGeometry g{.rows = rows, .columns = columns, .channels = k_size};
        return ocl::choose_tiling(g, wf::detail::DType::f32, device, 256, cores).value_or(ocl::Tiling{}).tile;
    };
    CHECK(tile(3136, 64, 64, ocl::Cores::ordinary) == tile(49, 512, 2048, ocl::Cores::ordinary));
    CHECK(tile(4096, 4096, 4096, ocl::Cores::ordinary).rows == 128);
    CHECK(tile(4096, 4096, 4096, ocl::Cores::warpgroups) == ocl::warpgroup_tile_choices[0]);
    CHECK(tile(4096, 4096, 4096, ocl::Cores::short_floats).stages == 0);
}

OPENCL_TEST_CASE("tensor cores take bytes or one 16-bit type, where the operands are aligned or worth a copy") {
    using wf::detail::DType;
    const auto suit = [&](DType left, DType right, std::int64_t side) {
        const auto square = [&](DType type) { return wf::detail::imaginary_memory("", type, {side, side}); };
        const ocl::Output sums(square(DType::f32));
        return ocl::AlignedOperands(ocl::matrix_problem(DType::f32, square(left), square(right), sums), 16).suit();
    };
    CHECK(suit(DType::f16, DType::f16, 64));
    CHECK(suit(DType::bf16, DType::bf16, 4001));
    CHECK(suit(DType::u8, DType::i8, 4096));
    CHECK_FALSE(suit(DType::u8, DType::i8, 64));
    CHECK_FALSE(suit(DType::f16, DType::bf16, 64));
    CHECK_FALSE(suit(DType::f32, DType::f32, 64));
    CHECK_FALSE(suit(DType::f16, DType::f16, 68));
}

OPENCL_TEST_CASE("a layer's bytes are aligned apart for the dot products and for the tensor cores") {
    using wf::detail::DType;
    const Array weights = test::noise({20, 5}, -100, 100);
    const wf::detail::Source right = wf::detail::as_source<wf::OpenCL>(on_device<std::int8_t>(weights));
    const wf::detail::Source left{right.origin, {{2, 20}, {32, 1}, 0}, DType::i8};
    const wf::detail::PackedForms forms;
    for (const std::int64_t chunk : {16, 4}) {
        ocl::Problem problem = ocl::matrix_problem(DType::i32, left, right,
                                                   ocl::Output(wf::detail::imaginary_memory("", DType::i32, {2, 5})));
        problem.packed = &forms;
        ocl::AlignedOperands(problem, chunk).align(problem, ocl::ProductLauncher(nullptr));
        const wf::detail::Source aligned{
            problem.right.origin, {{20, 5}, {1, problem.geometry.right.line}, 0}, DType::i8};
        CHECK(problem.geometry.right.line % chunk == 0);
        CHECK_ELEMENTS(wf::detail::Leaf<std::int8_t, wf::OpenCL, false>({}, aligned.shape(), aligned), weights);
    }
}

OPENCL_TEST_CASE("every tile of the tensor cores multiplies, whichever way its operands lie") {
    const ocl::ProductLauncher launcher(nullptr);
    std::vector<ocl::Tile> tiles(ocl::tensor_tile_choices.begin(), ocl::tensor_tile_choices.end());
    if (launcher.device().has_warpgroups)
        tiles.insert(tiles.end(), ocl::warpgroup_tile_choices.begin(), ocl::warpgroup_tile_choices.end());
    for (std::size_t turn = 0; launcher.device().has_tensor_cores && turn < 5 * tiles.size(); ++turn) {
        ocl::Tile tile = tiles[turn / 5];
        CAPTURE(turn);
        const bool are_bytes = turn % 5 == 4 && tile.stages == 0;
        const bool left_is_turned = (turn % 5 & 1U) != 0, right_is_turned = (turn % 5 & 2U) != 0 || are_bytes;
        tile.step *= are_bytes ? 2 : 1;
        const std::int64_t k_size = 5 * tile.step + 3;
        const Array a = test::noise({tile.rows + 19, k_size}, are_bytes ? 0 : -3, are_bytes ? 255 : 3);
        const Array b = test::noise({k_size, tile.columns + (turn % 2 == 0 ? 4 : 5)}, -3, 3, 2);
        // The lines are aligned, and what lies between them must not count.
        const auto source = [](auto type, const Array& matrix, bool is_turned) {
            const Array stored = is_turned ? test::permuted(matrix, {1, 0}) : matrix;
            const std::int64_t width = stored.shape[1];
            const auto padded =
                on_device<decltype(type)>(test::generate({stored.shape[0], width / 16 * 16 + 16}, [&](const Dims& i) {
                    return i[1] < width ? stored.at(i) : 99;
                }));
            const auto lines = slice(padded, wf::_, wf::range(0, width));
            return wf::detail::as_source<wf::OpenCL>(transpose(lines, is_turned ? wf::Shape{1, 0} : wf::Shape{0, 1}));
        };
        const auto check = [&]<class Sum>(Sum, auto left, auto right, std::int32_t left_zero, std::int32_t right_zero) {
            const Array expected = plain_product(test::transform(a, [&](Real x) { return x - left_zero; }),
                                                 test::transform(b, [&](Real x) { return x - right_zero; }));
            const Array unwritten = test::constant(expected.shape, -1);
            const wf::detail::Source sums = turn % 3 == 1
                                                ? wf::detail::as_source<wf::OpenCL>(by_columns<Sum>(unwritten))
                                                : wf::detail::as_source<wf::OpenCL>(on_device<Sum>(unwritten));
            ocl::Problem problem = ocl::matrix_problem(sums.type, source(left, a, left_is_turned),
                                                       source(right, b, right_is_turned), ocl::Output(sums));
            problem.set_extras({{left_zero, right_zero}});
            REQUIRE(ocl::Multiplier(launcher).tensor_size(problem) != 0);
            REQUIRE(ocl::Multiplier(launcher).on_tensor_cores(problem, {tile, turn % 4 == 2 ? 2 : 1}));
            CHECK_ELEMENTS(wf::detail::Leaf<Sum, wf::OpenCL, false>({}, sums.shape(), sums), expected);
        };
        if (are_bytes)
            check(std::int32_t{}, std::uint8_t{}, std::int8_t{}, turn % 3 == 0 ? 0 : 200, turn % 4 == 0 ? 0 : -7);
        else if (turn % 5 == 4)
            check(0.F, wf::bfloat16{}, wf::bfloat16{}, 0, 0);
        else
            check(0.F, wf::half{}, wf::half{}, 0, 0);
    }
}

OPENCL_TEST_CASE("tensor cores take bfloat16, epilogues, unaligned operands and convolutions") {
    if (!wf::detail::driver::Context::current().device().has_tensor_cores)
        return;
    const Array a = test::noise({70, 40}, -3, 3);
    const Array b = test::noise({40, 24}, -3, 3, 2);
    const Array c = test::noise({70, 24}, -3, 3, 3);
    check_kernel("tensor cores", matmul(on_device<wf::bfloat16>(a), on_device<wf::bfloat16>(b)) + on_device(c),
                 test::transform(plain_product(a, b), c, std::plus<>()));
    const Array odd = test::noise({259, 259}, -3, 3);
    const Array square = plain_product(odd, odd);
    check_kernel("tensor cores", wf::cast<float>(matmul(on_device<wf::half>(odd), on_device<wf::half>(odd))), square);
    check_kernel("tensor cores", wf::matmul_integer(on_device<std::int8_t>(odd), on_device<std::int8_t>(odd)), square);
    check_convolution<wf::half>("tensor cores", {2, 9, 7, 24}, {40, 24, 3, 3}, {});
    check_convolution<wf::half>("tensor cores", {2, 9, 7, 16}, {32, 8, 3, 2}, {.stride = 2});
}

OPENCL_TEST_CASE("a GPU whose local memory is ordinary memory multiplies without it") {
    static test::Disguise* const mali =
        new test::Disguise(test::gpu_disguise().answer(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type{CL_GLOBAL}));
    const test::Disguised as_mali(*mali);
    const Array a = test::noise({36, 36}, -3, 3);
    check_kernel("direct sums", matmul(on_device(a), on_device(a)), plain_product(a, a));
    if (test::device_info().has_tensor_cores || test::device_info().cuts_loops_short)
        return;
    // K ends in part of a word.
    const Array left = test::noise({21, 40}, 0, 255);
    const Array right = test::noise({40, 18}, -128, 127, 2);
    const Array centred = test::generate({21, 38}, [&](const Dims& i) { return left.at(i) - 200; });
    check_kernel("dot products",
                 wf::matmul_integer(slice(on_device<std::uint8_t>(left), wf::_, wf::range(0, 38)),
                                    slice(by_columns<std::int8_t>(right), wf::range(0, 38)), {.zero_point = 200},
                                    {.zero_point = -7}),
                 plain_product(centred, test::generate({38, 18}, [&](const Dims& i) { return right.at(i) + 7; })));
}

OPENCL_TEST_CASE("a GPU's epilogue takes strided, broadcast and index inputs, several targets and wide indices") {
    const test::AsOnGpu as_on_gpu;
    const Array a = test::noise({36, 20}, -3, 3);
    const Array b = test::noise({20, 40}, -3, 3, 2);
    const Array c = test::noise({36, 40}, -3, 3, 3);
    const Array sums = plain_product(a, b);
    const auto product = matmul(on_device<wf::half>(a), on_device<wf::bfloat16>(b));
    constexpr std::int64_t start = std::int64_t{1} << 33U;
    const auto positions = slice(wf::arange<std::int64_t>(2 * start), wf::range(start, start + 40));

    OnDevice updated = on_device(c);
    wf::Tensor<std::int64_t, wf::OpenCL> counted = on_device<std::int64_t>(c);
    const auto turned = by_columns(c);
    const wf::Stats cost = test::cost_of([&] {
        wf::assign(std::tie(updated, counted), product + updated * turned,
                   wf::cast<std::int64_t>(product + exp(0 * turned)) + positions);
    });
    CHECK(cost.kernels_launched <= 2);
    CHECK_ELEMENTS(updated, test::transform(sums, c, [](Real sum, Real x) { return sum + x * x; }));
    CHECK_ELEMENTS(counted, test::generate(sums.shape, [&](const Dims& i) {
                       return sums.at(i) + static_cast<Real>(1 + start + i[1]);
                   }));
}

OPENCL_TEST_CASE("a GPU cuts a long K into parts") {
    const test::AsOnGpu as_on_gpu;
    const Array a = test::noise({9, 2000}, 0, 255);
    const Array b = test::noise({2000, 12}, -128, 127, 2);
    const auto product = wf::matmul_integer(on_device<std::uint8_t>(a), on_device<std::int8_t>(b), {.zero_point = 200},
                                            {.zero_point = -7});
    check_kernel("merge", product,
                 plain_product(test::transform(a, [](Real x) { return x - 200; }),
                               test::transform(b, [](Real x) { return x + 7; })));
}

OPENCL_TEST_CASE("a very long sum of floats keeps counting") {
    const test::AsOnGpu as_on_gpu;
    const auto ones = broadcast_to(on_device(test::list({1})), {1 << 25});
    check_kernel("merge", matmul(ones, ones), test::constant({}, 1 << 25));
}

OPENCL_TEST_CASE("a GPU reads the matrix of a skinny product along its memory") {
    const test::AsOnGpu as_on_gpu;
    const Array matrix = test::noise({76, 300}, -3, 3);
    const Array columns = test::noise({300, 3}, -3, 3, 2);
    const Array rows = test::noise({2, 76}, -3, 3, 3);
    check_kernel("skinny", matmul(on_device(matrix), by_columns(columns)), plain_product(matrix, columns));
    check_kernel("skinny", matmul(on_device(rows), on_device(matrix)), plain_product(rows, matrix));
}

OPENCL_TEST_CASE("a GPU's convolutions are right in both layouts") {
    using Algorithm = wf::nn::ConvAlgorithm;
    const test::AsOnGpu as_on_gpu;
    for (const wf::nn::Layout layout : {wf::nn::Layout::nhwc, wf::nn::Layout::nchw}) {
        check_convolution("sums", {2, 9, 7, 8}, {24, 4, 3, 2},
                          {.stride = 2, .layout = layout, .algorithm = Algorithm::gemm});
        check_convolution("direct", {2, 5, 6, 6}, {12, 2, 3, 3}, {.layout = layout});
        const std::int64_t multiplier = layout == wf::nn::Layout::nhwc ? 1 : 3;
        check_convolution("depthwise", {2, 5, 6, 8}, {8 * multiplier, 1, 3, 3}, {.layout = layout});
    }
    check_convolution("Winograd", {2, 7, 9, 3}, {5, 3, 3, 5},
                      {.layout = wf::nn::Layout::nchw, .algorithm = Algorithm::winograd, .winograd_tile = 4});
}

OPENCL_TEST_CASE("a layer packs its weights once, and then allocates and builds nothing") {
    const test::AsOnGpu as_on_gpu;
    const OnDevice x = on_device(test::noise({1, 8, 8, 4}, -3, 3));
    const OnDevice weights = on_device(test::noise({16, 4, 3, 3}, -3, 3));
    const wf::nn::Conv2d<float, wf::OpenCL> layer(weights, {.padding = 1});
    OnDevice y = wf::empty<float, wf::OpenCL>({1, 8, 8, 16});
    const auto run = [&] { y = layer(x); };

    const wf::Stats described = test::cost_of([&] { CHECK(test::contains(wf::opencl::source(layer(x)), "finish(")); });
    CHECK(described.kernels_launched + described.programs_built + described.allocations == 0);
    CHECK(test::cost_of(run).kernels_launched == 2);
    const wf::Stats again = test::cost_of(run);
    CHECK(again.kernels_launched == 1);
    CHECK(again.allocations + again.programs_built == 0);
}

OPENCL_TEST_CASE("a device that is no GPU builds one kernel for all sizes, strides and windows") {
    if (wf::opencl::device().is_gpu)
        return;
    const OnDevice a = on_device(test::iota({2, 5, 7, 7}));
    const OnDevice w = on_device(test::iota({4, 7, 3, 3}));
    const wf::Stats cost = test::cost_of([&] {
        static_cast<void>(OnDevice(matmul(a, transpose(a, {0, 1, 3, 2}))));
        static_cast<void>(OnDevice(matmul(a, slice(a, 0, 0, 0))));
        static_cast<void>(OnDevice(wf::nn::conv2d(a, w, {.stride = 2, .padding = 1})));
    });
    CHECK(cost.kernels_launched == 3);
    CHECK(cost.programs_built <= 1);
}

OPENCL_TEST_CASE("an epilogue of many tensors fits the least space for arguments") {
    const OnDevice a = on_device(test::constant({3, 3}, 1));
    const auto sum = [&]<std::size_t... I>(std::index_sequence<I...>) {
        return (matmul(a, a) + ... + on_device(test::constant({3, 3}, I)));
    };
    CHECK_ELEMENTS(sum(std::make_index_sequence<32>()), test::constant({3, 3}, 3 + 31 * 16));
}
