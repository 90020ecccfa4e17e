#pragma once

// Finds a model's files: in a folder that the user names, or in a cache that is filled from Hugging Face.

#include "download.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include <dirent.h>
#include <sys/file.h>

namespace models {

inline std::string setting(const char* variable, const std::string& otherwise = "") {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0' ? value : otherwise;
}

inline fs::path cache_folder() {
    if (std::string chosen = setting("WEFT_MODEL_DIR"); !chosen.empty())
        return chosen;
    return fs::path(setting("XDG_CACHE_HOME", setting("HOME", ".") + "/.cache")) / "weft-models";
}

/// "owner/name", with nothing that could lead out of the cache or mean something else in a URL.
inline bool is_model_name(std::string_view name) {
    const auto is_word = [](std::string_view word) {
        return !word.empty() && word[0] != '.' && std::ranges::all_of(word, [](char c) {
            return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-' ||
                   c == '_';
        });
    };
    const std::size_t slash = name.find('/');
    return slash != std::string_view::npos && is_word(name.substr(0, slash)) && is_word(name.substr(slash + 1));
}

/// In seconds. libcurl ignores a time whose milliseconds do not fit in an int.
inline long download_timeout() {
    const long asked = std::strtol(setting("HF_HUB_DOWNLOAD_TIMEOUT").c_str(), nullptr, 10);
    return asked > 0 ? std::min(asked, 1'000'000L) : 60;
}

/// The path of one of a model's files. `model` is a folder, or else a name on Hugging Face. A download takes its name
/// in the cache only when it is whole, and has the server's checksum or passes `check`.
inline fs::path model_file(const std::string& model, const std::string& file, const FileCheck& check) {
    if (std::error_code absent; fs::is_directory(model, absent))
        return fs::path(model) / file;
    if (!is_model_name(model))
        throw std::runtime_error('"' + model +
                                 R"(" is not a file, a folder or a model's name of the form "owner/name")");
    const fs::path folder = cache_folder() / model;
    fs::path path = folder / file;
    if (fs::exists(path))
        return path;

    // One process downloads at a time, so the next can continue its partial file.
    fs::create_directories(path.parent_path());
    const auto close = [](DIR* opened) { closedir(opened); };
    const std::unique_ptr<DIR, decltype(close)> lock(opendir(folder.c_str()), close);
    if (!lock || flock(dirfd(lock.get()), LOCK_EX) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot lock " + folder.string());
    if (fs::exists(path))
        return path;

    const std::string hub = setting("HF_ENDPOINT", "https://huggingface.co");
    std::fprintf(stderr, "Downloading %s of %s into %s\n", file.c_str(), model.c_str(), folder.c_str());
    Download(hub + (hub.ends_with('/') ? "" : "/") + model, file, path, download_timeout()).run(check);
    return path;
}

} // namespace models
