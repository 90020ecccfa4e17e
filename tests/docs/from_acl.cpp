#include "docs/manual.hpp"

TEST_CASE("From ACL: the blur truncates") {
    const wf::Tensor<std::uint8_t> gray = test::white_square({48, 48});
#include "from_acl/intro.inc"
    CHECK(blurred(15, 24) == 63); // a quarter of 255 is 63.75
}
