#include "support/products.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

namespace test {
namespace {

using Int = std::int64_t;

std::vector<double> doubles(const Array& array) {
    return {array.values.begin(), array.values.end()};
}

/// Two or three numbers as three.
Dims in_depth(Dims values, Int depth) {
    values.insert(values.begin(), 3 - values.size(), depth);
    return values;
}

/// Calls `visit(pixel, tap, other)` for each pixel of `sparse` and each tap, with the pixel of `dense` where they meet.
void for_each_meeting(Int batch, const Dims& sparse, const Dims& kernel, const Dims& dense, const Sliding& sliding,
                      const std::function<void(Int, Int, Int)>& visit) {
    const Dims from = in_depth(sparse, 1);
    const Dims taps = in_depth(kernel, 1);
    const Dims to = in_depth(dense, 1);
    const Dims stride = in_depth(sliding.stride, 1);
    const Dims dilation = in_depth(sliding.dilation, 1);
    const Dims before = in_depth(sliding.before, 0);
    const Int pixels = from[0] * from[1] * from[2];
    for (Int pixel = 0; pixel < batch * pixels; ++pixel) {
        for (Int tap = 0; tap < taps[0] * taps[1] * taps[2]; ++tap) {
            Int other = pixel / pixels;
            Int pixel_step = pixels;
            Int tap_step = taps[0] * taps[1] * taps[2];
            bool is_inside = true;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                pixel_step /= from[axis];
                tap_step /= taps[axis];
                const Int place = pixel / pixel_step % from[axis] * stride[axis] +
                                  tap / tap_step % taps[axis] * dilation[axis] - before[axis];
                is_inside = is_inside && place >= 0 && place < to[axis];
                other = other * to[axis] + place;
            }
            if (is_inside)
                visit(pixel, tap, other);
        }
    }
}

Dims spatial_axes(const Dims& shape) {
    return {shape.begin() + 1, shape.end() - 1};
}

} // namespace

Array sixteenths(const Dims& shape, Int seed) {
    return transform(iota(shape), [&](Real position) {
        const Int i = static_cast<Int>(position) + 17 * seed;
        return static_cast<Real>((7 * i * i + 13 * i) % 1009 % 31 - 15) / 16;
    });
}

Array permuted(const Array& array, const Dims& order) {
    Dims shape;
    for (const Int axis : order)
        shape.push_back(array.shape[static_cast<std::size_t>(axis)]);
    Dims original(order.size());
    return generate(shape, [&](const Dims& index) {
        for (std::size_t axis = 0; axis < order.size(); ++axis)
            original[static_cast<std::size_t>(order[axis])] = index[axis];
        return array.at(original);
    });
}

Real greatest_error(const Array& actual, const Array& expected) {
    if (actual.shape != expected.shape)
        return std::numeric_limits<Real>::infinity();
    return greatest_magnitude(transform(actual, expected, std::minus<>()));
}

Real greatest_magnitude(const Array& array) {
    Real most = 0;
    for (const Real value : array.values)
        most = std::isnan(value) ? std::numeric_limits<Real>::infinity() : std::max(most, std::abs(value));
    return most;
}

Array matrix_product(const Array& a, const Array& b) {
    const Int rows = a.shape[a.shape.size() - 2];
    const Int depth = a.shape.back();
    const Int columns = b.shape.back();
    const Array left_numbers = iota({a.shape.begin(), a.shape.end() - 2});
    const Array right_numbers = iota({b.shape.begin(), b.shape.end() - 2});
    Dims shape(std::max(left_numbers.shape.size(), right_numbers.shape.size()), 1);
    for (const Dims& batch : {left_numbers.shape, right_numbers.shape})
        std::transform(batch.rbegin(), batch.rend(), shape.rbegin(), shape.rbegin(),
                       [](Int extent, Int other) { return extent == 1 ? other : extent; });
    const std::vector<double> left = doubles(a);
    const std::vector<double> right = doubles(b);
    std::vector<Real> values;
    generate(shape, [&](const Dims& matrix) {
        const double* factor = left.data() + static_cast<Int>(left_numbers.at(matrix)) * rows * depth;
        for (Int i = 0; i < rows; ++i) {
            std::vector<double> sums(static_cast<std::size_t>(columns));
            const double* other = right.data() + static_cast<Int>(right_numbers.at(matrix)) * depth * columns;
            for (Int k = 0; k < depth; ++k, ++factor) {
                for (double& sum : sums)
                    sum += *factor * *other++;
            }
            values.insert(values.end(), sums.begin(), sums.end());
        }
        return 0;
    });
    shape.insert(shape.end(), {rows, columns});
    return {shape, values};
}

Array attention(const Array& q, const Array& k, const Array& v, const Array& mask, Real scale) {
    Dims order(k.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.back(), order[order.size() - 2]);
    const Array scores = matrix_product(q, permuted(k, order));
    Array powers =
        generate(scores.shape, [&](const Dims& at) { return std::exp(scores.at(at) * scale + mask.at(at)); });
    for (auto row = powers.values.begin(); row != powers.values.end(); row += powers.shape.back()) {
        const Real total = std::accumulate(row, row + powers.shape.back(), Real{0});
        std::transform(row, row + powers.shape.back(), row, [&](Real power) { return total == 0 ? 0 : power / total; });
    }
    return matrix_product(powers, v);
}

Array einstein_sum(const std::vector<std::string>& terms, const std::string& output,
                   const std::vector<Array>& operands) {
    std::map<char, Int> extents;
    for (std::size_t i = 0; i < terms.size(); ++i) {
        for (std::size_t axis = 0; axis < terms[i].size(); ++axis) {
            Int& extent = extents.try_emplace(terms[i][axis], 1).first->second;
            extent = extent == 1 ? operands[i].shape[axis] : extent;
        }
    }
    std::string summed;
    for (const auto& [label, extent] : extents)
        summed += output.find(label) == std::string::npos ? std::string(1, label) : "";
    const auto pick = [](const std::map<char, Int>& numbers, const std::string& labels) {
        Dims result;
        for (const char label : labels)
            result.push_back(numbers.at(label));
        return result;
    };
    std::map<char, Int> position;
    const auto move_to = [&](const std::string& labels, const Dims& index) {
        for (std::size_t axis = 0; axis < labels.size(); ++axis)
            position[labels[axis]] = index[axis];
    };
    return generate(pick(extents, output), [&](const Dims& outer) {
        move_to(output, outer);
        const Array products = generate(pick(extents, summed), [&](const Dims& inner) {
            move_to(summed, inner);
            Real product = 1;
            for (std::size_t i = 0; i < terms.size(); ++i)
                product *= operands[i].at(pick(position, terms[i]));
            return product;
        });
        return std::accumulate(products.values.begin(), products.values.end(), Real{0});
    });
}

std::string Sliding::describe() const {
    return "stride " + to_text(stride) + ", dilation " + to_text(dilation) + ", padding " + to_text(before) + " and " +
           to_text(after) + ", groups " + std::to_string(groups);
}

Array convolution(const Array& x, const Array& weights, const Array& bias, const Sliding& sliding) {
    const Dims kernel(weights.shape.begin() + 2, weights.shape.end());
    const Int outputs = weights.shape[0];
    const Int depth = weights.shape[1];
    Dims shape{x.shape[0]};
    Dims taps_first;
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        const Int padded = x.shape[axis + 1] + sliding.before[axis] + sliding.after[axis];
        shape.push_back((padded - (kernel[axis] - 1) * sliding.dilation[axis] - 1) / sliding.stride[axis] + 1);
        taps_first.push_back(static_cast<Int>(axis) + 2);
    }
    shape.push_back(outputs);
    taps_first.insert(taps_first.end(), {0, 1});
    const std::vector<double> pixels = doubles(x);
    const std::vector<double> taps = doubles(permuted(weights, taps_first));
    Array result = generate(shape, [&](const Dims& index) { return bias.at(index); });
    for_each_meeting(
        shape[0], spatial_axes(shape), kernel, spatial_axes(x.shape), sliding, [&](Int to, Int tap, Int from) {
            for (Int output = 0; output < outputs; ++output) {
                const double* pixel =
                    pixels.data() + from * x.shape.back() + output / (outputs / sliding.groups) * depth;
                result.values[static_cast<std::size_t>(to * outputs + output)] +=
                    std::transform_reduce(pixel, pixel + depth, taps.data() + (tap * outputs + output) * depth, 0.0);
            }
        });
    return result;
}

Array transposed_convolution(const Array& x, const Array& weights, const Array& bias, const Sliding& sliding) {
    const Dims kernel(weights.shape.begin() + 2, weights.shape.end());
    const Int channels = weights.shape[0];
    const Int group_outputs = weights.shape[1];
    Dims shape{x.shape[0]};
    for (std::size_t axis = 0; axis < 2; ++axis)
        shape.push_back((x.shape[axis + 1] - 1) * sliding.stride[axis] + (kernel[axis] - 1) * sliding.dilation[axis] +
                        1 - sliding.before[axis] - sliding.after[axis]);
    shape.push_back(group_outputs * sliding.groups);
    Array result = generate(shape, [&](const Dims& index) { return bias.at(index); });
    for_each_meeting(shape[0], spatial_axes(x.shape), kernel, spatial_axes(shape), sliding,
                     [&](Int from, Int tap, Int to) {
                         for (Int channel = 0; channel < channels; ++channel) {
                             const Int first = to * shape[3] + channel / (channels / sliding.groups) * group_outputs;
                             for (Int i = 0; i < group_outputs; ++i)
                                 result.values[static_cast<std::size_t>(first + i)] +=
                                     x.values[static_cast<std::size_t>(from * channels + channel)] *
                                     weights.values[static_cast<std::size_t>(
                                         (channel * group_outputs + i) * kernel[0] * kernel[1] + tap)];
                         }
                     });
    return result;
}

Array JoinedResults::next() {
    Dims shape(static_cast<std::size_t>(values_.at(position_++)));
    for (Int& extent : shape)
        extent = static_cast<Int>(values_.at(position_++));
    return generate(shape, [&](const Dims&) { return values_.at(position_++); });
}

} // namespace test
