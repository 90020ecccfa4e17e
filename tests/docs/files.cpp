#include "docs/manual.hpp"

#include <weft/safetensors.hpp>

#if defined(WEFT_TEST_NPZ)
#include <weft/npz.hpp>
#endif

#if defined(WEFT_TEST_PICTURES)
#include <weft/image_io.hpp>
#endif

#include <fstream>
#include <map>

OPENCL_TEST_CASE("Files: NumPy arrays") {
    const test::InScratchFolder folder;
    wf::save_npy("x.npy", wf::Tensor<double>{{1, 2}, {3, 4}});
#include "files/numpy_arrays.inc"
    CHECK_ELEMENTS(wf::load_npy<float>("y.npy"), {{2, 2}, {2, 6, 4, 8}});
    CHECK(info.dtype == "float64");
}

#if defined(WEFT_TEST_NPZ)
TEST_CASE("Files: NumPy archives") {
    const test::InScratchFolder folder;
    wf::save_npz("data.npz", {{"x", wf::Tensor<float>{1, 2}}});
#include "files/numpy_archives.inc"
    CHECK_ELEMENTS(wf::NpzFile("out.npz").load<float>("doubled"), test::list({2, 4}));
}
#endif

TEST_CASE("Files: tables as text") {
    const test::InScratchFolder folder;
    std::ofstream("log.csv") << "time,depth\n0,1.5\n1,2.25\n";
#include "files/tables_as_text.inc"
    CHECK_ELEMENTS(all, {{2, 2}, {0, 1.5, 1, 2.25}});
    CHECK(test::bytes_of("out.csv") == "depth;time\n1,5;0,0\n2,25;1,0\n");
}

OPENCL_TEST_CASE("Files: safetensors") {
    const test::InScratchFolder folder;
    const wf::Tensor<std::int64_t> steps = {7};
    wf::save_safetensors("model.safetensors", {{"fc.weight", wf::Tensor<float>{{1, 2}, {3, 4}}}});
    test::Printed printed;
#include "files/safetensors.inc"
    CHECK(printed.text() == "fc.weight float32 (2, 2)\n");
    CHECK_ELEMENTS(wf::SafetensorsFile("out.safetensors").load<float>("w"), {{2, 2}, {1, 3, 2, 4}});
}

#if defined(WEFT_TEST_PICTURES)
TEST_CASE("Files: pictures") {
    const test::InScratchFolder folder;
    wf::save_image("photo.jpg", test::filled<std::uint8_t>({8, 8}, 0));
    wf::save_image("depth.png", test::filled<std::uint16_t>({8, 8}, 1000));
#include "files/pictures.inc"
    CHECK_ELEMENTS(wf::load_image("negative.jpg"), test::constant({8, 8, 3}, 255));
    CHECK(depth(7, 7) == 1000);
}
#endif
