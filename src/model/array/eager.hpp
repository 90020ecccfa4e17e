#pragma once

// Steps of a plan that call an eager function on memory: weft's public layers, by way of a hook of backend/device.hpp.
// The function is kept by the plan, so it captures by value, and no array.

#include <weft/core/source.hpp>

#include <model/array/array.hpp>

#include <functional>
#include <span>
#include <vector>

namespace weft::detail::model {

class Device;
class Recorder;

/// The inputs are contiguous memory on the device, and `half` and `bfloat16` ones arrive as `float`.
using EagerFunction = std::function<std::vector<Source>(const Device& device, std::span<const Source> inputs)>;

/// The one result of a function, whose type and shape are known beforehand. The name is a literal.
/// With a recorder, it runs in every run of that plan even if all its inputs are known.
Array routine(const char* name, DType type, const Shape& shape, const std::vector<Array>& inputs,
              EagerFunction function, Recorder* recorder = nullptr);

/// The results of a function that decides their number and shapes. The plan stops here in every run, and holds only for
/// those shapes.
std::vector<Array> interrupt(const char* name, const std::vector<Array>& inputs, EagerFunction function,
                             Recorder* recorder = nullptr);

} // namespace weft::detail::model
