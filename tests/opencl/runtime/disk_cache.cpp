#include "io/files.hpp"
#include "support/backends.hpp"
#include "support/child.hpp"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <unistd.h>

namespace fs = std::filesystem;
using wf::detail::driver::DiskCache;

namespace {

constexpr uid_t nobody = 65534;

struct CacheFolder : test::Folder {
    std::string root = test::Folder::path();
    fs::path path = fs::path(root) / "not" / "yet made";

    [[nodiscard]] std::vector<fs::path> files() const {
        return {fs::directory_iterator(path), fs::directory_iterator()};
    }
};

DiskCache::Binary binary(unsigned char filling = 1) {
    return DiskCache::Binary(1000, filling); // NOLINT(modernize-return-braced-init-list): a size and a value
}

} // namespace

TEST_CASE("an entry comes back under its own key only, from a private folder") {
    const CacheFolder folder;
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
    const CacheFolder folder;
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
    const CacheFolder folder;
    std::ofstream(fs::path(folder.root) / "not") << "a file";
    for (const DiskCache& cache : {DiskCache(folder.path), DiskCache("")}) {
        cache.save("key", binary());
        CHECK(cache.load("key").empty());
    }
}

TEST_CASE("a folder that others can write gets a private subfolder, and nothing else in it is trusted") {
    const CacheFolder folder;
    const DiskCache cache(folder.path);
    const fs::path own = folder.path / ("weft-user-" + std::to_string(geteuid()));
    cache.save("key", binary());
    for (const auto sharing : {fs::perms::group_write, fs::perms::others_write | fs::perms::sticky_bit}) {
        fs::permissions(folder.path, fs::perms::owner_all | sharing);
        CHECK(cache.load("key").empty());
        cache.save("another", binary(2));
        CHECK(cache.load("another") == binary(2));
        CHECK(fs::status(own).permissions() == fs::perms::owner_all);
        CHECK(folder.files().size() == 2);

        fs::permissions(own, sharing, fs::perm_options::add);
        CHECK(cache.load("another").empty());
        fs::remove_all(own);
        fs::create_directory_symlink(folder.root, own);
        cache.save("another", binary(2));
        CHECK(cache.load("another").empty());
        fs::remove(own);
    }
    fs::permissions(folder.path, fs::perms::owner_all | fs::perms::others_read | fs::perms::others_exec);
    CHECK(cache.load("key") == binary());
}

TEST_CASE("a link is followed neither to the folder nor to an entry") {
    const CacheFolder folder;
    const DiskCache cache(folder.path);
    cache.save("key", binary());
    fs::create_directory_symlink(folder.path, folder.root + "/link");
    for (const char* name : {"/link", "/link/", "/link/."}) {
        CHECK(DiskCache(folder.root + name).load("key").empty());
        DiskCache(folder.root + name).save("another", binary());
        CHECK(folder.files().size() == 1);
    }

    const auto entry = folder.files().at(0);
    const fs::path moved = folder.root + "/moved";
    fs::rename(entry, moved);
    fs::create_symlink(moved, entry);
    CHECK(cache.load("key").empty());
    const auto size = fs::file_size(moved);
    cache.save("key", {7});
    CHECK(cache.load("key") == DiskCache::Binary{7});
    CHECK(fs::file_size(moved) == size);
}

TEST_CASE("another user's entry or folder is ignored") {
    const CacheFolder folder;
    const DiskCache cache(folder.path);
    cache.save("key", binary());
    for (const fs::path& path : {folder.files().at(0), folder.path}) {
        if (chown(path.c_str(), nobody, getegid()) != 0 || geteuid() == nobody) {
            WARN("skipped: only root can give a file away");
            return;
        }
        CHECK(cache.load("key").empty());
        REQUIRE(chown(path.c_str(), geteuid(), getegid()) == 0);
        CHECK(cache.load("key") == binary());
    }
}

TEST_CASE("a program that runs as another user than its caller has no cache") {
    CHECK(test::holds_in_child([] {
        setenv("WEFT_CACHE_DIR", "chosen", 1);
        const bool is_chosen = DiskCache::default_folder() == "chosen";
        return is_chosen && (getuid() != 0 || (seteuid(nobody) == 0 && DiskCache::default_folder().empty()));
    }));
}

TEST_CASE("a read-only folder is still read") {
    const CacheFolder folder;
    const bool is_root = geteuid() == 0; // whom permissions do not stop
    REQUIRE((!is_root || chown(folder.root.c_str(), nobody, getegid()) == 0));
    CHECK(test::holds_in_child([&] {
        if (is_root && setuid(nobody) != 0)
            return false;
        const DiskCache cache(folder.path);
        cache.save("old", binary());
        fs::permissions(folder.path, fs::perms::owner_read | fs::perms::owner_exec);
        cache.save("new", binary());
        return cache.load("old") == binary() && cache.load("new").empty();
    }));
    fs::permissions(folder.path, fs::perms::owner_all);
}

TEST_CASE("kernels in memory are dropped by last use, and outlive that while they are held") {
    wf::detail::driver::KernelCache cache(2);
    std::string built;
    const auto get = [&](char name) {
        return cache.get({name}, [&] {
            built += name;
            return wf::detail::driver::BuiltKernel{{}, built.size()};
        });
    };
    const auto held = get('a');
    for (const char name : std::string("bacab"))
        get(name);
    CHECK(built == "abcb");
    cache.release();
    get('a');
    CHECK(built == "abcba");
    CHECK(held->group_limit == 1);
}

TEST_CASE("the least recently used entries make room, and other files stay") {
    const CacheFolder folder;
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
    const CacheFolder folder;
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
