#pragma once

// The memory of known arrays.

#include <weft/core/allocator.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace weft::detail::model {

/// Host memory that never changes once it is filled. It comes from the user's allocator or the system, and not from the
/// pool, so weights that loading has replaced leave nothing idle behind.
class Constant : public Storage {
public:
    explicit Constant(std::size_t bytes);
    Constant(const Constant&) = delete;
    Constant& operator=(const Constant&) = delete;
    ~Constant();

    static const Constant& of(const Source& known) { return static_cast<const Constant&>(known.storage()); }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// Lets `replace` free the memory. Nothing may read it but that call.
    void make_replaceable() const { is_replaceable_ = true; }
    [[nodiscard]] bool is_replaceable() const { return is_replaceable_; }
    /// Calls `copy` and then frees the memory, unless that has been done. Other threads wait for it.
    void replace(const std::function<void()>& copy) const;

    /// What tells the things that are derived from a constant apart.
    struct Key {
        const char* purpose;
        Layout layout{};
        DType type{};
        Shape numbers{};

        bool operator==(const Key&) const = default;
    };

    /// Something that all plans share, such as a copy on the device, from `make()` the first time. It must not refer to
    /// this constant.
    template <class T>
    std::shared_ptr<const T> derived(const Key& key, const std::function<std::shared_ptr<const T>()>& make) const {
        return std::static_pointer_cast<const T>(find_or_make(key, make));
    }

private:
    std::shared_ptr<const void> find_or_make(const Key& key,
                                             const std::function<std::shared_ptr<const void>()>& make) const;

    void free() const noexcept;

    std::size_t bytes_;
    Allocator* allocator_;
    mutable bool is_replaceable_ = false;
    mutable Mutex mutex_;
    mutable std::vector<std::pair<Key, std::shared_ptr<const void>>> derived_;
};

/// New, unfilled row-major memory for a known array.
Source allocate_constant(DType type, const Shape& shape);

/// While it lives, it bounds the work of this thread on known arrays, so that no file makes loading slow or large. The
/// unit is a byte of memory, or about the time that writing one takes.
class Budget {
public:
    /// Thrown when the budget is spent. The work is then left for the first run. Without exceptions there is no bound.
    struct Spent {};

    explicit Budget(Index units);
    Budget(const Budget&) = delete;
    Budget& operator=(const Budget&) = delete;
    ~Budget();

    static void spend(double units);

private:
    double left_;
    Budget* outer_;
};

} // namespace weft::detail::model
