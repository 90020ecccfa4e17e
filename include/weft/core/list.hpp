#pragma once

#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>

#include <cstddef>
#include <new>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The little of `std::vector` that planning needs. Every file that includes weft compiles the planners, and a vector
/// instantiates about ninety functions for each element type where this has ten.
template <class T>
class List {
public:
    List() = default;
    explicit List(std::size_t capacity) { reserve(capacity); }

    List(List&& other) noexcept : items_(other.items_), size_(other.size_), capacity_(other.capacity_) {
        other.items_ = nullptr;
        other.size_ = other.capacity_ = 0;
    }

    List(const List&) = delete;
    List& operator=(const List&) = delete;
    List& operator=(List&&) = delete;

    ~List() {
        truncate(0);
        release();
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] T* begin() const { return items_; }
    [[nodiscard]] T* end() const { return items_ + size_; }
    [[nodiscard]] T& back() const { return items_[size_ - 1]; }
    T& operator[](std::size_t position) const { return items_[position]; }

    /// After this, the next `push_back` cannot fail.
    void make_room() {
        if (size_ == capacity_)
            reserve(2 * capacity_ + 4);
    }

    T& push_back(T item) {
        make_room();
        return *new (static_cast<void*>(items_ + size_++)) T(static_cast<T&&>(item));
    }

    /// Replaces the items by `count` copies of one.
    void assign(std::size_t count, const T& item) {
        truncate(0);
        reserve(count);
        while (size_ < count)
            push_back(item);
    }

    /// Keeps the first `size` items.
    void truncate(std::size_t size) {
        while (size_ > size)
            items_[--size_].~T();
    }

private:
    WEFT_PLANNING void reserve(std::size_t capacity) {
        T* items = Recycled<T>().allocate(capacity);
        for (std::size_t i = 0; i < size_; ++i) {
            new (static_cast<void*>(items + i)) T(static_cast<T&&>(items_[i]));
            items_[i].~T();
        }
        release();
        items_ = items;
        capacity_ = capacity;
    }

    void release() {
        if (items_ != nullptr)
            Recycled<T>().deallocate(items_, capacity_);
    }

    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
