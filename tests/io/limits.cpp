// What happens when memory or the process itself gives out.

#include "io/files.hpp"

#include <weft/image_io.hpp>
#include <weft/io.hpp>
#include <weft/safetensors.hpp>

#if defined(WEFT_TEST_NPZ)
#include <weft/npz.hpp>
#endif

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

using namespace test;

namespace {

/// The message of the error that `action` throws when the process may grow by only 32 MiB.
std::string message_under_cap(const std::function<void()>& action) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    struct Cap {
        rlimit before{};
        ~Cap() { setrlimit(RLIMIT_AS, &before); }
    } cap;
    getrlimit(RLIMIT_AS, &cap.before);
    const rlimit tight{pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + (32U << 20U), cap.before.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
    return message_of<wf::Error>(action);
}

std::string little_endian(std::uint32_t number) {
    return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

/// A file that really has the 2^30 bytes that these claim, as a hole.
Path vast_file(const Folder& folder, const std::string& start) {
    Path path = folder.holding(start);
    std::filesystem::resize_file(path, start.size() + (1U << 30U));
    return path;
}

bool has_nameless_files(const Folder& folder) {
    const int descriptor = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

} // namespace

TEST_CASE("a file beyond a limit is refused under a memory cap, and a raised limit meets the cap") {
    const Folder folder;
    Path path;
    const auto check = [&](const char* cause, const std::function<void(const wf::LoadArrayOptions&)>& load) {
        const std::string message = message_under_cap([&] { load({}); });
        INFO(message);
        CHECK(contains(message, cause));
        CHECK(contains(message_under_cap([&] { load({.max_header_bytes = 1 << 30}); }), "out of memory"));
    };
    const std::string length = little_endian(1U << 30U);
    const std::string zero = little_endian(0);

    path = vast_file(folder, std::string("\x93NUMPY\2\0", 8) + length);
    check("its header takes 1073741824 bytes, and max_header_bytes is 100000000",
          [&](const auto& options) { static_cast<void>(wf::npy_info(path, options)); });
    path = vast_file(folder, length + zero);
    check("max_header_bytes is 100000000",
          [&](const auto& options) { static_cast<void>(wf::SafetensorsFile(path, options)); });

    // Deflate could encode 17000 x 17000 pixels in the bytes that follow this header.
    std::string png = bytes_of(fixture("images/gray8.png")).replace(16, 8, std::string("\0\0Bh\0\0Bh", 8));
    const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(png.data()) + 12, 17);
    png.replace(29, 4, little_endian(__builtin_bswap32(static_cast<std::uint32_t>(checksum))));
    path = folder.holding(png + std::string(300000, '\0'));
    CHECK(contains(message_under_cap([&] { static_cast<void>(wf::load_image(path)); }), "more than max_pixels"));
    CHECK(contains(message_under_cap([&] { static_cast<void>(wf::load_image(path, {.max_pixels = 1 << 29})); }),
                   "out of memory"));

    path = vast_file(folder, "1,2,3\n");
    CHECK(contains(message_under_cap([&] { static_cast<void>(wf::load_text<float>(path)); }), "out of memory"));
    CHECK_ELEMENTS(wf::load_text<float>(folder.holding("1,2,3")), Array({1, 3}, {1, 2, 3}));
}

TEST_CASE("each limit admits a file that just meets it") {
    const Path array = fixture("arrays/int8.npy");
    CHECK(wf::npy_info(array, {.max_header_bytes = 118}).dtype == "int8");
    CHECK_THROWS_AS(wf::npy_info(array, {.max_header_bytes = 117}), wf::IoError);

    const Folder folder;
    const std::string json = R"({"a":{"dtype":"U8","shape":[0],"data_offsets":[0,0],"more":)" + std::string(15, '[') +
                             std::string(15, ']') + "}}";
    const Path nested =
        folder.holding(little_endian(static_cast<std::uint32_t>(json.size())) + little_endian(0) + json);
    CHECK(contains(message_under_cap([&] { static_cast<void>(wf::SafetensorsFile(nested)); }), "which is max_nesting"));
    CHECK(wf::SafetensorsFile(nested, {.max_nesting = 17}).contains("a"));
}

TEST_CASE("a process that is killed while it saves leaves the earlier file, or none") {
    const wf::Tensor<std::uint8_t> image = tensor<std::uint8_t>(noise({200, 200}, 0, 255));
    const std::vector<std::function<void(const Path&)>> savers{
        [&](const Path& path) { wf::save_npy(path, image); },
#if defined(WEFT_TEST_NPZ)
        [&](const Path& path) { wf::save_npz(path, {{"a", image}}); },
#endif
        [&](const Path& path) { wf::save_safetensors(path, {{"a", image}}); },
        [&](const Path& path) { wf::save_text(path, image); }, [&](const Path& path) { wf::save_image(path, image); }};
    for (const auto& save : savers) {
        const Folder folder;
        const Path path = folder / "a.png";
        const auto die_saving = [&] {
            const pid_t child = fork();
            if (child == 0) {
                // The signal comes from the write that passes this size, so always in the middle of the file.
                const rlimit size{10000, 10000};
                std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
                setrlimit(RLIMIT_FSIZE, &size);
                static_cast<void>(cause_of([&] { save(path); }));
                _exit(0);
            }
            int status = 0;
            waitpid(child, &status, 0);
            CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        };
        die_saving();
        CHECK(!std::filesystem::exists(path));
        save(path);
        const std::string earlier = bytes_of(path);
        die_saving();
        CHECK(bytes_of(path) == earlier);
        CHECK(folder.file_count() == (has_nameless_files(folder) ? 1 : 3));
    }
}
