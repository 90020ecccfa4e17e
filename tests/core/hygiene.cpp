// weft after the macros of windows.h and Xlib.h. The build compiles this file without the precompiled header.

// The standard library does not survive these macros everywhere, so it comes first, as it must for any program.
#include "support/catch.hpp"

// NOLINTBEGIN(cppcoreguidelines-macro-usage,modernize-macro-to-enum,readability-identifier-naming)
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define IN
#define OUT
#define ERROR 0
#define None 0L
#define Bool int
#define Status int
#define True 1
#define False 0
#define Success 0
#define Always 2
#define Complex 0
#define Convex 2
#define Above 0
#define Below 1
#define Expose 12
#define Unsorted 0
using Window = unsigned long;
using Mask = unsigned long;
// NOLINTEND(cppcoreguidelines-macro-usage,modernize-macro-to-enum,readability-identifier-naming)

#include <weft/fft.hpp>
#include <weft/image.hpp>
#include <weft/io.hpp>
#include <weft/nn.hpp>
#include <weft/weft.hpp>
#if defined(WEFT_TEST_OPENCL)
#include <weft/opencl.hpp>
#endif

TEST_CASE("weft compiles after hostile macros, and leaves them defined") {
    const weft::Tensor<int> a = {1, 5};
    CHECK(weft::item(slice(maximum(a, 3), 0)) == 3);
    CHECK(max(None, min(Always, True)) == 1);
}

TEST_CASE("using namespace weft leaves ordinary arithmetic alone") {
    using namespace weft;
    CHECK(abs(-3) == 3);
    CHECK(std::string("a") + "b" == "ab");
    CHECK(half(1.5) * bfloat16(2) == 3);
}
