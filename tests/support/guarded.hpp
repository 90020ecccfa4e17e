#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace test {

/// Pages of zeros, between two pages that end the process when they are touched.
class GuardedPages {
public:
    explicit GuardedPages(std::size_t count)
        : bytes_(count * page()), start_(mmap(nullptr, bytes_ + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0)) {
        if (start_ == MAP_FAILED || mprotect(begin<char>(), bytes_, PROT_READ | PROT_WRITE) != 0)
            throw std::bad_alloc();
    }
    GuardedPages(const GuardedPages&) = delete;
    GuardedPages& operator=(const GuardedPages&) = delete;
    ~GuardedPages() { munmap(start_, bytes_ + 2 * page()); }

    static std::size_t page() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

    template <class T>
    [[nodiscard]] T* begin() const {
        return reinterpret_cast<T*>(static_cast<std::byte*>(start_) + page());
    }

    template <class T>
    [[nodiscard]] T* end() const {
        return reinterpret_cast<T*>(begin<std::byte>() + bytes_);
    }

    /// Makes one of the pages a guard too.
    void forbid(std::size_t number) const { mprotect(begin<char>() + number * page(), page(), PROT_NONE); }

private:
    std::size_t bytes_;
    void* start_;
};

} // namespace test
