#pragma once

// Each build defines these functions in a namespace of its own.

#include <weft/weft.hpp>

#include <cstdint>

using Floats = weft::Tensor<float>;
using Bytes = weft::Tensor<std::uint8_t>;

#define WEFT_DECLARE_BUILD(name)                                                                                       \
    namespace name {                                                                                                   \
    void product(Floats& out, const Floats& a);                                                                        \
    void convolution(Floats& out, const Floats& images);                                                               \
    void sorting(Floats& out, const Floats& a);                                                                        \
    void resizing(Bytes& out, const Bytes& rgb);                                                                       \
    void edge_chain(Bytes& out, const Bytes& rgb);                                                                     \
    }

WEFT_DECLARE_BUILD(native)
WEFT_DECLARE_BUILD(portable)
WEFT_DECLARE_BUILD(unoptimised)
