#pragma once

// What a backend measures as it labels the regions of a mask.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Contiguous tables with a row for each label, that of the background first.
struct RegionTables {
    Source areas; ///< `int32`
    Source boxes; ///< `int32`: left, top, width and height, or zeros if there is no pixel
    Source sums;  ///< `int64`: of the columns of the pixels, and of their rows

    template <class B>
    static RegionTables for_labels(Index count) {
        constexpr const char* name = "connected_components";
        return {allocate<B>(name, DType::i32, {count}), allocate<B>(name, DType::i32, {count, 4}),
                allocate<B>(name, DType::i64, {count, 2})};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
