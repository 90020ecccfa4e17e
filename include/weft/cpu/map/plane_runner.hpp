#pragma once

// Runs a kernel on whole lines of a box at once. It serves the layouts that most statements have: each operand is
// contiguous along the line, the same all along it, or contiguous across the lines, as a transposed one is.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/overlap.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/operand.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/streaming.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class PlaneRunner {
public:
    /// A box is some lines on the last axis but one. It is as wide as `shape`, or else at least a pack, unless some
    /// operand is given.
    WEFT_PLANNING PlaneRunner(const Kernel& kernel, const Movers& movers, List<Operand> operands, std::size_t inputs,
                              const Shape& shape, const Shape& box, ScratchPlan& scratch,
                              Stores stores = Stores::aligned)
        : kernel_(&kernel), movers_(&movers), operands_(std::move(operands)), inputs_(inputs),
          widest_line_(box.back() + kernel.lanes),
          planes_(scratch.reserve(static_cast<Index>(operands_.size() * sizeof(Plane)))), stores_(stores) {
        bool may_be_narrow = false;
        for (const Operand& operand : operands_)
            may_be_narrow = may_be_narrow || operand.route == Operand::Route::given;
        for (Operand& operand : operands_) {
            if (operand.route == Operand::Route::given)
                continue;
            bool in_place = false;
            for (std::size_t input = 0; operand.port >= inputs && input < inputs; ++input)
                in_place = in_place || overlap(*operand.source, *operands_[input].source) != Overlap::none;
            // Packs that overlap must not read what the other has written.
            stores_ = in_place ? Stores::plain : stores_;
            const bool is_direct = operand.source->is_memory() && operand.strides.back() == 1 &&
                                   shape.back() >= kernel.lanes && (!in_place || shape.back() % kernel.lanes == 0);
            operand.route = is_direct ? Operand::Route::direct : Operand::Route::staged;
            if (!is_direct || may_be_narrow)
                operand.buffer = scratch.reserve((box[box.size() - 2] * pitch_of(operand) + 8) * operand.size());
        }
    }

    WEFT_PLANNING void run(std::byte* scratch, const Shape& corner, Index lines, Index width,
                           const Plane& given = {}) const {
        Plane* planes = reinterpret_cast<Plane*>(scratch + planes_);
        for (const Operand& operand : operands_) {
            const Index size = operand.size();
            if (operand.route == Operand::Route::given) {
                planes[operand.port] = given;
                continue;
            }
            if (!is_staged(operand, width)) {
                planes[operand.port] = {operand.address(operand.offset_at(corner)), line_stride(operand) * size, size};
                continue;
            }
            planes[operand.port] = {scratch + operand.buffer, pitch_of(operand) * size,
                                    is_repeated(operand) ? 0 : size};
            if (operand.port < inputs_)
                stage_plane(*movers_, scratch + operand.buffer, *operand.source, offset(operand, corner),
                            {lines, pitch_of(operand), line_stride(operand)},
                            {is_repeated(operand) ? kernel_->lanes : width, 1, operand.strides.back()});
        }
        kernel_->plane_loop(*kernel_, planes, lines, width < kernel_->lanes ? kernel_->lanes : width, stores_, nullptr);
        for (const Operand& operand : operands_) {
            if (operand.port >= inputs_ && operand.route != Operand::Route::given && is_staged(operand, width))
                mover_for(*movers_, size_of(operand.source->type))
                    .copy_plane(operand.address(operand.offset_at(corner)), scratch + operand.buffer,
                                {lines, line_stride(operand), pitch_of(operand)}, {width, operand.strides.back(), 1});
        }
    }

private:
    [[nodiscard]] bool is_staged(const Operand& operand, Index width) const {
        return operand.route == Operand::Route::staged || width < kernel_->lanes;
    }
    [[nodiscard]] bool is_repeated(const Operand& operand) const {
        return operand.strides.back() == 0 && kernel_->lanes > 1;
    }
    static Index line_stride(const Operand& operand) { return operand.strides[operand.strides.size() - 2]; }

    static Index offset(const Operand& operand, const Shape& corner) {
        return operand.source->layout.offset() + operand.offset_at(corner);
    }

    /// An odd number of cache lines keeps the lines of a buffer from sharing a few sets of the cache.
    [[nodiscard]] Index pitch_of(const Operand& operand) const {
        const Index size = operand.size();
        return is_repeated(operand) ? kernel_->lanes : (round_up(widest_line_ * size, 128) + 64) / size;
    }

    const Kernel* kernel_;
    const Movers* movers_;
    List<Operand> operands_; // inputs, then outputs
    std::size_t inputs_;
    Index widest_line_;
    Index planes_;
    Stores stores_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
