#pragma once

// The CPU time that Linux's control groups allow this process, as `docker run --cpus` and Kubernetes set it.

#include <weft/core/config.hpp>

#include <array>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <unistd.h>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {

class CpuQuota {
public:
    static constexpr long long unlimited = LLONG_MAX;

    /// The tightest quota of the process's groups and their ancestors, in cores, rounded up. `memberships` is the file
    /// that lists the groups, and `mounts` the folder where their hierarchies are mounted.
    [[gnu::cold]] static long long cores(const char* memberships = "/proc/self/cgroup",
                                         const char* mounts = "/sys/fs/cgroup") {
        std::FILE* const file = std::fopen(memberships, "re");
        if (file == nullptr)
            return unlimited;
        CpuQuota quota(mounts);
        // Each line is "number:controllers:group". Version 2 has one hierarchy, and names no controllers.
        for (Text line; std::fgets(line.data(), text_size, file) != nullptr;) {
            char* const controllers = std::strchr(line.data(), ':');
            char* const group = controllers == nullptr ? nullptr : std::strchr(controllers + 1, ':');
            if (group == nullptr)
                continue;
            group[0] = group[std::strcspn(group, "\n")] = '\0';
            if (controllers[1] == '\0' || lists_cpu(controllers + 1))
                quota.visit(controllers + 1, group + 1);
        }
        std::fclose(file);
        return quota.cores_;
    }

private:
    static constexpr int text_size = 4096;
    using Text = std::array<char, text_size>;

    explicit CpuQuota(const char* mounts) : mounts_(mounts) {}

    static bool lists_cpu(const char* controllers) {
        for (const char* at = controllers; (at = std::strstr(at, "cpu")) != nullptr; ++at) {
            if ((at == controllers || at[-1] == ',') && (at[3] == '\0' || at[3] == ','))
                return true;
        }
        return false;
    }

    [[gnu::noinline]] bool exists(const char* hierarchy, const char* group, const char* name) {
        return std::snprintf(path_.data(), text_size, "%s/%s/%s/%s", mounts_, hierarchy, group, name) < text_size &&
               access(path_.data(), F_OK) == 0;
    }

    /// The first (0) or second (1) number in a group's file. It is not positive where there is no limit.
    [[gnu::noinline]] long long read(const char* hierarchy, const char* group, const char* name, int position) {
        std::FILE* const file = exists(hierarchy, group, name) ? std::fopen(path_.data(), "re") : nullptr;
        if (file == nullptr)
            return 0;
        Text line;
        char* rest = std::fgets(line.data(), text_size, file);
        std::fclose(file);
        long long number = 0;
        for (; rest != nullptr && position >= 0; --position)
            number = std::strtoll(rest, &rest, 10);
        return number;
    }

    void visit(const char* hierarchy, char* group) {
        const bool is_unified = *hierarchy == '\0';
        if (!exists(hierarchy, "", ""))
            hierarchy = "cpu";
        // A container may have its own group mounted as the root, although the name still starts at the host's root.
        while (*group != '\0' && !exists(hierarchy, group, ""))
            group += 1 + std::strcspn(group + 1, "/");
        for (char* end = group + std::strlen(group); end != nullptr; end = std::strrchr(group, '/')) {
            *end = '\0';
            const long long time = read(hierarchy, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
            const long long period =
                read(hierarchy, group, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified ? 1 : 0);
            if (time > 0 && period > 0 && (time - 1) / period < cores_)
                cores_ = (time - 1) / period + 1;
        }
    }

    const char* mounts_;
    long long cores_ = unlimited;
    Text path_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
