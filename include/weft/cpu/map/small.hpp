#pragma once

// Maps of a few elements in any layout, for which planning a loop would take far longer than running it. The operands
// are copied to the stack one element at a time, so a target may overlap them.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/simd/masked.hpp>
#include <weft/expr/pass.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The most elements of a small map, reduction or product.
inline constexpr Index small_count = 128;

/// The place of each element of a source in its sequence, in some order of the axes.
class Places {
public:
    /// Just the first element, until axes are added.
    explicit Places(const Source& source) : size_(size_of(source.type)) { places_[0] = source.layout.offset(); }

    /// Every element of the source, once it is broadcast to a shape, in row-major order.
    Places(const Source& source, const Shape& shape) : Places(source) {
        for (std::size_t axis = shape.size(); axis-- > 0;)
            add_axis(shape[axis], source.layout.broadcast_stride(axis, shape.size()));
    }

    /// The new axis is the outermost.
    void add_axis(Index extent, Index stride) {
        if (run_ == 1 || (count_ == 1 && stride == run_ * step_)) {
            step_ = run_ == 1 ? stride : step_;
            run_ *= extent;
            return;
        }
        Index* const places = places_.data();
        const Index inner = count_;
        const Index end = count_ = inner * extent;
        for (Index first = inner, shift = stride; first < end; first += inner, shift += stride) {
            for (Index i = 0; i < inner; ++i)
                places[first + i] = places[i] + shift;
        }
    }

    /// Without an origin, the elements are the places themselves.
    void gather(const std::byte* origin, std::byte* dense) const {
        if (origin != nullptr)
            return copy<true>(origin, dense);
        for (Index i = 0; i < count_ * run_; ++i) {
            const Index place = places_[static_cast<std::size_t>(i / run_)] + i % run_ * step_;
            std::memcpy(dense + i * Index{sizeof(Index)}, &place, sizeof(Index));
        }
    }

    void scatter(const std::byte* dense, std::byte* origin) const { copy<false>(dense, origin); }

private:
    template <bool Gathers>
    void copy(const std::byte* from, std::byte* to) const {
        size_ == 4   ? copy<Gathers, 4>(from, to)
        : size_ == 8 ? copy<Gathers, 8>(from, to)
        : size_ == 1 ? copy<Gathers, 1>(from, to)
        : size_ == 2 ? copy<Gathers, 2>(from, to)
                     : copy<Gathers, 16>(from, to);
    }

    template <bool Gathers, Index Size>
    void copy(const std::byte* from, std::byte* to) const {
        const Index run = run_;
        const Index step = step_ * Size;
        Index dense = 0;
        for (const Index *start = places_.data(), *end = start + count_; start != end; ++start) {
            for (Index i = 0, place = *start * Size; i != run; ++i, place += step, dense += Size)
                std::memcpy(to + (Gathers ? dense : place), from + (Gathers ? place : dense), Size);
        }
    }

    std::size_t size_;
    Index run_ = 1; // evenly spaced elements from each place on
    Index step_ = 0;
    Index count_ = 1;
    std::array<Index, small_count> places_; // only `count_` of them are set
};

/// Stack memory for the operands of a kernel, each of which ends in whole packs.
class SmallBuffers {
public:
    static constexpr std::size_t most_ports = 8;

    /// Room for `bytes`, or null if there is none.
    std::byte* take(Index bytes) {
        const Index end = used_ + ((bytes + line - 1) & -line);
        return end > capacity ? nullptr : memory_.data() + std::exchange(used_, end);
    }

    /// The same, followed by zeros up to `padded_bytes`. Unless `elements` is null, the room holds a copy of them.
    std::byte* take(Index bytes, Index padded_bytes, const std::byte* elements) {
        std::byte* const buffer = take(padded_bytes);
        if (buffer != nullptr && elements != nullptr)
            simd::copy_padded(buffer, elements, bytes, (padded_bytes + line - 1) & -line);
        for (Index at = bytes & -line; buffer != nullptr && elements == nullptr && at < padded_bytes; at += line)
            std::memset(buffer + at, 0, line);
        return buffer;
    }

private:
    static constexpr Index line = 64;
    static constexpr Index capacity = 6144;

    Index used_ = 0;
    alignas(line) std::array<std::byte, capacity> memory_;
};

/// The address of a source's first element, where nothing is recorded.
WEFT_INLINE std::byte* first_element(const Source& source, Index size) {
    return static_cast<std::byte*>(source.storage().handle) + source.layout.offset() * size;
}

/// Runs the last, partial pack of contiguous operands, by overlapping the one before or in a padded copy.
template <class Compiled, std::size_t Ports>
WEFT_INLINE void run_last_pack(const Compiled& kernel, std::byte** ports, const std::array<Index, Ports>& sizes,
                               Interval tail, bool overlaps) {
    constexpr Index room = Compiled::widest_pack_bytes;
    std::byte* const output = ports[Ports - 1] + tail.begin * sizes[Ports - 1];
    alignas(simd::register_bytes) std::array<std::byte, Ports * room> spare;
#pragma GCC unroll 4
    for (std::size_t port = 0; port != Ports; ++port) {
        std::byte* const copy = spare.data() + port * room;
        if (!overlaps && port + 1 != Ports)
            simd::copy_padded(copy, ports[port] + tail.begin * sizes[port], tail.size() * sizes[port], room);
        ports[port] = overlaps ? ports[port] + (tail.end - Index{Compiled::lane_count}) * sizes[port] : copy;
    }
    kernel.loop(kernel, ports, Compiled::lane_count);
    if (!overlaps)
        simd::copy_few(output, ports[Ports - 1], tail.size() * sizes[Ports - 1]);
}

using SmallInputs = std::array<HostInput, SmallBuffers::most_ports>;

/// For a source in memory, or of positions.
inline HostInput host_input(const Source& source) {
    return {&source, source.is_memory() ? static_cast<const std::byte*>(source.storage().handle) : nullptr};
}

/// Whether a source can be gathered. One without memory that is not of positions has been moved from.
inline bool is_readable(const Source& source) {
    return source.is_memory() || (source.is_index() && source.type == DType::i64);
}

/// The address of `count` elements that are adjacent and in order, or else null.
inline const std::byte* dense_elements(const HostInput& input, Index count) {
    const Source& source = *input.source;
    return input.origin != nullptr && source.layout.dense_size() == count
               ? input.origin + source.layout.offset() * static_cast<Index>(size_of(source.type))
               : nullptr;
}

/// Whether a target has few elements, and repeats none.
inline bool is_small_target(const Source& target) {
    const Shape& shape = target.shape();
    if (target.layout.dense_size() >= 0)
        return target.layout.dense_size() <= small_count;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && target.layout.strides()[axis] == 0)
            return false;
    }
    return element_count(shape) <= small_count;
}

/// Writes elements in row-major order to a target.
inline void write_small(const Source& target, const std::byte* elements) {
    const Index count = target.layout.dense_size();
    if (count >= 0)
        simd::copy_few(target.host_address(), elements, count * static_cast<Index>(size_of(target.type)));
    else
        Places(target, target.shape()).scatter(elements, static_cast<std::byte*>(target.storage().handle));
}

/// The elements of a map of at most `small_count`, in one of the buffers, or null if those are full.
[[gnu::noinline]] inline const std::byte* compute_small_map(const Kernel& kernel, std::span<const HostInput> inputs,
                                                            const Shape& shape, DType type, SmallBuffers& buffers) {
    const Index count = element_count(shape);
    const Index padded = (count + kernel.lanes - 1) & -kernel.lanes;
    std::array<std::byte*, SmallBuffers::most_ports + 1> ports;
    std::byte** port = ports.data();
    for (const HostInput& input : inputs) {
        const Index size = static_cast<Index>(size_of(input.source->type));
        const std::byte* const dense = dense_elements(input, count);
        std::byte* const buffer = *port++ = buffers.take(count * size, padded * size, dense);
        if (buffer == nullptr)
            return nullptr;
        if (dense == nullptr)
            Places(*input.source, shape).gather(input.origin, buffer);
    }
    *port = buffers.take(padded * static_cast<Index>(size_of(type)));
    if (*port != nullptr)
        kernel.loop(kernel, ports.data(), padded);
    return *port;
}

/// Returns false, and writes nothing, unless the map is small. Inputs that are nodes have their elements at `computed`.
[[gnu::noinline]] inline bool run_small_map(const Kernel& kernel, std::span<const Source> sources, const Source& target,
                                            const std::byte* computed = nullptr) {
    if (!is_small_target(target) || sources.size() > SmallBuffers::most_ports)
        return false;
    SmallInputs inputs;
    HostInput* input = inputs.data();
    for (const Source& source : sources) {
        if (!is_readable(source) && (computed == nullptr || !source.is_node()))
            return false;
        *input++ = source.is_node() ? HostInput{&source, computed} : host_input(source);
    }
    SmallBuffers buffers;
    const std::byte* const result =
        compute_small_map(kernel, {inputs.data(), input}, target.shape(), target.type, buffers);
    if (result != nullptr)
        write_small(target, result);
    return result != nullptr;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
