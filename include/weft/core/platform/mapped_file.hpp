#pragma once

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string_view>

#if defined(WEFT_WINDOWS)
#include <io.h>
#elif defined(WEFT_POSIX)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// The first bytes of an open file, as read-only memory that starts on a page.
class MappedFile {
public:
    /// On failure it holds no bytes, and `errno` says why.
    MappedFile([[maybe_unused]] std::FILE* stream, [[maybe_unused]] std::size_t size) {
#if defined(WEFT_WINDOWS)
        constexpr windows::Word read_only_pages = 2;
        constexpr windows::Word read_access = 4;
        const windows::Handle file = reinterpret_cast<windows::Handle>(_get_osfhandle(_fileno(stream)));
        if (const windows::Handle mapping = windows::create_mapping(file, nullptr, read_only_pages, 0, 0, nullptr)) {
            if (const void* const address = windows::map_view(mapping, read_access, 0, 0, size))
                bytes_ = {static_cast<const char*>(address), size};
            windows::close_handle(mapping);
        }
        errno = EIO;
#elif defined(WEFT_POSIX)
        if (void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
            address != MAP_FAILED)
            bytes_ = {static_cast<const char*>(address), size};
#else
        errno = ENOSYS;
#endif
    }

    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    ~MappedFile() {
        if (bytes_.empty())
            return;
#if defined(WEFT_WINDOWS)
        windows::unmap_view(bytes_.data());
#elif defined(WEFT_POSIX)
        ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
#endif
    }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

    /// Takes the pages of some of the bytes out of the process's memory. They can still be read.
    void release([[maybe_unused]] std::string_view part) const {
#if defined(WEFT_WINDOWS)
        windows::unlock_pages(part.data(), part.size()); // which does that to pages that were not locked
#elif defined(WEFT_POSIX)
        const std::size_t page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        const std::size_t offset = static_cast<std::size_t>(part.data() - bytes_.data());
        ::madvise(const_cast<char*>(part.data()) - offset % page, part.size() + offset % page, MADV_DONTNEED);
#endif
    }

private:
    std::string_view bytes_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
