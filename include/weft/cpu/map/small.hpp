#pragma once

// Maps of a few elements in any layout, for which planning a loop would take far longer than running it. The operands
// are copied to the stack one element at a time, so a target may overlap them.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The most elements of a small map, reduction or product.
inline constexpr Index small_count = 128;

/// The place of each element of a source in its sequence, in some order of the axes.
class Places {
public:
    /// Just the first element, until axes are added.
    explicit Places(const Source& source) : source_(&source) { places_[0] = source.layout.offset(); }

    /// Every element of the source, once it is broadcast to a shape, in row-major order.
    Places(const Source& source, const Shape& shape) : Places(source) {
        for (std::size_t axis = shape.size(); axis-- > 0;)
            add_axis(shape[axis], source.layout.broadcast_stride(axis, shape.size()));
    }

    /// The new axis is the outermost.
    void add_axis(Index extent, Index stride) {
        Index* const places = places_.data();
        const Index inner = count_;
        count_ *= extent;
        for (Index first = inner, shift = stride; first < count_; first += inner, shift += stride) {
            for (Index i = 0; i < inner; ++i)
                places[first + i] = places[i] + shift;
        }
    }

    void gather(std::byte* dense) const {
        if (source_->is_index())
            std::memcpy(dense, places_.data(), static_cast<std::size_t>(count_) * sizeof(Index));
        else
            copy<true>(dense);
    }

    void scatter(std::byte* dense) const { copy<false>(dense); }

private:
    template <bool Gathers>
    void copy(std::byte* dense) const {
        const std::size_t size = size_of(source_->type);
        size == 4   ? copy<Gathers, 4>(dense)
        : size == 8 ? copy<Gathers, 8>(dense)
        : size == 1 ? copy<Gathers, 1>(dense)
        : size == 2 ? copy<Gathers, 2>(dense)
                    : copy<Gathers, 16>(dense);
    }

    template <bool Gathers, Index Size>
    void copy(std::byte* dense) const {
        std::byte* const memory = static_cast<std::byte*>(source_->storage().handle);
        for (const Index *place = places_.data(), *end = place + count_; place != end; ++place, dense += Size)
            std::memcpy(Gathers ? dense : memory + *place * Size, Gathers ? memory + *place * Size : dense, Size);
    }

    const Source* source_;
    Index count_ = 1;
    std::array<Index, small_count> places_; // only `count_` of them are set
};

/// Stack memory for the operands of a kernel, each of which ends in whole packs.
class SmallBuffers {
public:
    static constexpr std::size_t most_ports = 8;

    /// Room for `bytes` and the zeros up to `padded_bytes`, or null if there is none.
    std::byte* take(Index bytes, Index padded_bytes) {
        constexpr Index line = 64;
        const Index end = used_ + ((padded_bytes + line - 1) & -line);
        if (end > capacity)
            return nullptr;
        std::byte* const buffer = memory_.data() + used_;
        for (Index at = used_ + (bytes & -line); at < end; at += line)
            std::memset(memory_.data() + at, 0, line);
        used_ = end;
        return buffer;
    }

private:
    static constexpr Index capacity = 6144;

    Index used_ = 0;
    alignas(64) std::array<std::byte, capacity> memory_;
};

/// Whether a source can be gathered. One without memory that is not of positions has been moved from.
inline bool is_readable(const Source& source) {
    return source.is_memory() || (source.is_index() && source.type == DType::i64);
}

/// Writes elements in row-major order to a target.
inline void write_small(const Source& target, std::byte* elements) {
    const Index count = target.layout.dense_size();
    if (count >= 0)
        std::memcpy(target.host_address(), elements, static_cast<std::size_t>(count) * size_of(target.type));
    else
        Places(target, target.shape()).scatter(elements);
}

/// Returns false, and writes nothing, unless the map is small. Inputs that are nodes stand for `computed`, which has
/// the target's shape and ends in a whole pack.
[[gnu::noinline]] inline bool run_small_map(const Kernel& kernel, std::span<const Source> inputs, const Source& target,
                                            std::byte* computed = nullptr) {
    const Shape& shape = target.shape();
    const Index count = element_count(shape);
    if (count > small_count || inputs.size() >= SmallBuffers::most_ports)
        return false;
    for (std::size_t axis = 0; target.layout.dense_size() < 0 && axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && target.layout.strides()[axis] == 0)
            return false;
    }
    const Index padded = (count + kernel.lanes - 1) & -kernel.lanes;
    SmallBuffers buffers;
    std::array<std::byte*, SmallBuffers::most_ports> ports;
    std::byte** port = ports.data();
    for (const Source& input : inputs) {
        const Index size = static_cast<Index>(size_of(input.type));
        std::byte* const buffer = *port++ = is_readable(input) ? buffers.take(count * size, padded * size)
                                            : input.is_node()  ? computed
                                                               : nullptr;
        if (buffer == nullptr)
            return false;
        if (input.is_memory() && input.layout.dense_size() == count)
            std::memcpy(buffer, input.host_address(), static_cast<std::size_t>(count * size));
        else if (buffer != computed)
            Places(input, shape).gather(buffer);
    }
    const Index bytes = padded * static_cast<Index>(size_of(target.type));
    *port = buffers.take(bytes, bytes);
    if (*port == nullptr)
        return false;
    kernel.loop(kernel, ports.data(), padded);
    write_small(target, *port);
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
