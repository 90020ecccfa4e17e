#pragma once

#include <weft/core/config.hpp>

#include <cstddef>
#include <cstdint>

#if defined(__linux__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// Asks for huge pages behind a buffer that is much longer than a page. The system may ignore the advice.
inline void advise_huge_pages([[maybe_unused]] void* buffer, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
    const std::size_t page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t skipped = (page - reinterpret_cast<std::uintptr_t>(buffer) % page) % page;
    madvise(static_cast<std::byte*>(buffer) + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
