#pragma once

// The device's Indexer hook (expr/backend.hpp): gathers, scatters, counting and compaction.

#include <weft/core/config.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace ocl {

/// Waits for the device, and returns the value that starts at an element of contiguous memory.
template <class T>
T read_back(const Source& memory, Index element) {
    const Shape shape{sizeof(T) / size_of(memory.type)};
    const Source host = allocate<Cpu>("copy", memory.type, shape);
    Engine<OpenCL>::download(host, {memory.origin, Layout(shape, {1}, element), memory.type}).wait();
    T value;
    std::memcpy(&value, host.host_address(), sizeof(T));
    return value;
}

class Compaction {
public:
    explicit Compaction(const Source& mask) : blocks_(count_mask(mask)) {}

    [[nodiscard]] Index count() const { return blocks_.total; }

    template <std::size_t Size>
    void write_elements(const Source& data, const Source& target) const {
        compact(blocks_, target, data, 1, blocks_.mask.layout.dense_size());
    }

    void write_coordinates(const Shape& shape, std::span<const Source> targets) const {
        const Layout dense(shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            compact(blocks_, targets[axis], {}, dense.strides()[axis], shape[axis]);
    }

private:
    MaskBlocks blocks_;
};

} // namespace ocl

template <>
struct Indexer<OpenCL> {
    using Compaction = ocl::Compaction;
    /// Atomics have 32 bits. Swapping in a narrower sum would retry without bound where many terms meet.
    template <class T>
    using Sum = std::conditional_t<
        ShortFloat<T>, float,
        std::conditional_t<std::same_as<T, bool>, Index, std::conditional_t<(sizeof(T) < 4), std::int32_t, T>>>;
    template <class T>
    using LongSum = Sum<T>;

    template <class I>
    static IndexRange<I> range(Source indices) {
        indices.type = dtype_of<I>;
        return ocl::read_back<IndexRange<I>>(ocl::find_range(indices), 0);
    }

    template <std::size_t Size, class I>
    static void gather(const AxisIndexing& indexing, IndexRange<I> /*range*/, const Source& data, const Source& indices,
                       ElementBytes fill, const Source& target) {
        ocl::gather(indexing, data, indices, fill, target);
    }

    template <class Total, class Value, class I>
    static void add(const AxisIndexing& indexing, Source target, const Source& indices, const Source& values) {
        target.type = dtype_of<Total>;
        ocl::scatter(indexing, target, indices, values);
    }

    /// Adds floats and checks their indices in the same pass. If it returns false, the target has not changed.
    static bool try_add(const AxisIndexing& indexing, const Source& target, const Source& indices,
                        const Source& values) {
        const Source refusal = ocl::try_scatter(indexing, target, indices, values);
        return refusal.is_memory() && ocl::read_back<std::int32_t>(refusal, refusal.layout.offset()) == 0;
    }

    template <class I>
    static void count(const Source& target, const Source& indices) {
        ocl::count_indices(target, indices, dtype_of<I>);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
