#pragma once

#include "support/guarded.hpp"
#include "support/layouts.hpp"
#include "support/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

namespace test {

/// Flat memory with nothing to spare at its start or at its end. On the host a guard page lies there, and on a device
/// the buffer's own bound, which Oclgrind checks. Views keep it alive.
template <class T, class B>
class Buffer {
public:
    /// Views of a buffer that `is_borrowed` are those of `wf::borrow`, and may not touch the gaps between their rows.
    Buffer(const Array& flat, bool is_at_end, bool is_borrowed) : size_(std::ssize(flat.values)) {
        const std::size_t bytes = flat.values.size() * sizeof(T);
        if constexpr (on_host) {
            pages_ = std::make_shared<const GuardedPages>(bytes / GuardedPages::page() + 1);
            first_ = is_at_end ? pages_->end<T>() - size_ : pages_->begin<T>();
            std::memcpy(first_, tensor<T>(flat).data(), bytes);
            is_borrowed_ = is_borrowed;
        } else {
            constexpr std::size_t granule = wf::detail::Pool::granule;
            const std::size_t lead = is_at_end ? (granule - bytes % granule) % granule / sizeof(T) : 0;
            std::vector<Real> padded = flat.values;
            padded.insert(padded.begin(), lead, 0);
            device_ = wf::detail::Access::source(tensor<T, B>(list(padded)));
            lead_ = static_cast<std::int64_t>(lead);
        }
    }

    [[nodiscard]] wf::View<T, B> view(const Placement& placement) const {
        wf::detail::Source source = device_;
        source.layout = {placement.shape, placement.strides, lead_ + placement.offset};
        if constexpr (on_host) {
            wf::detail::Storage storage;
            storage.handle = first_;
            if (is_borrowed_) {
                source = wf::detail::Access::source(
                    wf::borrow(first_ + placement.offset, placement.shape, placement.strides));
                storage = source.storage();
            }
            source.origin = std::make_shared<const HostStorage>(HostStorage{storage, pages_});
            source.type = wf::detail::dtype_of<T>;
        }
        return wf::detail::Access::make<wf::View<T, B>>(source);
    }

    [[nodiscard]] Array contents() const { return elements(view(dense_placement({size_}))); }

private:
    static constexpr bool on_host = std::is_same_v<B, wf::Cpu>;

    struct HostStorage : wf::detail::Storage {
        std::shared_ptr<const GuardedPages> pages;
    };

    std::int64_t size_;
    std::shared_ptr<const GuardedPages> pages_;
    T* first_ = nullptr;
    bool is_borrowed_ = false;
    wf::detail::Source device_;
    std::int64_t lead_ = 0;
};

} // namespace test
