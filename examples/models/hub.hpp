#pragma once

// Finds a model's files: in a folder that the user names, or in a cache that is filled from Hugging Face.

#include <weft/safetensors.hpp>

#include <curl/curl.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include <dirent.h>
#include <sys/file.h>
#include <unistd.h>

namespace models {

namespace fs = std::filesystem;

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

/// On a terminal, one line that counts up. Elsewhere, a line for each quarter.
struct Progress {
    static int update(void* self, curl_off_t total, curl_off_t done, curl_off_t /*to send*/, curl_off_t /*sent*/) {
        Progress& progress = *static_cast<Progress*>(self);
        if (total < 1'000'000)
            return 0;
        const curl_off_t step = (progress.terminal ? 100 : 4) * done / total;
        if (step != progress.shown)
            std::fprintf(stderr, "  %.1f of %.1f MB%c", static_cast<double>(done) / 1e6,
                         static_cast<double>(total) / 1e6, progress.terminal && done < total ? '\r' : '\n');
        progress.shown = step;
        return 0;
    }

    bool terminal = isatty(STDERR_FILENO) != 0;
    curl_off_t shown = 0;
};

inline void download(const std::string& url, const fs::path& to) {
    const auto close = [](std::FILE* stream) { std::fclose(stream); };
    std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(to.c_str(), "wb"), close);
    if (!file)
        throw std::system_error(errno, std::generic_category(), "cannot write " + to.string());
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), &curl_easy_cleanup);
    if (!curl)
        throw std::runtime_error("cannot download " + url + ": libcurl did not start");
    // In seconds. libcurl ignores a time whose milliseconds do not fit in an int.
    const long asked = std::strtol(setting("HF_HUB_DOWNLOAD_TIMEOUT").c_str(), nullptr, 10);
    const long patience = asked > 0 ? std::min(asked, 1'000'000L) : 60;
    Progress progress;
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, file.get());
    curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, patience);
    curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, patience);
    curl_easy_setopt(curl.get(), CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl.get(), CURLOPT_XFERINFOFUNCTION, &Progress::update);
    curl_easy_setopt(curl.get(), CURLOPT_XFERINFODATA, &progress);

    const CURLcode result = curl_easy_perform(curl.get());
    if (result == CURLE_WRITE_ERROR || (result == CURLE_OK && std::fclose(file.release()) != 0))
        throw std::system_error(errno, std::generic_category(), "cannot write " + to.string());
    if (result == CURLE_HTTP_RETURNED_ERROR) {
        long status = 0;
        curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
        const bool absent = status == 401 || status == 403 || status == 404;
        throw std::runtime_error("cannot download " + url + ": HTTP status " + std::to_string(status) +
                                 (absent ? "; no folder, and no public model with this file, has that name" : ""));
    }
    if (result != CURLE_OK)
        throw std::runtime_error("cannot download " + url + ": " + curl_easy_strerror(result) +
                                 "; try again, or give a folder with config.json and model.safetensors");
}

/// The path of one of a model's files. `model` is a folder, or else a name on Hugging Face. A download takes its name
/// in the cache only when it is whole and can be read.
inline fs::path model_file(const std::string& model, const std::string& file) {
    if (std::error_code absent; fs::is_directory(model, absent))
        return fs::path(model) / file;
    if (!is_model_name(model))
        throw std::runtime_error('"' + model + R"(" is neither a folder nor a model's name, of the form "owner/name")");
    const fs::path folder = cache_folder() / model;
    fs::path path = folder / file;
    if (fs::exists(path))
        return path;

    // One process downloads at a time. So the partial file has one name, and interruptions leave no more than one.
    fs::create_directories(folder);
    const auto close = [](DIR* opened) { closedir(opened); };
    const std::unique_ptr<DIR, decltype(close)> lock(opendir(folder.c_str()), close);
    if (!lock || flock(dirfd(lock.get()), LOCK_EX) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot lock " + folder.string());
    if (fs::exists(path))
        return path;

    const std::string hub = setting("HF_ENDPOINT", "https://huggingface.co");
    const std::string url = hub + (hub.ends_with('/') ? "" : "/") + model + "/resolve/main/" + file;
    const fs::path partial = folder / (file + ".partial");
    std::fprintf(stderr, "Downloading %s of %s into %s\n", file.c_str(), model.c_str(), folder.c_str());
    try {
        download(url, partial);
        if (path.extension() == ".safetensors")
            static_cast<void>(weft::SafetensorsFile(partial));
        else if (!nlohmann::json::accept(std::ifstream(partial)))
            throw std::runtime_error("cannot download " + url + ": the reply is not JSON");
        fs::rename(partial, path);
    } catch (...) {
        std::error_code ignored;
        fs::remove(partial, ignored);
        throw;
    }
    return path;
}

} // namespace models
