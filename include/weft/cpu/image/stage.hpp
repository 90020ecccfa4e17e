#pragma once

// The stages of a pass with pixel nodes. Each is planned for the columns that its reader needs, and then gives those of
// any row. Behind a warp it gives windows at scattered points instead.
//
// Stages are shared by all threads. What they keep between rows is in a thread's scratch, which starts as zeros.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/expr/image/pixel_plan.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// No kernel has more lanes.
inline constexpr Index pack_room = simd::widest_register_bytes;

WEFT_INLINE void copy_element(std::byte* to, const std::byte* from, Index size) {
    size == 1   ? std::memcpy(to, from, 1)
    : size == 2 ? std::memcpy(to, from, 2)
    : size == 4 ? std::memcpy(to, from, 4)
                : std::memcpy(to, from, static_cast<std::size_t>(size));
}

/// Asks for the start of a row, which may lie outside its tensor. The hardware takes over in a long one.
inline void prefetch_row(const std::byte* base, Index offset, Index bytes) {
    for (Index byte = 0; byte < local::min<Index>(bytes, 8192); byte += 64)
        prefetch(reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset + byte));
}

/// A row of pixels: a plane for each channel, `pitch` bytes apart, or else interleaved channels.
struct PixelLine {
    std::byte* address = nullptr;
    Index pitch = 0;
};

struct Columns {
    const std::int32_t* list; ///< null for the first `count`; it lives only while a stage is made
    Index count;

    [[nodiscard]] Index operator[](Index number) const { return list == nullptr ? number : list[number]; }
};

class RowSupplier {
public:
    bool is_interleaved = false;
    bool is_stored = false;  ///< `stored` can stand in for `write`
    bool has_blocks = false; ///< `write_block` can

    RowSupplier() = default;
    RowSupplier(const RowSupplier&) = delete;
    RowSupplier& operator=(const RowSupplier&) = delete;

    /// Gathers write their rows exactly, and so do formulas that compute at least `pack_room` pixels. For any other
    /// row each plane must have room for that many more.
    virtual void write(Index row, PixelLine to, std::byte* scratch) const = 0;
    /// Writes BlockRows::rows rows of a single plane exactly, `to.pitch` bytes apart.
    virtual void write_block(Index /*row*/, PixelLine /*to*/, std::byte* /*scratch*/) const {}
    [[nodiscard]] virtual PixelLine stored(Index /*row*/) const { return {}; }
    /// Prefetches the memory of a row that comes soon. The hardware does not foresee rows that skip others.
    virtual void expect(Index /*row*/) const {}
    /// Rows with the same number are the same.
    [[nodiscard]] virtual Index identity(Index row) const { return row; }

protected:
    ~RowSupplier() = default;
};

/// Windows of `side` x `side` pixels, all inside the image. Each array has `side` runs of `count` positions.
struct PointWindows {
    static constexpr Index most = 256;

    const std::int32_t* rows;
    const std::int32_t* columns;
    Index count; ///< a multiple of `pack_room`
};

class PointSupplier {
public:
    PointSupplier() = default;
    PointSupplier(const PointSupplier&) = delete;
    PointSupplier& operator=(const PointSupplier&) = delete;

    /// Writes a row-major (channels, side, side, count) array.
    virtual void write(const PointWindows& windows, std::byte* to, std::byte* scratch) const = 0;

protected:
    ~PointSupplier() = default;
};

using SharedRows = std::shared_ptr<const RowSupplier>;
using SharedPoints = std::shared_ptr<const PointSupplier>;

/// What a reader asks of the channels of its rows. A formula interleaves them only if that is `wanted`.
enum class Interleaving : std::uint8_t { never, allowed, wanted };

/// Makes the stages that another one reads.
class StageMaker {
public:
    const PixelPlan* plan = nullptr;
    const Movers* movers = nullptr;
    ScratchPlan scratch;
    Index work = 0; ///< of all the stages for one row of the target, as the bytes that take as long to move

    virtual SharedRows rows(const PixelImage& image, Columns columns, Interleaving interleaving) = 0;

protected:
    ~StageMaker() = default;
};

/// The stage that gives windows of an image. formula_points.hpp defines it, or else cpu/compiled/hooks.hpp does.
inline SharedPoints make_points(StageMaker& maker, const PixelImage& image, Index side);

/// The program of a resampling or a sampling.
class GatherProgram : public Program {
public:
    virtual SharedRows rows(StageMaker& maker, const PixelStage& stage, Columns columns) const = 0;
    /// Runs a pass that has no other stage, if there is a faster way for that. Without `runs`, it only tells which.
    [[nodiscard]] virtual const char* run_alone(const Pass& pass, bool runs) const = 0;

protected:
    ~GatherProgram() = default;
};

/// The rows that a stage has lately read of an image, with the border's columns beside them.
class RowReader {
public:
    static constexpr Index outside = -1; ///< the row of a constant border

    struct Padding {
        Index width = 0;
        BorderMode mode = BorderMode::valid;
        ElementBytes constant{};
        bool is_overrun = false; ///< the reader loads a whole pack, which may end beyond a short row
    };

    WEFT_PLANNING RowReader(StageMaker& maker, const PixelImage& image, Columns columns, Index slots,
                            const Padding& padding, Interleaving interleaving = Interleaving::never)
        : stage_(maker.rows(image, columns, interleaving)), size_(static_cast<Index>(size_of(image.type))),
          mover_(&mover_for(*maker.movers, size_of(image.type))), padding_(padding), top_(image.top),
          count_(columns.count), planes_(stage_->is_interleaved ? 1 : image.channels),
          pixel_bytes_(image.channels / planes_ * size_), lead_in_(round_up(padding.width * pixel_bytes_, pack_room)),
          pitch_(round_up(lead_in_ + (count_ + padding.width + pack_room) * pixel_bytes_, pack_room)),
          lines_(maker.scratch.reserve(slots * planes_ * pitch_)),
          held_(maker.scratch.reserve(slots * Index{sizeof(Index)})) {}

    [[nodiscard]] bool is_interleaved() const { return stage_->is_interleaved; }

    void expect(Index number) const { stage_->expect(number + top_); }

    /// The first column of a row, which stays there until its slot is asked for another.
    [[nodiscard]] PixelLine row(Index number, Index slot, std::byte* scratch) const {
        if (stage_->is_stored && padding_.width == 0 && !padding_.is_overrun && number != outside)
            return stage_->stored(number);
        const PixelLine line{scratch + lines_ + slot * planes_ * pitch_ + lead_in_, pitch_};
        Index& held = reinterpret_cast<Index*>(scratch + held_)[slot];
        const Index wanted = number == outside ? outside : stage_->identity(number + top_) + 1;
        if (held == wanted)
            return line;
        held = wanted;
        if (number == outside) {
            fill(line, {-padding_.width, count_ + padding_.width});
        } else {
            stage_->write(number + top_, line, scratch);
            if (padding_.width != 0)
                pad(line);
        }
        return line;
    }

private:
    void fill(PixelLine line, Interval columns) const {
        for (Index plane = 0; plane < planes_; ++plane)
            mover_->copy_plane(line.address + plane * pitch_ + columns.begin * pixel_bytes_, padding_.constant.data(),
                               {}, {columns.size() * pixel_bytes_ / size_, 1, 0});
    }

    WEFT_PLANNING void pad(PixelLine line) const {
        for (const Interval side : {Interval{-padding_.width, 0}, Interval{count_, count_ + padding_.width}}) {
            if (padding_.mode == BorderMode::constant)
                fill(line, side);
            for (Index x = side.begin; padding_.mode != BorderMode::constant && x < side.end; ++x) {
                const std::byte* const from = line.address + resolve_border(padding_.mode, x, count_) * pixel_bytes_;
                for (Index plane = 0; plane < planes_; ++plane)
                    std::memcpy(line.address + plane * pitch_ + x * pixel_bytes_, from + plane * pitch_,
                                static_cast<std::size_t>(pixel_bytes_));
            }
        }
    }

    SharedRows stage_;
    Index size_;
    const Mover* mover_;
    Padding padding_;
    Index top_;
    Index count_;
    Index planes_;
    Index pixel_bytes_; // in a plane
    Index lead_in_;
    Index pitch_;
    Index lines_;
    Index held_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
