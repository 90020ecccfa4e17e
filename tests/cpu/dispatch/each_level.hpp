#pragma once

#include <weft/weft.hpp>

#include <string>

/// The instruction set of the build that runs.
std::string built_for();

/// The sum of each element's two neighbours, plus 3. Throws ShapeError for rank 0.
weft::Tensor<float> add_neighbours(const weft::Tensor<float>& row, const weft::StencilOptions& options);

extern int calls;
