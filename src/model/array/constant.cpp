#include <model/array/constant.hpp>

#include <weft/core/platform/pages.hpp>
#include <weft/core/pool.hpp>

#include <model/array/expr.hpp>

#include <new>
#include <utility>

namespace weft::detail::model {
namespace {

constinit WEFT_THREAD_LOCAL Budget* current_budget = nullptr;

} // namespace

Constant::Constant(std::size_t bytes) : bytes_(bytes), allocator_(user_allocator) {
    if (allocator_ != nullptr) {
        handle = allocate_from(*allocator_, whole_granules(bytes));
        return;
    }
    handle = ::operator new(bytes, std::align_val_t{Pool::granule}, std::nothrow);
    if (handle == nullptr)
        fail<DeviceError>("allocate: out of memory for ", bytes, " bytes");
    if (bytes >= (std::size_t{4} << 20U))
        advise_huge_pages(handle, bytes);
}

Constant::~Constant() {
    free();
}

void Constant::free() const noexcept {
    void* const memory = std::exchange(const_cast<void*&>(handle), nullptr);
    if (allocator_ == nullptr)
        ::operator delete(memory, std::align_val_t{Pool::granule});
    else if (memory != nullptr)
        allocator_->deallocate(memory, whole_granules(bytes_));
}

void Constant::replace(const std::function<void()>& copy) const {
    const Lock lock(mutex_);
    if (handle == nullptr)
        return;
    copy();
    free();
}

std::shared_ptr<const void> Constant::find_or_make(const Key& key,
                                                   const std::function<std::shared_ptr<const void>()>& make) const {
    // Making one thing may need another, so it happens outside the lock. Of two that threads make, the first is kept.
    for (std::shared_ptr<const void> made;; made = make()) {
        const Lock lock(mutex_);
        for (const auto& [known, value] : derived_) {
            if (known == key)
                return value;
        }
        if (made != nullptr)
            return derived_.emplace_back(key, std::move(made)).second;
    }
}

Source allocate_constant(DType type, const Shape& shape) {
    check_size(shape);
    const Index bytes = element_count(shape) * static_cast<Index>(size_of(type));
    if (!fits<std::ptrdiff_t>(bytes))
        fail<DeviceError>("allocate: shape ", shape, " does not fit the address space");
    Budget::spend(static_cast<double>(bytes));
    return {bytes == 0 ? nullptr : std::make_shared<Constant>(static_cast<std::size_t>(bytes)), Layout(shape), type};
}

Budget::Budget(Index units) : left_(static_cast<double>(units)), outer_(std::exchange(current_budget, this)) {}

Budget::~Budget() {
    current_budget = outer_;
}

void Budget::spend(double units) {
    if (current_budget == nullptr)
        return;
#if defined(WEFT_EXCEPTIONS)
    if (units > current_budget->left_)
        throw Spent{};
#endif
    current_budget->left_ -= units;
}

} // namespace weft::detail::model
