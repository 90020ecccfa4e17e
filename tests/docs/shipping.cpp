#include "docs/manual.hpp"

namespace shipping {

#include "shipping/choose_the_backend_at_run_time.definitions.inc"

TEST_CASE("Shipping: either backend gives the mean") {
    const wf::Tensor<float> frame = {{1, 2}, {3, 6}};
#include "shipping/choose_the_backend_at_run_time.inc"
    CHECK(level == 3);
}

} // namespace shipping
