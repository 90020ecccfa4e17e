#pragma once

// unit.cpp is compiled with two sets of flags, each time into the namespace that WEFT_TEST_UNIT names.

#include <weft/image.hpp>
#include <weft/nn.hpp>
#include <weft/weft.hpp>

#include <cstdint>
#include <string>

#define WEFT_DECLARE_UNIT(name)                                                                                        \
    namespace name {                                                                                                   \
    std::string plan();                                                                                                \
    weft::Tensor<float> ramp(const weft::Shape& shape);                                                                \
    float total(const weft::View<const float>& values);                                                                \
    weft::Tensor<float> layers(const weft::Tensor<float>& square);                                                     \
    weft::Tensor<std::uint8_t> edges(const weft::Tensor<std::uint8_t>& rgb);                                           \
    }

WEFT_DECLARE_UNIT(plain)
WEFT_DECLARE_UNIT(other)
