#pragma once

// Border following, after Suzuki and Abe. A crack is the place between two pixels of a row of which one is set. Each
// belongs to one contour, so a contour starts at each crack that none has passed yet.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/point.hpp>
#include <weft/image/regions.hpp>
#include <weft/ops/pad.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

struct ContourOptions {
    bool nested = false;  ///< whether holes, and the regions inside them, have contours too
    bool simplify = true; ///< whether a straight or diagonal stretch has only its ends
};

/// The outline of one region of a mask, or of one hole in a region.
struct Contour {
    std::vector<Point> points; ///< set pixels: anticlockwise around a region, and clockwise around a hole
    int parent = -1;           ///< the index of the contour that encloses it, or -1
    bool is_hole = false;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// A template, so that only the files that use it compile it.
template <class Contour>
class ContourTracer {
public:
    /// The mask is contiguous, holds only 0 and 1, and has a frame of 0.
    ContourTracer(const Tensor<std::uint8_t>& mask, const image::ContourOptions& options)
        : pixels_(mask.data()), size_(mask.size()), pitch_(mask.shape()[1]), options_(options),
          steps_{1, 1 - pitch_, -pitch_, -1 - pitch_, -1, pitch_ - 1, pitch_, pitch_ + 1},
          passed_(static_cast<std::size_t>(size_ / 64 + 1)),
          memory_(allocate<Cpu>("find_contours", DType::i32, {options.nested ? size_ : 0})),
          owners_(reinterpret_cast<std::int32_t*>(memory_.host_address())) {}

    std::vector<Contour> trace_all() {
        int last = -1;            // the contour of the crack before
        bool is_enclosed = false; // by an outermost contour
        Index crack = 0;
        for (int next = 1;; next ^= 1) {
            const void* const found = std::memchr(pixels_ + crack, next, static_cast<std::size_t>(size_ - crack));
            if (found == nullptr)
                return in_opencv_order();
            crack = static_cast<const std::uint8_t*>(found) - pixels_;
            const bool is_hole = next == 0;
            const bool is_new = (passed_[static_cast<std::size_t>(crack / 64)] >> crack % 64 & 1U) == 0;
            if (options_.nested) {
                // The last crack of a row faces the frame, so it also serves the first of the next row.
                if (is_new)
                    trace(crack, is_hole, last >= 0 && at(last).is_hole == is_hole ? at(last).parent : last);
                last = owners_[crack];
            } else if (!is_new || !is_enclosed) {
                if (is_new)
                    trace(crack, false, -1);
                is_enclosed = !is_hole;
            }
        }
    }

private:
    /// The directions go anticlockwise from the east.
    static constexpr unsigned east = 0;
    static constexpr unsigned west = 4;

    Contour& at(int number) { return contours_[static_cast<std::size_t>(number)]; }

    /// A crack has the position of the pixel on its right.
    void pass(Index crack) {
        passed_[static_cast<std::size_t>(crack / 64)] |= std::uint64_t{1} << crack % 64;
        if (options_.nested)
            owners_[crack] = static_cast<std::int32_t>(contours_.size() - 1);
    }

    void trace(Index crack, bool is_hole, int parent) {
        constexpr std::array<int, 8> across{1, 1, 0, -1, -1, -1, 0, 1};
        Contour& contour = contours_.emplace_back(Contour{{}, parent, is_hole});
        const Index start = is_hole ? crack - 1 : crack;
        image::Point point(start % pitch_ - 1, start / pitch_ - 1);
        const unsigned outward = is_hole ? east : west;
        unsigned back = (outward + 7) % 8;
        while (back != outward && pixels_[start + steps_[back]] == 0)
            back = (back + 7) % 8;
        if (back == outward) {
            pass(start);
            pass(start + 1);
            contour.points.push_back(point);
            return;
        }
        const Index before_start = start + steps_[back];
        points_.clear();
        for (Index pixel = start;;) {
            unsigned ahead = (back + 1) % 8;
            for (; pixels_[pixel + steps_[ahead]] == 0; ahead = (ahead + 1) % 8) {
                if (ahead == east || ahead == west)
                    pass(ahead == east ? pixel + 1 : pixel);
            }
            if (!options_.simplify || ahead != (back ^ 4U))
                points_.push_back(point);
            if (pixel == before_start && pixel + steps_[ahead] == start)
                break;
            pixel += steps_[ahead];
            point.x += across[ahead];
            point.y += across[(ahead + 2) % 8];
            back = ahead ^ 4U;
        }
        contour.points = points_;
    }

    /// Depth first, with the children of each in the reverse of the order in which they were found.
    std::vector<Contour> in_opencv_order() {
        const std::size_t count = contours_.size();
        // Both have an entry for the frame, and then one for each contour.
        std::vector<int> sizes(count + 1, 1);
        std::vector<int> places(count + 1, -1);
        const auto parent_of = [&](std::size_t entry) {
            return static_cast<std::size_t>(contours_[entry - 1].parent) + 1;
        };
        for (std::size_t entry = count; entry > 0; --entry)
            sizes[parent_of(entry)] += sizes[entry];
        std::vector<Contour> ordered(count);
        for (std::size_t entry = 1; entry <= count; ++entry) {
            const std::size_t parent = parent_of(entry);
            places[entry] = places[parent] + (sizes[parent] -= sizes[entry]);
            contours_[entry - 1].parent = places[parent];
            ordered[static_cast<std::size_t>(places[entry])] = std::move(contours_[entry - 1]);
        }
        return ordered;
    }

    const std::uint8_t* pixels_;
    Index size_;
    Index pitch_;
    image::ContourOptions options_;
    std::array<Index, 8> steps_;
    std::vector<std::uint64_t> passed_; // a bit for each crack
    Source memory_;
    std::int32_t* owners_; // the contour of each crack that has been passed
    std::vector<Contour> contours_;
    decltype(Contour::points) points_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The outlines of the 8-connected regions of a mask, with OpenCV's points and in its order. They are traced on the
/// host, so a mask on a device is downloaded. Throws ShapeError unless it is (H, W) with fewer than 2^31 - 1 pixels.
template <Expression E>
[[nodiscard]] std::vector<Contour> find_contours(const E& mask, const ContourOptions& options = {}) {
    const auto bytes = detail::mask_bytes("find_contours", mask);
    detail::check_countable("find_contours", mask.shape());
    const Tensor<std::uint8_t> framed = to<Cpu>(pad(cast<std::uint8_t>(cast<bool>(bytes)), 1));
    return detail::ContourTracer<std::conditional_t<Expression<E>, Contour, E>>(framed, options).trace_all();
}

} // namespace WEFT_ABI
} // namespace weft::image
