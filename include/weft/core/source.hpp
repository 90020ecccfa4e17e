#pragma once

// What the leaves of an expression read, and what assignments write, with the element type known only at run time.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/spare_owners.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>

namespace weft::detail {

/// Memory on some backend. Owned storage is a subclass that returns the memory in its destructor.
struct Storage : Origin {
    /// Whether it is host memory that a device reaches without staging.
    bool is_page_locked = false;
    /// The address on the host, or the backend's buffer object.
    void* handle = nullptr;
    /// The backend's context, or null on the host.
    void* context = nullptr;
    /// How many adjacent elements are certain to be ours. It is finite for borrowed memory with gaps, and for a
    /// user's device buffer that ends in part of a vector.
    Index gapless_run = std::numeric_limits<Index>::max();

    WEFT_TAGGED Storage() = default;
};

/// Elements of an origin, arranged by a layout. Without an origin, each element is its own position, as an `int64`.
struct Source {
    std::shared_ptr<const Origin> origin;
    Layout layout;
    DType type = DType::i64;

    WEFT_TAGGED Source() = default;
    WEFT_TAGGED Source(std::shared_ptr<const Origin> its_origin, const Layout& its_layout, DType its_type)
        : origin(std::move(its_origin)), layout(its_layout), type(its_type) {}
    /// In row-major order.
    WEFT_TAGGED Source(std::shared_ptr<const Origin> its_origin, DType its_type, const Shape& shape)
        : origin(std::move(its_origin)), layout(shape), type(its_type) {}
    WEFT_TAGGED Source(const Source& other) noexcept
        : origin(share(other.origin)), layout(other.layout), type(other.type) {}
    WEFT_TAGGED Source(Source&&) noexcept = default;
    WEFT_TAGGED Source& operator=(const Source& other) noexcept { return *this = Source(other); }
    WEFT_TAGGED Source& operator=(Source&& other) noexcept {
        origin.swap(other.origin);
        layout = other.layout;
        type = other.type;
        if (this != &other && other.origin != nullptr)
            let_go(other.origin);
        return *this;
    }
    WEFT_TAGGED ~Source() {
        if (origin != nullptr)
            let_go(origin);
    }

    WEFT_TAGGED [[nodiscard]] const Shape& shape() const { return layout.shape(); }
    WEFT_TAGGED [[nodiscard]] bool is_index() const { return origin == nullptr; }
    WEFT_TAGGED [[nodiscard]] bool is_node() const { return origin != nullptr && origin->is_node; }
    WEFT_TAGGED [[nodiscard]] bool is_memory() const { return origin != nullptr && !origin->is_node; }
    WEFT_TAGGED [[nodiscard]] const Storage& storage() const { return static_cast<const Storage&>(*origin); }

    /// The address of the first element, for host memory. A plan that is only explained has none.
    WEFT_TAGGED [[nodiscard]] std::byte* host_address() const {
        if (origin == nullptr || storage().handle == nullptr)
            return nullptr;
        if (WorkKeeper* const recorder = current_recorder()) [[unlikely]]
            recorder->use_on_host(origin.get());
        return static_cast<std::byte*>(storage().handle) + layout.offset() * static_cast<Index>(size_of(type));
    }

    WEFT_TAGGED friend void swap(Source& a, Source& b) noexcept {
        Source first = std::move(a);
        a = std::move(b);
        b = std::move(first);
    }

    WEFT_TAGGED friend bool operator==(const Source&, const Source&) = default;
};

inline namespace WEFT_ABI {

/// Host memory that belongs to someone else.
struct BorrowedStorage : Storage {
    explicit BorrowedStorage(void* address, Index run = std::numeric_limits<Index>::max()) {
        handle = address;
        gapless_run = run;
    }
};

/// `std::array<Source, N>` would have the same name in every file, and so lend one file's code to the others.
template <std::size_t N>
struct Sources {
    Source items[N == 0 ? 1 : N]; // NOLINT(modernize-avoid-c-arrays)

    [[nodiscard]] static constexpr std::size_t size() { return N; }
    [[nodiscard]] Source* data() { return items; }
    [[nodiscard]] const Source* data() const { return items; }
    [[nodiscard]] Source* begin() { return items; }
    [[nodiscard]] Source* end() { return items + N; }
    [[nodiscard]] const Source* begin() const { return items; }
    [[nodiscard]] const Source* end() const { return items + N; }
    Source& operator[](std::size_t position) { return items[position]; }
    const Source& operator[](std::size_t position) const { return items[position]; }
    [[nodiscard]] std::span<const Source, N> span() const { return std::span<const Source, N>(items, N); }
};

/// The real (0) or the imaginary (1) parts of a complex source, where they lie.
inline Source part_source(const Source& source, Index part) {
    Shape strides;
    for (const Index stride : source.layout.strides())
        strides.push_back(2 * stride);
    return {source.origin, {source.shape(), strides, 2 * source.layout.offset() + part}, part_dtype(source.type)};
}

/// A complex source of fewer than `max_rank` axes as real elements, with a last axis for the two parts.
inline Source interleaved_source(const Source& source) {
    const Source real = part_source(source, 0);
    Shape shape = real.shape();
    Shape strides = real.layout.strides();
    shape.push_back(2);
    strides.push_back(1);
    return {source.origin, {shape, strides, real.layout.offset()}, real.type};
}

/// How a backend allocates, evaluates and transfers: see expr/backend.hpp.
template <class B>
struct Engine;

/// New contiguous, uninitialised memory on the backend `B`.
template <class B>
WEFT_PLANNING Source allocate_for(WorkKeeper::Purpose purpose, const char* operation, DType type, const Shape& shape) {
    check_shape(operation, shape);
    const Index bytes = element_count(shape) * static_cast<Index>(size_of(type));
    if (!fits<std::ptrdiff_t>(bytes))
        fail<DeviceError>(operation, ": shape ", shape, " does not fit the address space");
    if (WorkKeeper* const recorder = current_recorder(); recorder != nullptr && bytes != 0)
        return {recorder->allocate(&Engine<B>::allocate, static_cast<std::size_t>(bytes), purpose), Layout(shape),
                type};
    return {bytes == 0 ? nullptr : Engine<B>::allocate(static_cast<std::size_t>(bytes)), Layout(shape), type};
}

template <class B>
Source allocate(const char* operation, DType type, const Shape& shape) {
    return allocate_for<B>(WorkKeeper::Purpose::tensor, operation, type, shape);
}

} // namespace WEFT_ABI
} // namespace weft::detail
