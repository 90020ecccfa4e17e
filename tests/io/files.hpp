#pragma once

// Scratch files for the tests of reading and writing.

#include "support/tensors.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>

#if !defined(_WIN32)
#include <sys/resource.h>
#endif

namespace test {

using Path = std::filesystem::path;

inline Path fixture(const std::string& name) {
    return Path(WEFT_TEST_DIR) / "io" / "fixtures" / name;
}

inline std::string bytes_of(const Path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot open " + path.string());
    return {std::istreambuf_iterator<char>(file), {}};
}

/// A new folder, which lasts until the end of the scope.
class Folder {
public:
    Folder() {
        do
            path_ = std::filesystem::temp_directory_path() / ("weft test " + std::to_string(std::random_device()()));
        while (!std::filesystem::create_directory(path_));
        std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
    }

    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const Path& path() const { return path_; }
    Path operator/(const std::string& name) const { return path_ / name; }

    [[nodiscard]] std::ptrdiff_t file_count() const {
        return std::distance(std::filesystem::directory_iterator(path_), {});
    }

    /// A file without an extension that holds these bytes, until the next call.
    [[nodiscard]] Path holding(const std::string& bytes) const {
        std::ofstream(path_ / "file", std::ios::binary) << bytes;
        return path_ / "file";
    }

private:
    Path path_;
};

/// What the IoError from `action` says after the operation and the path.
template <class Action>
std::string cause_of(const Action& action) {
    const std::string message = message_of<wf::IoError>(action);
    const std::size_t end_of_path = message.find("\": ");
    return end_of_path == std::string::npos ? message : message.substr(end_of_path + 3);
}

#if !defined(_WIN32)
/// The same, where writing fails after 64 bytes of a file, as it would on a full disk.
template <class Action>
std::string cause_without_room(const Action& action) {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{64, before.rlim_max};
    void (*const handler)(int) = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::string cause = cause_of(action);
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    return cause;
}
#endif

} // namespace test
