#include "docs/manual.hpp"

#if defined(WEFT_TEST_PICTURES)

#include <weft/image_io.hpp>

namespace camera_pipeline {

#include "camera_pipeline/the_program.definitions.inc"

OPENCL_TEST_CASE("Lesson 2 fuses its chain, and finds the ball") {
    const test::BesideCheckout folder;
    test::Printed printed;
    // clang-format off: the steps are in the order of the page
#include "camera_pipeline/a_chain_of_filters.inc"
#include "camera_pipeline/what_fuses.inc"
#include "camera_pipeline/a_camera_s_buffer.inc"
#include "camera_pipeline/a_step_for_each_frame.inc"
#include "camera_pipeline/from_a_mask_to_boxes.inc"
#include "camera_pipeline/on_a_gpu.inc"
    // clang-format on
    const char* const report =
#include "camera_pipeline/from_a_mask_to_boxes.output.inc"
        ;
    const std::string text = printed.text();
    CHECK(text.starts_with("1 pass on Cpu, 0 bytes of temporaries"));
    CHECK(text.ends_with(report));
    // The ball has a radius of 24 around (80, 90), and the dilation adds 2.
    CHECK_ELEMENTS(regions.boxes[1], test::list({54, 64, 53, 53}));
    CHECK(wf::load_image("bright.png")(90, 80) == 255);
    CHECK(wf::load_image("bright.png")(10, 10) == 0);
}

} // namespace camera_pipeline

#endif
