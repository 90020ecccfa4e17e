// Resize and Upsample, as tables of taps for each axis.

#include <model/array/constant.hpp>
#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail::model {
namespace {

/// The attributes. Each enumeration is in the order of its choices in `read_resizing`.
struct Resizing {
    enum class Mode : std::uint8_t { nearest, linear, cubic };
    enum class Mapping : std::uint8_t { half_pixel, symmetric, pytorch, tensorflow, corners, asymmetric, crop };
    /// Opsets before 11 round down where they enlarge, and up where they shrink.
    enum class Rounding : std::uint8_t { half_down, half_up, down, up, by_scale };

    Mode mode = Mode::nearest;
    Mapping mapping = Mapping::asymmetric;
    Rounding rounding = Rounding::by_scale;
    double cubic_a = -0.75;
    bool antialias = false;
    bool excludes_outside = false;
};

struct ResizedAxis {
    Index axis = 0;
    Index from = 0;
    Index to = 0;
    double scale = 1;
    double start = 0; ///< of the region, as a fraction
    double end = 1;
};

Resizing read_resizing(const Context& op) {
    Resizing how;
    if (op.version() < 11) {
        // Upsample's first version names the linear mode "bilinear".
        how.mode = op.choice("mode", {"nearest", "linear", "bilinear"}) == 0 ? how.mode : Resizing::Mode::linear;
        return how;
    }
    how.mode = static_cast<Resizing::Mode>(op.choice("mode", {"nearest", "linear", "cubic"}));
    how.mapping = static_cast<Resizing::Mapping>(
        op.choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn", "align_corners",
                   "asymmetric", "tf_crop_and_resize"}));
    how.rounding = static_cast<Resizing::Rounding>(
        op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    how.cubic_a = op.real("cubic_coeff_a", how.cubic_a);
    how.antialias = op.flag("antialias");
    how.excludes_outside = op.flag("exclude_outside");
    return how;
}

Index scaled_extent(double extent) {
    require(extent >= 0 && extent <= most_table_entries, "an extent of ", extent, " is not from 0 to ",
            most_table_entries);
    return static_cast<Index>(extent);
}

/// ONNX Runtime multiplies in `float`, where 10 x 0.7f is 7 and not just below. Beyond 2^24 that would lose pixels.
double scaled_in_float(double extent, double scale) {
    const double product = extent * scale;
    return product < 0x1p24 ? static_cast<float>(product) : product;
}

/// Gives all axes the smallest or the largest of their scales, if the policy says so.
void keep_aspect_ratio(const Context& op, std::vector<ResizedAxis>& axes) {
    const std::size_t policy = op.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (policy == 0)
        return;
    double scale = policy == 1 ? endless : 0;
    for (const ResizedAxis& axis : axes)
        scale = policy == 1 ? std::min(scale, axis.scale) : std::max(scale, axis.scale);
    for (ResizedAxis& axis : axes) {
        axis.scale = scale;
        axis.to = scaled_extent(std::round(scale * static_cast<double>(axis.from)));
    }
}

std::vector<ResizedAxis> read_resized_axes(const Context& op, const Resizing& how) {
    const Array& x = op[0];
    const Shape given = op.integers("axes");
    const Shape axes = given.empty() ? axis_range(0, x.rank()) : normalize_axes("axes", given, x.shape());
    const bool has_sizes = op.has(3) && op[3].size() > 0;
    const std::size_t input = has_sizes ? 3 : op.version() < 11 ? 1 : 2;
    require(!has_sizes || !op.has(2) || op[2].size() == 0, "only one of scales and sizes may be given");
    const std::vector<double> numbers = op.has_attribute("scales") ? op.attribute("scales").reals : to_reals(op[input]);
    require(numbers.size() == axes.size(), "there are ", numbers.size(), " scales or sizes for ", axes.size(), " axes");
    const bool has_region = how.mapping == Resizing::Mapping::crop && op.has(1) && op[1].size() > 0;
    const std::vector<double> region = has_region ? to_reals(op[1]) : std::vector<double>();
    require(!has_region || region.size() == 2 * axes.size(), "roi has ", region.size(), " numbers for ", axes.size(),
            " axes");

    std::vector<ResizedAxis> resized;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        ResizedAxis axis{axes[i], x.extent(axes[i])};
        const double from = static_cast<double>(axis.from);
        require(has_sizes || numbers[i] > 0, "a scale must be positive, not ", numbers[i]);
        axis.to = scaled_extent(has_sizes ? numbers[i] : scaled_in_float(from, numbers[i]));
        require(axis.from > 0 || axis.to == 0, "an empty axis cannot be resized to ", axis.to);
        axis.scale = axis.from == 0 ? 1 : has_sizes ? numbers[i] / from : numbers[i];
        if (has_region) {
            axis.start = region[i];
            axis.end = region[axes.size() + i];
        }
        resized.push_back(axis);
    }
    if (has_sizes)
        keep_aspect_ratio(op, resized);
    return resized;
}

/// Where in the input a position of the result lies.
template <std::floating_point Real>
Real source_coordinate(Resizing::Mapping mapping, const ResizedAxis& axis, Index position) {
    constexpr Real one_half = 0.5;
    const Real x = static_cast<Real>(position);
    const Real scale = static_cast<Real>(axis.scale);
    const Real from = static_cast<Real>(axis.from);
    const Real to = static_cast<Real>(axis.to);
    const Real start = static_cast<Real>(axis.start);
    const Real end = static_cast<Real>(axis.end);
    switch (mapping) {
    case Resizing::Mapping::half_pixel:
        return (x + one_half) / scale - one_half;
    case Resizing::Mapping::symmetric:
        return static_cast<Real>(double{from / 2 * (1 - to / (scale * from))} + double{x + one_half} / double{scale} -
                                 0.5);
    case Resizing::Mapping::pytorch:
        return axis.to > 1 ? (x + one_half) / scale - one_half : 0;
    case Resizing::Mapping::tensorflow:
        return (x + one_half) / scale;
    case Resizing::Mapping::corners:
        return axis.to > 1 ? x * (from - 1) / (to - 1) : 0;
    case Resizing::Mapping::asymmetric:
        return x / scale;
    case Resizing::Mapping::crop:
        break;
    }
    return axis.to > 1 ? start * (from - 1) + x * (end - start) * (from - 1) / (to - 1)
                       : (start + end) / 2 * (from - 1);
}

double nearest_pixel(Resizing::Rounding rounding, double x, double scale) {
    // What lies this near the middle has missed it only by the rounding of the scale.
    constexpr double slack = 1e-6;
    if (rounding == Resizing::Rounding::half_down)
        return std::ceil(x - 0.5 - slack);
    if (rounding == Resizing::Rounding::half_up)
        return std::floor(x + 0.5 + slack);
    const bool is_up = rounding == Resizing::Rounding::up || (rounding == Resizing::Rounding::by_scale && scale < 1);
    return is_up ? std::ceil(x) : std::floor(x);
}

double filter_weight(const Resizing& how, double distance) {
    const double a = how.cubic_a;
    const double d = std::abs(distance);
    if (how.mode == Resizing::Mode::linear)
        return std::max(1 - d, 0.0);
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

/// Appends the taps around one coordinate. Antialiasing widens the filter by the inverse of `narrowing`.
void append_taps(Taps& taps, const Resizing& how, Index extent, double x, double narrowing) {
    const Index first = static_cast<Index>(std::floor(x)) - taps.count / 2 + 1;
    double total = 0;
    for (Index position = first; position < first + taps.count; ++position) {
        const Index inside = std::clamp<Index>(position, 0, extent - 1);
        const bool is_excluded = how.excludes_outside && inside != position;
        taps.positions.push_back(inside);
        taps.weights.push_back(is_excluded ? 0 : filter_weight(how, (static_cast<double>(position) - x) * narrowing));
        total += taps.weights.back();
    }
    if (total != 0 && (how.antialias || how.excludes_outside))
        std::for_each(taps.weights.end() - static_cast<std::ptrdiff_t>(taps.count), taps.weights.end(),
                      [total](double& weight) { weight /= total; });
}

/// `outside` gets a 1 for each position that a region puts beyond the input.
Taps resizing_taps(const Resizing& how, const ResizedAxis& axis, std::vector<std::uint8_t>& outside) {
    const bool is_nearest = how.mode == Resizing::Mode::nearest;
    const double narrowing = how.antialias ? std::min(axis.scale, 1.0) : 1;
    const double radius = how.mode == Resizing::Mode::cubic ? 2 : 1;
    Taps taps{axis.axis, is_nearest ? 1 : 2 * scaled_extent(std::ceil(radius / narrowing))};
    require(taps.count * axis.to <= most_table_entries, axis.to, " positions of ", taps.count, " taps are more than ",
            most_table_entries);
    Budget::spend(static_cast<double>(taps.count * axis.to) * sizeof(double));
    const double last = static_cast<double>(axis.from - 1);
    for (Index position = 0; position < axis.to; ++position) {
        // Which pixel is nearest turns on the last bit, so that is computed in `float`, as ONNX Runtime does.
        double x = is_nearest ? source_coordinate<float>(how.mapping, axis, position)
                              : source_coordinate<double>(how.mapping, axis, position);
        const bool is_outside = how.mapping == Resizing::Mapping::crop && !(x >= 0 && x <= last);
        outside.push_back(is_outside ? 1 : 0);
        x = is_outside ? 0 : x;
        if (is_nearest)
            taps.positions.push_back(
                static_cast<Index>(std::clamp(nearest_pixel(how.rounding, x, axis.scale), 0.0, last)));
        else
            append_taps(taps, how, axis.from, x, narrowing);
    }
    return taps;
}

Arrays onnx_resize(const Context& op) {
    const Array& x = op[0];
    const Resizing how = read_resizing(op);
    const std::vector<ResizedAxis> axes = read_resized_axes(op, how);
    Shape shape = x.shape();
    for (const ResizedAxis& axis : axes)
        shape[static_cast<std::size_t>(axis.axis)] = axis.to;
    if (checked_size(shape) == 0)
        return full(x.type(), shape, 0);

    std::vector<Taps> tables;
    std::vector<Array> masks;
    for (const ResizedAxis& axis : axes) {
        if (axis.scale == 1 && axis.start == 0 && axis.end == 1)
            continue;
        std::vector<std::uint8_t> outside;
        tables.push_back(resizing_taps(how, axis, outside));
        if (std::find(outside.begin(), outside.end(), 1) != outside.end())
            masks.push_back(along_axis(cast(constant(outside), DType::boolean), axis.axis, x.rank()));
    }
    if (tables.empty())
        return x;
    Array result = is_float(x.type()) || how.mode == Resizing::Mode::nearest
                       ? resample(x, tables)
                       : cast(apply(Function::round, {resample(as_real(x), tables)}), x.type());
    for (const Array& mask : masks)
        result = where(mask, cast(full(DType::f32, {}, op.real("extrapolation_value", 0)), x.type()), result);
    return result;
}

} // namespace

Operators resize_operators() {
    return {{"Resize", onnx_resize}, {"Upsample", onnx_resize}};
}

} // namespace weft::detail::model
