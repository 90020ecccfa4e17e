#pragma once

// libtiff's state for one file, whose errors become IoError and whose warnings are dropped.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/io/file.hpp>

#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

#include <tiffio.h>

#if TIFFLIB_VERSION < 20221213
#error "weft: TIFF needs libtiff 4.5 or later, which reports errors for each file"
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

class TiffSession {
public:
    /// Reads the bytes, or writes them, as the mode of `TIFFOpen` says. They must outlive the session. They are in
    /// memory because libtiff seeks as it writes, which a pipe cannot.
    TiffSession(const File& file, std::string& bytes, const char* mode) : file_(&file), bytes_(&bytes) {
        TIFFOpenOptions* const options = TIFFOpenOptionsAlloc();
        if (options == nullptr)
            file.fail_without_memory();
        TIFFOpenOptionsSetErrorHandlerExtR(options, &note_error, this);
        TIFFOpenOptionsSetWarningHandlerExtR(
            options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
        const TIFFCloseProc close = [](thandle_t) { return 0; };
        const TIFFSizeProc size = [](thandle_t handle) { return toff_t{session_of(handle).bytes_->size()}; };
        tiff_ = TIFFClientOpenExt("TIFF", mode, this, &read, &write, &seek, close, size, nullptr, nullptr, options);
        TIFFOpenOptionsFree(options);
        check(tiff_ != nullptr);
    }

    TiffSession(const TiffSession&) = delete;
    TiffSession& operator=(const TiffSession&) = delete;
    ~TiffSession() { TIFFCleanup(tiff_); }

    [[nodiscard]] TIFF* tiff() const { return tiff_; }

    void check(bool has_succeeded) const {
        if (!has_succeeded)
            file_->fail("libtiff failed: ", error_[0] == '\0' ? "the file is truncated or corrupt" : error_.data());
    }

    /// The value of a tag, whose type must be `T`, or else its default, or else `absent`.
    template <class T>
    [[nodiscard]] T field(std::uint32_t tag, T absent = 0) const {
        TIFFGetFieldDefaulted(tiff_, tag, &absent);
        return absent;
    }

    template <class... Values>
    void set(std::uint32_t tag, Values... values) const {
        check(TIFFSetField(tiff_, tag, values...) == 1);
    }

private:
    static TiffSession& session_of(void* handle) { return *static_cast<TiffSession*>(handle); }

    /// The first error is the cause of any others.
    [[gnu::format(printf, 4, 0)]] static int note_error(TIFF* /*tiff*/, void* handle, const char* /*function*/,
                                                        const char* format, va_list arguments) {
        std::array<char, 256>& error = session_of(handle).error_;
        if (error[0] == '\0')
            static_cast<void>(std::vsnprintf(error.data(), error.size(), format, arguments));
        return 1;
    }

    static tmsize_t read(thandle_t handle, void* into, tmsize_t count) {
        TiffSession& self = session_of(handle);
        if (self.position_ >= self.bytes_->size())
            return 0;
        const std::size_t copied = self.bytes_->copy(static_cast<char*>(into), static_cast<std::size_t>(count),
                                                     static_cast<std::size_t>(self.position_));
        self.position_ += copied;
        return static_cast<tmsize_t>(copied);
    }

    static tmsize_t write(thandle_t handle, void* from, tmsize_t count) {
        TiffSession& self = session_of(handle);
        const std::size_t start = static_cast<std::size_t>(self.position_);
        const std::size_t size = static_cast<std::size_t>(count);
        if (start + size > self.bytes_->size() && failure_of([&] { self.bytes_->resize(start + size); }))
            return -1; // an exception must not pass through C
        std::memcpy(self.bytes_->data() + start, from, size);
        self.position_ += size;
        return count;
    }

    static toff_t seek(thandle_t handle, toff_t offset, int origin) {
        TiffSession& self = session_of(handle);
        return self.position_ = offset + (origin == SEEK_SET   ? 0
                                          : origin == SEEK_CUR ? self.position_
                                                               : self.bytes_->size());
    }

    const File* file_;
    std::string* bytes_;
    toff_t position_ = 0;
    std::array<char, 256> error_{};
    TIFF* tiff_ = nullptr;
};

} // namespace WEFT_ABI
} // namespace weft::detail
