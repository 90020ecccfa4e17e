#pragma once

// Copies contiguous results into a target whose axes are in another order and short, so that no two of them make a
// tile. The innermost few axes of each side are joined instead, and tables give their places on the other side.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/shuffle.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class ShortAxesCopy {
public:
    WEFT_PLANNING explicit ShortAxesCopy(const Source& target)
        : target_(&target), dense_(target.shape()), size_(static_cast<Index>(size_of(target.type))),
          rest_(target.shape()) {
        join_axes(rows_, dense_.strides(), target.layout.strides());
        join_axes(columns_, target.layout.strides(), dense_.strides());
    }

    [[nodiscard]] bool suits() const { return (size_ == 4 || size_ == 8) && rows_.size() >= 4 && columns_.size() >= 4; }

    WEFT_PLANNING void run(const std::byte* results) const {
        const Index tiles = element_count(rest_);
        const int threads = threads_for(element_count(target_->shape()), 2 * size_, tiles);
        parallel_for(threads, threads, [&](Index task, int /*slot*/) {
            const Interval share = share_of(tiles, task, threads);
            for (Index tile = share.begin; tile < share.end; ++tile) {
                std::byte* to = target_->host_address();
                const std::byte* from = results;
                Index number = tile;
                for (std::size_t axis = rest_.size(); axis-- > 0; number /= rest_[axis]) {
                    to += number % rest_[axis] * target_->layout.strides()[axis] * size_;
                    from += number % rest_[axis] * dense_.strides()[axis] * size_;
                }
                size_ == 4 ? copy_tile(to, from, std::make_index_sequence<4>())
                           : copy_tile(to, from, std::make_index_sequence<2>());
            }
        });
    }

private:
    static constexpr Index least_run = 16; // elements

    /// Takes short axes that are contiguous under the `own` strides, and lists their places under the `other`, in
    /// bytes.
    WEFT_PLANNING void join_axes(List<Index>& places, const Shape& own, const Shape& other) {
        places.push_back(0);
        for (Index run = 1; run < least_run; run = static_cast<Index>(places.size())) {
            std::size_t axis = 0;
            while (axis < rest_.size() && (own[axis] != run || rest_[axis] == 1 || rest_[axis] >= least_run))
                ++axis;
            if (axis == rest_.size())
                return;
            for (Index i = 0; i < run * (rest_[axis] - 1); ++i)
                places.push_back(places.begin()[i] + other[axis] * size_);
            rest_[axis] = 1;
        }
    }

    /// Transposes squares of 16 bytes to a side, of which the last on each axis overlaps the one before.
    template <std::size_t... I>
    [[gnu::noinline]] void copy_tile(std::byte* to, const std::byte* from, std::index_sequence<I...> lanes) const {
        constexpr std::size_t side = sizeof...(I);
        using V = simd::Vector<unsigned_t<16 / side>, 16>;
        const std::size_t height = rows_.size();
        const std::size_t width = columns_.size();
        const Index* const columns = columns_.begin();
        for (std::size_t row = 0; row < height; row += side) {
            const std::size_t y = local::min(row, height - side);
            const std::array<std::byte*, side> lines{(to + rows_[y + I])...};
            for (std::size_t column = 0; column < width; column += side) {
                const std::size_t x = local::min(column, width - side);
                const std::array<V, side> square =
                    simd::riffle<side, V>({simd::load<V>(from + columns[x + I] + y * 16 / side)...}, lanes);
                (simd::store(lines[I] + x * 16 / side, square[I]), ...);
            }
        }
    }

    const Source* target_;
    Layout dense_;
    Index size_;
    Shape rest_;          // with 1 for each axis that is joined
    List<Index> rows_;    // in the target, of elements that are adjacent in the results
    List<Index> columns_; // and the reverse
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
