#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#if defined(_WIN32)
#if !defined(NOMINMAX)
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#undef near
#undef far
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace test {

/// Pages of zeros, between two pages that end the process when they are touched.
class GuardedPages {
public:
#if defined(_WIN32)
    explicit GuardedPages(std::size_t count)
        : bytes_(count * page()), start_(VirtualAlloc(nullptr, bytes_ + 2 * page(), MEM_RESERVE, PAGE_NOACCESS)) {
        if (start_ == nullptr || (count != 0 && !VirtualAlloc(begin<char>(), bytes_, MEM_COMMIT, PAGE_READWRITE)))
            throw std::bad_alloc();
    }
    ~GuardedPages() { VirtualFree(start_, 0, MEM_RELEASE); }

    static std::size_t page() { return 4096; }

    void forbid(std::size_t number) const { VirtualFree(begin<char>() + number * page(), page(), MEM_DECOMMIT); }
#else
    explicit GuardedPages(std::size_t count)
        : bytes_(count * page()), start_(mmap(nullptr, bytes_ + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0)) {
        if (start_ == MAP_FAILED || mprotect(begin<char>(), bytes_, PROT_READ | PROT_WRITE) != 0)
            throw std::bad_alloc();
    }
    ~GuardedPages() { munmap(start_, bytes_ + 2 * page()); }

    static std::size_t page() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

    /// Makes one of the pages a guard too.
    void forbid(std::size_t number) const { mprotect(begin<char>() + number * page(), page(), PROT_NONE); }
#endif

    GuardedPages(const GuardedPages&) = delete;
    GuardedPages& operator=(const GuardedPages&) = delete;

    template <class T>
    [[nodiscard]] T* begin() const {
        return reinterpret_cast<T*>(static_cast<std::byte*>(start_) + page());
    }

    template <class T>
    [[nodiscard]] T* end() const {
        return reinterpret_cast<T*>(begin<std::byte>() + bytes_);
    }

private:
    std::size_t bytes_;
    void* start_;
};

} // namespace test
