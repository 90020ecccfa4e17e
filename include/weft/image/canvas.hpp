#pragma once

// Paints shapes on an image in host memory, row by row. Only what lies inside the image is visited.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/point.hpp>
#include <weft/image/window.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// One number for all the channels, or one for each: `255`, `{255, 0, 0}` or a container.
using Color = FilterKernel;

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
class Canvas {
public:
    /// The greatest radius or thickness. With it, no product of two lengths overflows.
    static constexpr int longest = 1 << 24;

    template <class E>
    Canvas(const char* operation, E& image, const image::Color& color)
        : operation_(operation), layout_(checked_layout(operation, image)), origin_(image.data()) {
        const RecycledVector<double>& numbers = color.numbers().values;
        const std::size_t channels = static_cast<std::size_t>(layout_.channels);
        if (numbers.size() != 1 && numbers.size() != channels)
            fail<ShapeError>(operation, ": the colour has ", numbers.size(), " channels, but the image's shape is ",
                             image.shape());
        for (std::size_t channel = 0; channel < channels; ++channel) {
            const ExactNumber number = numbers[channel % numbers.size()];
            if (!Float<T> && !number.fits(dtype_of<T>))
                fail<ValueError>(operation, ": the colour ", number.rounded(), " does not fit ", name_of(dtype_of<T>));
            color_.push_back(static_cast<T>(number.rounded()));
        }
    }

    void check_length(const char* what, Index length, Index least) const {
        if (length < least || length > longest)
            fail<ValueError>(operation_, ": the ", what, " must be from ", least, " to ", longest, ", not ", length);
    }

    /// Both corners are included.
    void rectangle(Index left, Index top, Index right, Index bottom) const {
        // Stores of bytes could change any member, as far as the compiler knows.
        const ImageLayout layout = layout_;
        left = local::max<Index>(left, 0);
        right = local::min(right, layout.width - 1);
        for (Index y = local::max<Index>(top, 0); left <= right && y <= local::min(bottom, layout.height - 1); ++y) {
            T* const first = origin_ + y * layout.row_stride + left * layout.column_stride;
            const Index count = right - left + 1;
            const Index singly = layout.has_dense_rows() ? local::min<Index>(count, 8) : count;
            for (Index channel = 0; channel < layout.channels; ++channel) {
                const T value = color_[static_cast<std::size_t>(channel)];
                for (Index x = 0; x < singly; ++x)
                    first[x * layout.column_stride + channel * layout.channel_stride] = value;
            }
            for (Index done = singly; done < count; done *= 2)
                std::memcpy(first + done * layout.channels, first,
                            static_cast<std::size_t>(local::min(done, count - done) * layout.channels) * sizeof(T));
        }
    }

    /// Bresenham's line, from left to right. As in OpenCV, its ends are first moved to the edges of the image.
    void thin_line(image::Point from, image::Point to) const {
        std::array<Index, 2> a{from.x, from.y};
        std::array<Index, 2> b{to.x, to.y};
        if (!clip(a, b))
            return;
        if (b[0] < a[0])
            std::swap(a, b);
        const std::array<Index, 2> length{b[0] - a[0], local::abs(b[1] - a[1])};
        const std::array<Index, 2> step{1, b[1] < a[1] ? -1 : 1};
        const std::size_t major = length[1] > length[0] ? 1 : 0;
        const std::size_t minor = 1 - major;
        Index error = length[major] - 2 * length[minor];
        for (Index i = 0; i <= length[major]; ++i) {
            rectangle(a[0], a[1], a[0], a[1]);
            a[major] += step[major];
            a[minor] += error < 0 ? step[minor] : 0;
            error += (error < 0 ? 2 * length[major] : 0) - 2 * length[minor];
        }
    }

    /// The pixels within `radius` of a segment.
    void thick_line(image::Point from, image::Point to, Index radius) const {
        ring(from, -1, radius * radius);
        ring(to, -1, radius * radius);
        const double dx = static_cast<double>(to.x) - from.x;
        const double dy = static_cast<double>(to.y) - from.y;
        const double squared = unfused(dx * dx) + unfused(dy * dy);
        // A slanted edge is moved out to the pixels that it passes through, as OpenCV's is.
        const double reach = unfused(static_cast<double>(radius) * local::sqrt(squared)) +
                             0.499 * local::max(local::abs(dx), local::abs(dy));
        const Index bottom = local::min(local::max(from.y, to.y) + radius, layout_.height - 1);
        for (Index y = local::max<Index>(local::min(from.y, to.y) - radius, 0); squared != 0 && y <= bottom; ++y) {
            double left = -static_cast<double>(from.x);
            double right = left + static_cast<double>(layout_.width);
            // Keeps the x for which `slope * x + offset` is from `low` to `high`.
            const auto keep = [&](double slope, double offset, double low, double high) {
                if (slope != 0) {
                    left = local::max(left, ((slope > 0 ? low : high) - offset) / slope);
                    right = local::min(right, ((slope > 0 ? high : low) - offset) / slope);
                } else if (offset < low || offset > high) {
                    right = left - 1;
                }
            };
            const double down = static_cast<double>(y - from.y);
            keep(dx, unfused(down * dy), 0, squared);
            keep(dy, unfused(-down * dx), -reach, reach);
            if (left <= right)
                rectangle(from.x + static_cast<Index>(local::ceil(left)), y,
                          from.x + static_cast<Index>(local::floor(right)), y);
        }
    }

    /// The pixels whose squared distance from the centre is above `inner`, and at most `outer`.
    void ring(image::Point centre, Index inner, Index outer) const {
        for_each_row(centre, outer, [&](Index dy) { return root(inner - dy * dy); });
    }

    /// The pixels of a disk that have one of their four neighbours outside it.
    void thin_circle(image::Point centre, Index radius) const {
        const Index outer = radius * radius;
        for_each_row(centre, outer, [&](Index dy) {
            return local::min(root(outer - (dy + 1) * (dy + 1)), root(outer - dy * dy) - 1);
        });
    }

private:
    template <class E>
    static ImageLayout checked_layout(const char* operation, const E& image) {
        static_assert(Writable<E&> && std::same_as<backend_t<E>, Cpu>,
                      "weft: drawing needs a writable tensor or view on the CPU; use wf::to<wf::Cpu> first");
        check_image<T>(operation, image.shape());
        return ImageLayout(Access::source(image).layout);
    }

    /// The square root, rounded down, or -1 of a negative number.
    static Index root(Index square) {
        return square < 0 ? -1 : static_cast<Index>(local::sqrt(static_cast<double>(square)));
    }

    /// Paints each row of a disk, but for the pixels within `hollow(dy)` columns of the centre.
    template <class Hollow>
    void for_each_row(image::Point centre, Index outer, const Hollow& hollow) const {
        const Index bottom = local::min(centre.y + root(outer), layout_.height - 1);
        for (Index y = local::max<Index>(centre.y - root(outer), 0); y <= bottom; ++y) {
            const Index dy = local::abs(y - centre.y);
            const Index half_width = root(outer - dy * dy);
            const Index gap = hollow(dy);
            rectangle(centre.x - half_width, y, centre.x - gap - 1, y);
            rectangle(centre.x + gap + 1, y, centre.x + half_width, y);
        }
    }

    /// Moves the ends to the top and bottom edges, and then to the sides. Returns whether any of the line is left.
    bool clip(std::array<Index, 2>& a, std::array<Index, 2>& b) const {
        const std::array<Index, 2> last{layout_.width - 1, layout_.height - 1};
        const auto misses = [&](std::size_t axis) {
            return local::max(a[axis], b[axis]) < 0 || local::min(a[axis], b[axis]) > last[axis];
        };
        const auto move_in = [&](std::array<Index, 2>& end, std::size_t axis) {
            const Index edge = local::clamp<Index>(end[axis], 0, last[axis]);
            if (edge != end[axis])
                end[1 - axis] += static_cast<Index>(static_cast<double>(edge - end[axis]) *
                                                    static_cast<double>(b[1 - axis] - a[1 - axis]) /
                                                    static_cast<double>(b[axis] - a[axis]));
            end[axis] = edge;
        };
        for (std::size_t axis = 2; axis-- > 0;) {
            if (last[0] < 0 || last[1] < 0 || misses(0) || misses(1))
                return false;
            move_in(a, axis);
            move_in(b, axis);
        }
        return true;
    }

    const char* operation_;
    ImageLayout layout_;
    T* origin_;
    List<T> color_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
