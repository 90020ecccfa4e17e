#pragma once

// Downloads one file of a Hugging Face repository. It retries, and resumes what an earlier attempt or run has left.

#include "http.hpp"
#include "sha256.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include <unistd.h>

namespace models {

namespace fs = std::filesystem;

/// Throws if a file is not of the expected kind. It stands in for a checksum, where the server gives none.
using FileCheck = std::function<void(const fs::path&)>;

/// On a terminal, one line that counts up. Elsewhere, a line for each quarter.
class Progress {
public:
    void show(std::int64_t done, std::int64_t total) {
        if (total < 1'000'000)
            return;
        const std::int64_t step = (is_terminal_ ? 100 : 4) * done / total;
        if (step != shown_)
            std::fprintf(stderr, "  %.1f of %.1f MB%c", static_cast<double>(done) / 1e6,
                         static_cast<double>(total) / 1e6, is_terminal_ && done < total ? '\r' : '\n');
        shown_ = step;
    }

private:
    bool is_terminal_ = isatty(STDERR_FILENO) != 0;
    std::int64_t shown_ = 0;
};

/// What the server says about the present version of a file. Anything may be missing.
struct Version {
    explicit Version(const Reply& reply) : etag(strong_etag(reply)) {
        if (const std::string length = reply.header("content-length"); !length.empty())
            size = std::strtoll(length.c_str(), nullptr, 10);
        if (!is_hex(reply.header("x-repo-commit"), 40))
            return;
        commit = reply.header("x-repo-commit");
        // The hub gives the SHA-256 as it redirects to a store with ETags of its own. A mirror gives it as the ETag.
        std::string digest = reply.header(reply.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
        std::erase(digest, '"');
        sha256 = is_hex(digest, 64) ? digest : "";
    }

    /// A weak ETag does not promise equal bytes.
    static std::string strong_etag(const Reply& reply) {
        return reply.header("etag").starts_with("W/") ? "" : reply.header("etag");
    }

    static bool is_hex(std::string_view text, std::size_t digits) {
        return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    }

    std::string etag;
    std::int64_t size = -1;
    std::string commit;
    std::string sha256;
};

/// The bytes gather in `path.partial`, and `path.etag` names their version. Only one process may use those at a time.
class Download {
public:
    /// `timeout` is the seconds without progress after which an attempt fails.
    Download(std::string repository, std::string file, const fs::path& path, long timeout)
        : repository_(std::move(repository)), file_(std::move(file)), path_(path), partial_(path.string() + ".partial"),
          label_(path.string() + ".etag"), timeout_(timeout) {}

    /// Gives up after five attempts in a row that get no further. The pauses between them double.
    void run(const FileCheck& check) {
        const bool is_verified = fetch_with_retries();
        try {
            if (!is_verified)
                check(partial_);
        } catch (const std::exception& error) {
            discard();
            throw std::runtime_error("cannot download " + url("main") + ": " + error.what());
        }
        fs::rename(partial_, path_);
        discard();
    }

private:
    [[nodiscard]] std::string url(const std::string& revision) const {
        return repository_ + "/resolve/" + revision + "/" + file_;
    }

    [[nodiscard]] std::int64_t stored() const {
        return fs::exists(partial_) ? static_cast<std::int64_t>(fs::file_size(partial_)) : 0;
    }

    void discard() const {
        fs::remove(partial_);
        fs::remove(label_);
    }

    [[noreturn]] void start_again(const char* reason) const {
        discard();
        throw TransientError(reason);
    }

    /// Returns whether a checksum has confirmed the file.
    bool fetch_with_retries() {
        std::int64_t furthest = 0;
        for (int failures = 0;;) {
            try {
                const Version version(Request(url("main"), timeout_).head());
                fetch(version);
                if (!version.sha256.empty() && Sha256::of(partial_) != version.sha256)
                    start_again("the file does not match its checksum");
                return !version.sha256.empty();
            } catch (const TransientError& error) {
                failures = stored() > furthest ? 1 : failures + 1;
                furthest = std::max(furthest, stored());
                if (failures == 5)
                    throw std::runtime_error("cannot download " + url("main") + ": " + error.what() +
                                             "; try again, or give a folder with the model's files");
                const int pause =
                    static_cast<int>(std::clamp<std::int64_t>(error.retry_after, 1 << (failures - 1), 60));
                std::fprintf(stderr, "  %s; trying again in %d s\n", error.what(), pause);
                std::this_thread::sleep_for(std::chrono::seconds(pause));
            }
        }
    }

    /// Completes the partial file, or replaces it if it may be of another version.
    void fetch(const Version& version) {
        std::string label;
        std::getline(std::ifstream(label_), label);
        if (label.empty() || label != version.etag || version.size < 0 || stored() > version.size)
            discard();
        std::int64_t done = stored();
        if (done > 0 && done == version.size)
            return;

        std::ofstream out;
        const auto receive = [&](const Reply& reply, std::string_view bytes) {
            if (!out.is_open()) {
                done = first_position(reply, version, done);
                std::ofstream(label_) << version.etag;
                out.open(partial_, std::ios::binary | (done > 0 ? std::ios::app : std::ios::trunc));
            }
            done += std::ssize(bytes);
            if (version.size >= 0 && done > version.size)
                start_again("the file is longer than the server announced");
            if (!(out << bytes).flush())
                throw std::system_error(errno, std::generic_category(), "cannot write " + partial_.string());
            progress_.show(done, version.size);
        };
        // The branch may move between two requests, but a commit's files never change.
        Request(url(version.commit.empty() ? "main" : version.commit), timeout_).get(done, receive);
        if (done == 0 || done < version.size)
            throw TransientError("the reply ended early");
    }

    /// Where in the file a reply starts. A server that ignores the range sends all of it.
    [[nodiscard]] std::int64_t first_position(const Reply& reply, const Version& version, std::int64_t asked) const {
        const std::string etag = Version::strong_etag(reply);
        if (!etag.empty() && !version.etag.empty() && etag != version.etag)
            start_again("the file has changed on the server");
        if (reply.status == 200)
            return 0;
        if (reply.status != 206 || !reply.header("content-range").starts_with("bytes " + std::to_string(asked) + "-"))
            start_again("the server did not send the range that was asked for");
        if (etag.empty() && version.commit.empty())
            start_again("the server did not say which version it sent");
        return asked;
    }

    std::string repository_;
    std::string file_;
    fs::path path_;
    fs::path partial_;
    fs::path label_;
    long timeout_;
    Progress progress_;
};

} // namespace models
