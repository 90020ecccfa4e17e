#include "support/backends.hpp"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace fs = std::filesystem;
using wf::detail::driver::DiskCache;

namespace {

struct Folder {
    std::string root = (fs::temp_directory_path() / "weft-cache-XXXXXX").string();
    fs::path path = fs::path(mkdtemp(root.data())) / "not" / "yet made";

    Folder() = default;
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { fs::remove_all(root); }

    [[nodiscard]] std::vector<fs::path> files() const {
        return {fs::directory_iterator(path), fs::directory_iterator()};
    }
};

DiskCache::Binary binary(unsigned char filling = 1) {
    return DiskCache::Binary(1000, filling); // NOLINT(modernize-return-braced-init-list): a size and a value
}

} // namespace

TEST_CASE("an entry comes back under its own key only, from a private folder") {
    const Folder folder;
    const DiskCache cache(folder.path);
    cache.save("driver 1", binary());
    CHECK(cache.load("driver 1") == binary());
    CHECK(cache.load("driver 2").empty());
    CHECK(fs::status(folder.path).permissions() == fs::perms::owner_all);

    const auto first = folder.files().at(0);
    cache.save("driver 2", binary(2));
    for (const auto& file : folder.files())
        if (file != first)
            fs::copy_file(first, file, fs::copy_options::overwrite_existing);
    CHECK(cache.load("driver 2").empty());
}

TEST_CASE("a truncated, altered or shared entry is ignored, and replaced") {
    const Folder folder;
    const DiskCache cache(folder.path);
    cache.save("key", binary());
    const auto file = folder.files().at(0);
    const auto ignored_then_replaced = [&] {
        const bool ignored = cache.load("key").empty();
        cache.save("key", binary());
        return ignored && cache.load("key") == binary();
    };
    for (const std::uintmax_t size : {0U, 5U, 19U, 1018U, 2000U}) {
        fs::resize_file(file, size);
        CHECK(ignored_then_replaced());
    }
    for (const int position : {0, 8, 17, 500}) {
        std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(position).put('\x7f');
        CHECK(ignored_then_replaced());
    }
    fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
    CHECK(ignored_then_replaced());
}

TEST_CASE("a folder that cannot be made, or no folder, caches nothing") {
    const Folder folder;
    std::ofstream(fs::path(folder.root) / "not") << "a file";
    for (const DiskCache& cache : {DiskCache(folder.path), DiskCache("")}) {
        cache.save("key", binary());
        CHECK(cache.load("key").empty());
    }
}

TEST_CASE("the least recently used entries make room, and other files stay") {
    const Folder folder;
    const DiskCache cache(folder.path, 2500);
    cache.save("used", binary());
    cache.save("unused", binary());
    std::ofstream(folder.path / "notes") << std::string(5000, 'x');
    for (const auto& file : folder.files())
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    CHECK(cache.load("used") == binary());
    cache.save("new", binary());
    CHECK(cache.load("used") == binary());
    CHECK(cache.load("new") == binary());
    CHECK(cache.load("unused").empty());
    CHECK(fs::exists(folder.path / "notes"));
}

TEST_CASE("writers at once never show a reader part of an entry") {
    const Folder folder;
    std::vector<int> whole(8);
    std::vector<std::thread> writers;
    writers.reserve(whole.size());
    for (std::size_t i = 0; i < whole.size(); ++i)
        writers.emplace_back([&, i] {
            const DiskCache cache(folder.path);
            for (int turn = 0; turn < 20; ++turn) {
                cache.save("key", binary(static_cast<unsigned char>(i)));
                const auto seen = cache.load("key");
                whole[i] += !seen.empty() && seen == binary(seen[0]) ? 1 : 0;
            }
        });
    for (auto& writer : writers)
        writer.join();
    CHECK(whole == std::vector<int>(8, 20));
    CHECK(folder.files().size() == 1);
}
