#pragma once

// Lucas-Kanade on the CPU. kernels_cl/lucas_kanade.cl takes the same steps, rounded alike.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/image/tracking_patch.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/image/features.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Follows one point after another, on one thread.
class PointTracker {
public:
    PointTracker(const TrackingRule& rule, const Source& previous, const Source& next)
        : rule_(rule), previous_(previous, rule.border), next_(next, rule.border), side_(rule.window),
          pitch_(side_ + 3), size_(round_up(side_ * pitch_, lanes)),
          room_(round_up(pitch_ * pitch_, lanes) + 4 * lanes),
          scratch_(static_cast<std::size_t>(array_count * room_) * sizeof(std::int16_t)) {
        std::fill_n(array(0), array_count * room_, std::int16_t{0});
        for (Index y = 0; y < side_; ++y)
            std::fill_n(array(in_window) + y * pitch_, side_, std::int16_t{-1});
    }

    /// Returns whether the point was found.
    bool refine(TrackState& state, float scale) const {
        const float half = static_cast<float>(side_ - 1) / 2;
        const Corner from{unfused(state.from_x * scale) - half, unfused(state.from_y * scale) - half};
        state.x *= 2;
        state.y *= 2;
        if (!is_near(from))
            return false;
        const std::array<std::int64_t, 3> moments = read_template(from);
        const float xx = scaled(moments[0]);
        const float xy = scaled(moments[1]);
        const float yy = scaled(moments[2]);
        const float determinant = unfused(xx * yy) - unfused(xy * xy);
        const float spread = local::sqrt(unfused((xx - yy) * (xx - yy)) + unfused(4 * xy * xy));
        if ((xx + yy - spread) / static_cast<float>(2 * side_ * side_) < rule_.least_eigenvalue ||
            determinant < rule_.least_determinant)
            return false;

        const float inverse = 1 / determinant;
        Corner to{state.x - half, state.y - half};
        Corner copied{-0.5F, -0.5F};
        Corner last_step{};
        for (int iteration = 0; iteration < rule_.iterations; ++iteration) {
            if (!is_near(to))
                return false;
            const std::array<std::int64_t, 2> mismatch = compare(to, copied);
            const float bx = scaled(mismatch[0]);
            const float by = scaled(mismatch[1]);
            const Corner step{unfused((unfused(xy * by) - unfused(yy * bx)) * inverse),
                              unfused((unfused(xy * bx) - unfused(xx * by)) * inverse)};
            to = {to.x + step.x, to.y + step.y};
            state.x = to.x + half;
            state.y = to.y + half;
            if (unfused(step.x * step.x) + unfused(step.y * step.y) <= rule_.least_step)
                break;
            if (iteration > 0 && local::abs(step.x + last_step.x) < 0.01F && local::abs(step.y + last_step.y) < 0.01F) {
                state.x -= step.x / 2;
                state.y -= step.y / 2;
                break;
            }
            last_step = step;
        }
        return is_near({state.x - half, state.y - half});
    }

private:
    /// The top left of a window.
    struct Corner {
        float x;
        float y;

        [[nodiscard]] Corner floor() const { return {local::floor(x), local::floor(y)}; }
    };

    enum Array : std::uint8_t { patch, scharr_x, scharr_y, intensity, gradient_x, gradient_y, in_window, array_count };

    static constexpr Index lanes = simd::lane_count<Shorts>;

    [[nodiscard]] std::int16_t* array(Index number) const {
        return reinterpret_cast<std::int16_t*>(scratch_.data()) + number * room_;
    }

    static float scaled(std::int64_t sum) { return static_cast<float>(sum) * 0x1p-20F; }

    /// False for NaN too.
    [[nodiscard]] bool is_near(Corner corner) const {
        const auto is_within = [&](float position, Index extent) {
            return position >= static_cast<float>(-rule_.overhang) &&
                   position < static_cast<float>(extent - side_ + rule_.overhang);
        };
        return is_within(corner.x, next_.width) && is_within(corner.y, next_.height);
    }

    /// Samples the window of the previous image and its gradients, and returns the sums of their products.
    [[nodiscard]] std::array<std::int64_t, 3> read_template(Corner corner) const {
        const Corner whole = corner.floor();
        const Index top = static_cast<Index>(whole.y);
        const Index left = static_cast<Index>(whole.x);
        previous_.copy_square(array(patch), pitch_, top - 1, left - 1, pitch_);
        differentiate(top, left);
        const PatchSampler sampler(corner.x - whole.x, corner.y - whole.y, pitch_);
        std::int16_t* const base = array(0);
        const Index room = room_;
        const std::int16_t* const centre = array(patch) + pitch_ + 1;
        return sum_products<3>(size_, [&](Index at, std::array<simd::Vector<std::int32_t>, 3>& sums) {
            const Shorts inside = load_shorts(base + in_window * room + at);
            const Shorts gx = sampler.at<14>(base + scharr_x * room + at) & inside;
            const Shorts gy = sampler.at<14>(base + scharr_y * room + at) & inside;
            store_shorts(base + intensity * room + at, sampler.at<9>(centre + at));
            store_shorts(base + gradient_x * room + at, gx);
            store_shorts(base + gradient_y * room + at, gy);
            sums[0] += simd::pair_products(gx, gx);
            sums[1] += simd::pair_products(gx, gy);
            sums[2] += simd::pair_products(gy, gy);
        });
    }

    /// Scharr's gradients of the patch, from the pixel at (top, left) on.
    void differentiate(Index top, Index left) const {
        const Index pitch = pitch_;
        const std::int16_t* const pixels = array(patch);
        std::int16_t* const gx = array(scharr_x);
        std::int16_t* const gy = array(scharr_y);
        for (Index at = 0, end = (side_ + 1) * pitch; at < end; at += lanes) {
            const auto tap = [&](Index y, Index x) { return load_shorts(pixels + at + y * pitch + x); };
            const Shorts falling = tap(2, 2) - tap(0, 0);
            const Shorts rising = tap(0, 2) - tap(2, 0);
            const Shorts across = tap(1, 2) - tap(1, 0);
            const Shorts down = tap(2, 1) - tap(0, 1);
            store_shorts(gx + at, (falling + rising) * 3 + across * 10);
            store_shorts(gy + at, (falling - rising) * 3 + down * 10);
        }
        if (previous_.holds(top, left) && previous_.holds(top + side_, left + side_))
            return;
        for (Index y = 0; y <= side_; ++y) {
            for (Index x = 0; x <= side_; ++x) {
                if (!previous_.holds(top + y, left + x))
                    gx[y * pitch + x] = gy[y * pitch + x] = 0;
            }
        }
    }

    /// The sums of each gradient times the change of intensity. `copied` is the pixel at which the patch starts.
    [[nodiscard]] std::array<std::int64_t, 2> compare(Corner corner, Corner& copied) const {
        const Corner whole = corner.floor();
        if (whole.x != copied.x || whole.y != copied.y)
            next_.copy_square(array(patch), pitch_, static_cast<Index>(whole.y), static_cast<Index>(whole.x),
                              side_ + 1);
        copied = whole;
        const PatchSampler sampler(corner.x - whole.x, corner.y - whole.y, pitch_);
        return sum_products<2>(size_, [&](Index at, std::array<simd::Vector<std::int32_t>, 2>& sums) {
            const Shorts change = sampler.at<9>(array(patch) + at) - load_shorts(array(intensity) + at);
            sums[0] += simd::pair_products(change, load_shorts(array(gradient_x) + at));
            sums[1] += simd::pair_products(change, load_shorts(array(gradient_y) + at));
        });
    }

    TrackingRule rule_;
    BorderedImage previous_;
    BorderedImage next_;
    Index side_;
    Index pitch_; // the window, one more pixel to interpolate, and a halo for the gradients
    Index size_;  // of the window's rows, in whole registers
    Index room_;
    HostBuffer scratch_;
};

} // namespace cpu

/// A partial specialisation, so that only the files that use it compile it.
template <std::same_as<Cpu> B>
struct Tracker<B> {
    static void refine(const TrackingRule& rule, const Source& previous, const Source& next, float scale,
                       const Source& states) {
        TrackState* const state = reinterpret_cast<TrackState*>(states.host_address());
        const Index count = states.shape()[0];
        const int threads = threads_for(count, Index{128} * rule.window * rule.window, count);
        // Made beforehand, so that the pool is asked for the same buffers however the threads run.
        List<std::shared_ptr<cpu::PointTracker>> trackers;
        for (int slot = 0; slot < threads; ++slot)
            trackers.push_back(make_recycled<cpu::PointTracker>(rule, previous, next));
        const Index tasks = threads == 1 ? 1 : 8 * threads;
        parallel_for(tasks, threads, [&](Index task, int slot) {
            const Interval share = share_of(count, task, tasks);
            for (Index i = share.begin; i < share.end; ++i)
                state[i].found = trackers[static_cast<std::size_t>(slot)]->refine(state[i], scale) ? 1 : 0;
        });
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
