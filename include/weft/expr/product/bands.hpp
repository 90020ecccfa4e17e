#pragma once

// Passes over images that can compute a band of lines alone. A model runs several of them band by band, so that the
// images between them never leave a core's cache.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/product/convolution.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A part of a result (N, H, W, C). Lines are numbered through all the images.
struct Band {
    Interval lines;
    Interval channels;
    std::span<const std::byte> ahead{}; ///< memory that another pass will soon read, to prefetch meanwhile
};

/// Like a PreparedPass. The first feed of the pass holds its images, of which a band reads only the lines under its
/// windows, and up to `overread` bytes more that it ignores.
struct BandedPass {
    static constexpr Index overread = 512;

    std::shared_ptr<const void> plan{};
    /// Null if the pass runs only as a whole. It takes no lock and allocates nothing once it has been called, if only
    /// with an empty band.
    void (*run)(const void* plan, const Band& band, std::byte* scratch) = nullptr;
    Shape images{}; ///< (N, H, W, C) if they lie in that order without gaps, and otherwise empty
    Shape result{};
    bool is_result_dense = false;
    Slide down{};
    double steps = 0; ///< the work of the whole pass, in multiply-adds of registers
    Index scratch_bytes = 0;
    Index weight_bytes = 0;
    Index channel_unit = 0;      ///< unless it is 0, a band may have only some channels, cut at multiples of this
    bool is_channelwise = false; ///< such a band reads only its own channels
    bool can_fetch_ahead = false;
};

/// Which of the memory of a banded pass is in cache, and so needs no prefetching.
struct CachedEnds {
    bool images = false;
    bool result = false;
};

} // namespace WEFT_ABI
} // namespace weft::detail
