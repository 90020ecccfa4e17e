#pragma once

// Moves a box of an operand between its memory and its buffer, splitting or merging interleaved channels on the way.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/operand.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class Stager {
public:
    Stager(const Movers& movers, const Operand& operand) : movers_(&movers), operand_(&operand) {}

    static bool is_repetition(const Span& span) {
        return span.from == 0 && span.count > 1 && span.count <= Mover::max_channels;
    }

    WEFT_PLANNING void fill(std::byte* buffer, Index offset, const Shape& extents) const {
        BoxWalk walk(extents, operand_->strides);
        if (operand_->route == Operand::Route::staged)
            move(buffer, offset, walk, false);
        else if (operand_->route == Operand::Route::positions)
            write_all_positions(buffer, operand_->source->layout.offset() + offset, walk);
        else
            split_channels(buffer, offset, walk);
    }

    WEFT_PLANNING void empty(std::byte* buffer, Index offset, const Shape& extents) const {
        BoxWalk walk(extents, operand_->strides);
        if (operand_->route == Operand::Route::staged)
            move(buffer, offset, walk, true);
        else
            merge_channels(buffer, offset, walk);
    }

private:
    [[nodiscard]] const Mover& mover() const { return mover_for(*movers_, size_of(operand_->source->type)); }

    /// Copies an input into its buffer, or an output out of it.
    void move(std::byte* buffer, Index offset, BoxWalk& walk, bool outward) const {
        const auto directed = [&](const Span& span) { return outward ? Span{span.count, span.from, span.to} : span; };
        do {
            std::byte* inside = buffer + walk.dense() * operand_->size();
            std::byte* outside = operand_->address(offset + walk.strided());
            mover().copy_plane(outward ? outside : inside, outward ? inside : outside, directed(walk.span(1)),
                               directed(walk.span(0)));
        } while (walk.advance(2));
    }

    static void write_all_positions(std::byte* buffer, Index first, BoxWalk& walk) {
        // A line may run over into the next, which is written later, or into the room for a last pack.
        do {
            write_positions(buffer + walk.dense() * Index{sizeof(Index)}, first + walk.strided(), walk.span(0));
        } while (walk.advance(1));
    }

    void split_pixels(std::byte* planes, const std::byte* pixels, const Span& line) const {
        const Index size = operand_->size();
        const Index step = operand_->step;
        Index done = 0;
        // Where later channels go unread, those of the last pixel may not exist.
        if (line.from == step && step > 1)
            done = mover().split_line[static_cast<std::size_t>(step - 2)](
                planes, static_cast<std::size_t>(operand_->plane_pitch), pixels,
                line.count - (operand_->uses_channel(step - 1) ? 0 : 1), operand_->channels);
        for (Index channel = 0; done < line.count && channel < step; ++channel) {
            if (operand_->uses_channel(channel))
                mover().copy_plane(planes + channel * operand_->plane_pitch + done * size,
                                   pixels + (done * line.from + channel) * size, {}, {line.count - done, 1, line.from});
        }
    }

    /// Pixels that repeat are split into spare planes, each of which is then merged with itself.
    void split_channels(std::byte* buffer, Index offset, BoxWalk& walk) const {
        const bool repeats = operand_->repeats && is_repetition(walk.span(0));
        const Span line = walk.span(repeats ? 1 : 0);
        std::byte* spare = buffer + operand_->step * operand_->plane_pitch;
        do {
            std::byte* planes = buffer + walk.dense() * operand_->size();
            split_pixels(repeats ? spare : planes, operand_->address(offset + walk.strided()), line);
            for (Index plane = 0; repeats && plane < operand_->step; ++plane) {
                if (operand_->uses_channel(plane))
                    mover().copy_plane(planes + plane * operand_->plane_pitch, spare + plane * operand_->plane_pitch,
                                       {line.count, walk.span(0).count, 1}, walk.span(0));
            }
        } while (walk.advance(repeats ? 2 : 1));
    }

    void merge_channels(const std::byte* buffer, Index offset, BoxWalk& walk) const {
        const Index size = operand_->size();
        do {
            mover().copy_plane(operand_->address(offset + walk.strided()), buffer + walk.dense() * size,
                               {walk.span(0).count, walk.span(0).from, 1},
                               {operand_->step, 1, operand_->plane_pitch / size});
        } while (walk.advance(1));
    }

    const Movers* movers_;
    const Operand* operand_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
