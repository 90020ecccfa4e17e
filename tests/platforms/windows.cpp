// weft after the whole of windows.h, and what it asks of Windows for OpenCL.

#if defined(_WIN32)

#include "support/catch.hpp"

#include <windows.h>

#include <weft/image.hpp>
#include <weft/io.hpp>
#include <weft/model.hpp>
#include <weft/nn.hpp>
#include <weft/opencl.hpp>

#include <filesystem>
#include <string>

TEST_CASE("OpenCL is looked for as OpenCL.dll") {
    CHECK(GetModuleHandleW(L"OpenCL.dll") == nullptr);
    CHECK_FALSE(weft::opencl::available());
    const HMODULE driver = GetModuleHandleW(L"OpenCL.dll");
    REQUIRE(driver != nullptr);
    void* const call_count = reinterpret_cast<void*>(GetProcAddress(driver, "call_count"));
    REQUIRE(call_count != nullptr);
    CHECK(reinterpret_cast<int (*)()>(call_count)() > 0);
    CHECK_THROWS_AS(weft::opencl::device(), weft::DeviceError);
    CHECK_FALSE(weft::detail::SharedLibrary::obstacle("absent.dll").empty());
}

TEST_CASE("kernels are cached in a folder with any letters in its name") {
    using weft::detail::driver::DiskCache;
    const std::filesystem::path home =
        std::filesystem::temp_directory_path() / (L"кэш " + std::to_wstring(GetCurrentProcessId()));
    _wputenv(L"WEFT_CACHE_DIR=");
    _wputenv((L"LOCALAPPDATA=" + home.native()).c_str());
    const DiskCache cache(DiskCache::default_folder(), 100);
    const DiskCache::Binary binary(60, '\n');
    cache.save("first", binary);
    CHECK(cache.load("first") == binary);
    cache.save("second", binary);
    CHECK(cache.load("second") == binary);
    CHECK(cache.load("first").empty());
    CHECK(std::filesystem::remove_all(home / "weft") == 2);
    std::filesystem::remove(home);
}

#endif
