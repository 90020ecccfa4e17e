#pragma once

#include <weft/core/config.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include <sys/mman.h>
#include <unistd.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The first bytes of an open file, as read-only memory that starts on a page.
class MappedFile {
public:
    /// On failure it holds no bytes, and `errno` says why.
    MappedFile(std::FILE* stream, std::size_t size) {
        if (void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
            address != MAP_FAILED)
            bytes_ = {static_cast<const char*>(address), size};
    }

    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    ~MappedFile() {
        if (!bytes_.empty())
            ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
    }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

    /// Takes the pages of some of the bytes out of the process's memory. They can still be read.
    void release(std::string_view part) const {
        const std::size_t page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        const std::size_t offset = static_cast<std::size_t>(part.data() - bytes_.data());
        ::madvise(const_cast<char*>(part.data()) - offset % page, part.size() + offset % page, MADV_DONTNEED);
    }

private:
    std::string_view bytes_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
