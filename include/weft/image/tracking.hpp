#pragma once

// Pyramidal Lucas-Kanade.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/keypoint.hpp>
#include <weft/image/pyramid.hpp>
#include <weft/ops/take.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

/// Where a keypoint went. It keeps its strength. The position of one that was not found is only the last estimate.
struct Track {
    float x = 0;
    float y = 0;
    float strength = 0;
    bool found = false;

    WEFT_TAGGED constexpr operator Keypoint() const { return {x, y, strength}; }
    WEFT_TAGGED friend constexpr bool operator==(const Track&, const Track&) = default;
};

struct TrackOptions {
    int window = 21;                 ///< the side of the square that is matched
    int levels = 4;                  ///< the most to use, the image included
    int iterations = 30;             ///< the most on each level
    AnyNumber epsilon = 0.01;        ///< a step of this length or less is the last
    AnyNumber min_eigenvalue = 1e-4; ///< a window with less texture is not tracked
    Border border = Border::mirror;
    Convention convention = Convention::opencv;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// A container of keypoints or of tracks.
template <class R>
concept Points = requires(const R& points) {
    std::size(points);
    { *std::begin(points) } -> std::convertible_to<image::Keypoint>;
};

WEFT_PLANNING inline TrackingRule tracking_rule(const image::TrackOptions& options) {
    constexpr const char* name = "track_points";
    const bool is_acl = options.convention == image::Convention::acl;
    if (options.window < 3 || options.window > 1023)
        fail<ValueError>(name, ": the window must be from 3 to 1023, not ", options.window);
    if (is_acl && options.window % 2 == 0)
        fail<ValueError>(name, ": with Convention::acl the window must be odd, not ", options.window);
    if (options.levels < 1)
        fail<ValueError>(name, ": needs at least 1 level, not ", options.levels);
    check_not_negative(name, "iterations", options.iterations);
    check_not_negative(name, "epsilon", options.epsilon);
    check_not_negative(name, "min_eigenvalue", options.min_eigenvalue);
    const BorderRule border = static_cast<BorderRule>(options.border);
    border_element(name, border, DType::u8);
    return {options.window,
            options.iterations,
            static_cast<float>(is_acl ? options.epsilon.value : options.epsilon * options.epsilon),
            static_cast<float>(options.min_eigenvalue),
            is_acl ? 1e-7F : epsilon_v<float>,
            border.mode == BorderMode::valid ? -1 : (is_acl ? 0 : options.window),
            border};
}

inline Shape half_shape(const Shape& shape) {
    return {(shape[0] + 1) / 2, (shape[1] + 1) / 2};
}

/// As in OpenCV, a level that is no larger than the window is left out.
inline bool uses_next_level(const List<Source>& levels, const image::TrackOptions& options) {
    const Shape next = half_shape(levels.back().shape());
    return static_cast<int>(levels.size()) < options.levels && next[0] > options.window && next[1] > options.window;
}

template <class B, Expression E>
List<Source> tracking_levels(const E& frame, const image::TrackOptions& options) {
    check_bytes<E>();
    const Shape shape = only_channel("track_points", frame).shape();
    List<Source> levels;
    reshape_source(levels.push_back(contiguous_on<B>(frame)), shape);
    image::PyrDownOptions step{options.border == Border::valid ? Border::mirror : options.border};
    if (options.convention == image::Convention::acl)
        step = {step.border, Rounding::toward_zero, image::PyramidPhase::last};
    while (uses_next_level(levels, options)) {
        const View<const std::uint8_t, B> last = Access::make<View<const std::uint8_t, B>>(levels.back());
        levels.push_back(contiguous_on<B>(image::pyr_down(last, step)));
    }
    return levels;
}

template <class B, class T>
List<Source> tracking_levels(const image::Pyramid<T, B>& pyramid, const image::TrackOptions& options) {
    if (pyramid.size() == 0)
        fail<ShapeError>("track_points: a pyramid has no levels");
    check_bytes<Tensor<T, B>>();
    List<Source> levels;
    do {
        const Tensor<T, B>& level = pyramid[levels.size()];
        const Shape shape = only_channel("track_points", level).shape();
        if (!levels.empty() && shape != half_shape(levels.back().shape()))
            fail<ShapeError>("track_points: each level must be half the size of the one before, but ", shape,
                             " follows ", levels.back().shape());
        reshape_source(levels.push_back(Access::source(level)), shape);
    } while (levels.size() < pyramid.size() && uses_next_level(levels, options));
    return levels;
}

/// Improves the estimates in the states, which are in the pixels of level 0, from the smallest level up.
template <class B>
void track_through_levels(const TrackingRule& rule, const List<Source>& previous, const List<Source>& next,
                          const Source& host_states) {
    const int levels = static_cast<int>(previous.size() < next.size() ? previous.size() : next.size());
    TrackState* const first = reinterpret_cast<TrackState*>(host_states.host_address());
    for (TrackState* state = first; state != first + host_states.shape()[0]; ++state) {
        state->x = local::ldexp(state->x, -levels);
        state->y = local::ldexp(state->y, -levels);
    }
    const Source states =
        std::same_as<B, Cpu> ? host_states : allocate<B>("track_points", DType::f32, host_states.shape());
    if constexpr (!std::same_as<B, Cpu>)
        transfer<B, Cpu>(states, host_states).wait();
    for (int level = levels; level-- > 0;) {
        const std::size_t at = static_cast<std::size_t>(level);
        Tracker<B>::refine(rule, previous[at], next[at], local::ldexp(1.0F, -level), states);
    }
    if constexpr (!std::same_as<B, Cpu>)
        transfer<Cpu, B>(host_states, states).wait();
}

template <class B, class Previous, class Next, class P, class Q>
std::vector<image::Track> track(const Previous& previous, const Next& next, const P& points, const Q& estimates,
                                const image::TrackOptions& options) {
    const TrackingRule rule = tracking_rule(options);
    if (std::size(estimates) != std::size(points))
        fail<ShapeError>("track_points: ", std::size(points), " points need as many estimates, not ",
                         std::size(estimates));
    const List<Source> from = tracking_levels<B>(previous, options);
    const List<Source> to = tracking_levels<B>(next, options);
    if (from[0].shape() != to[0].shape() || element_count(from[0].shape()) == 0)
        fail<ShapeError>("track_points: needs two images of one shape that are not empty, but the shapes are ",
                         from[0].shape(), " and ", to[0].shape());
    std::vector<image::Track> tracks(std::size(points));
    if (tracks.empty())
        return tracks;

    const Source states =
        allocate<Cpu>("track_points", DType::f32, {tracks.size(), sizeof(TrackState) / sizeof(float)});
    TrackState* const state = reinterpret_cast<TrackState*>(states.host_address());
    std::size_t i = 0;
    for (const image::Keypoint point : points) {
        tracks[i].strength = point.strength;
        state[i++] = {point.x, point.y, 0, 0, 0};
    }
    i = 0;
    for (const image::Keypoint estimate : estimates) {
        state[i].x = estimate.x;
        state[i++].y = estimate.y;
    }
    track_through_levels<B>(rule, from, to, states);
    const auto place = [&](float x) { return options.convention == image::Convention::acl ? local::round(x) : x; };
    for (i = 0; i < tracks.size(); ++i)
        tracks[i] = {place(state[i].x), place(state[i].y), tracks[i].strength, state[i].found != 0};
    return tracks;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Follows points from one `uint8` image of one channel to another of the same shape, by pyramidal Lucas-Kanade. The
/// search for each starts at its estimate. Points and estimates are containers of Keypoint or Track, and the result has
/// a track for each point, in order.
template <Expression E, Expression F, detail::Points P, detail::Points Q>
[[nodiscard]] std::vector<Track> track_points(const E& previous, const F& next, const P& points, const Q& estimates,
                                              const TrackOptions& options = {}) {
    return detail::track<detail::common_backend_t<E, F>>(previous, next, points, estimates, options);
}

/// The search for each point starts where it was.
template <Expression E, Expression F, detail::Points P = std::vector<Keypoint>>
[[nodiscard]] std::vector<Track> track_points(const E& previous, const F& next, const P& points,
                                              const TrackOptions& options = {}) {
    return detail::track<detail::common_backend_t<E, F>>(previous, next, points, points, options);
}

/// Between half-scale pyramids, so that each frame of a video needs only one. Throws ShapeError for any other scale.
template <class T, Backend B, detail::Points P, detail::Points Q>
[[nodiscard]] std::vector<Track> track_points(const Pyramid<T, B>& previous, const Pyramid<T, B>& next, const P& points,
                                              const Q& estimates, const TrackOptions& options = {}) {
    return detail::track<B>(previous, next, points, estimates, options);
}

template <class T, Backend B, detail::Points P = std::vector<Keypoint>>
[[nodiscard]] std::vector<Track> track_points(const Pyramid<T, B>& previous, const Pyramid<T, B>& next, const P& points,
                                              const TrackOptions& options = {}) {
    return detail::track<B>(previous, next, points, points, options);
}

} // namespace WEFT_ABI
} // namespace weft::image
