// What the workers take from the program around them: its floating-point mode, its cores, and none of its signals.

#include "support/child.hpp"
#include "support/tensors.hpp"

#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <thread>

namespace {

/// Whether `condition` holds on the caller and on two workers. Each task waits for the others, so each has a thread.
bool holds_on_every_thread(const std::function<bool()>& condition) {
    constexpr int threads = 3;
    std::atomic<int> arrived = 0;
    std::atomic<int> agreed = 0;
    wf::detail::parallel_for(threads, threads, [&](wf::detail::Index /*task*/, int /*slot*/) {
        for (++arrived; arrived < threads;)
            std::this_thread::yield();
        agreed += condition() ? 1 : 0;
    });
    return agreed == threads;
}

float sum_at_run_time(float a, float b) {
    const volatile float first = a;
    const volatile float second = b;
    const volatile float sum = first + second;
    return sum;
}

bool rounds_up() {
    return sum_at_run_time(1, 1e-20F) > 1;
}
bool flushes_denormals() {
    constexpr float least = std::numeric_limits<float>::min();
    return sum_at_run_time(1.5F * least, -least) == 0;
}

/// False on a processor for which the test cannot set it.
bool set_flush_to_zero() {
#if defined(__SSE__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000U);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24U));
#elif defined(__arm__)
    __asm__ volatile("vmsr fpscr, %0" : : "r"(1U << 24U));
#endif
    return flushes_denormals();
}

} // namespace

TEST_CASE("workers take the floating-point mode of each caller") {
    CHECK(test::holds_in_child([] {
        const auto is_default = [] { return !rounds_up() && !flushes_denormals(); };
        bool holds = true;
        std::thread([&] { holds = !set_flush_to_zero() || holds_on_every_thread(flushes_denormals); }).join();
        holds = holds && holds_on_every_thread(is_default);
        std::fesetround(FE_UPWARD);
        holds = holds && holds_on_every_thread(rounds_up);
        std::fesetround(FE_TONEAREST);
        return holds && holds_on_every_thread(is_default);
    }));
}

TEST_CASE("workers leave signals to the program, but take their own faults") {
    CHECK(test::holds_in_child([] {
        const pthread_t caller = pthread_self();
        const bool masks_are_right = holds_on_every_thread([&] {
            sigset_t blocked;
            pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
            const int is_worker = pthread_equal(pthread_self(), caller) == 0 ? 1 : 0;
            return sigismember(&blocked, SIGUSR1) == is_worker && sigismember(&blocked, SIGSEGV) == 0 &&
                   sigismember(&blocked, SIGBUS) == 0 && sigismember(&blocked, SIGFPE) == 0;
        });
        sigset_t awaited;
        sigemptyset(&awaited);
        sigaddset(&awaited, SIGTERM);
        pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
        kill(getpid(), SIGTERM);
        int taken = 0;
        return masks_are_right && sigwait(&awaited, &taken) == 0 && taken == SIGTERM;
    }));
}

#if defined(__linux__)

namespace {

int cores_of_this_thread() {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof(cores), &cores);
    return CPU_COUNT(&cores);
}

/// The quota that is found for these memberships, among these files.
long long quota_among(const std::string& memberships, const std::map<std::string, std::string>& files) {
    std::string root = std::filesystem::temp_directory_path() / "weft-groups-XXXXXX";
    REQUIRE(mkdtemp(root.data()) != nullptr);
    std::ofstream(root + "/memberships") << memberships;
    for (const auto& [name, text] : files) {
        const std::filesystem::path path = std::filesystem::path(root) / name;
        std::filesystem::create_directories(path.parent_path());
        std::ofstream(path) << text << '\n';
    }
    const long long cores = wf::detail::CpuQuota::cores((root + "/memberships").c_str(), root.c_str());
    std::filesystem::remove_all(root);
    return cores;
}

} // namespace

TEST_CASE("a pinned first caller does not confine the workers") {
    const int cores = cores_of_this_thread();
    const long usable = wf::detail::usable_cores();
    const auto pin_and_check = [&] {
        cpu_set_t one{};
        CPU_SET(static_cast<unsigned>(sched_getcpu()), &one);
        sched_setaffinity(0, sizeof(one), &one);
        const std::thread::id caller = std::this_thread::get_id();
        return wf::detail::usable_cores() == usable && holds_on_every_thread([&] {
                   return cores_of_this_thread() == (std::this_thread::get_id() == caller ? 1 : cores);
               });
    };
    CHECK(test::holds_in_child(pin_and_check));
    CHECK(test::holds_in_child([&] {
        bool holds = false;
        std::thread([&] { holds = pin_and_check(); }).join();
        return holds;
    }));
}

TEST_CASE("the tightest quota of the control groups is found") {
    constexpr long long unlimited = wf::detail::CpuQuota::unlimited;
    CHECK(quota_among("0::/\n", {{"cpu.max", "200000 100000"}}) == 2);
    CHECK(quota_among("0::/\n", {{"cpu.max", "max 100000"}}) == unlimited);
    CHECK(quota_among("0::/a\n", {{"a/cpu.max", "1000 100000"}}) == 1);
    CHECK(quota_among("0::/a/b/c\n", {{"a/cpu.max", "125000 50000"},
                                      {"a/b/cpu.max", "800000 100000"},
                                      {"a/b/c/cpu.max", "max 100000"},
                                      {"a/other/cpu.max", "100000 100000"}}) == 3);

    const std::map<std::string, std::string> version_1 = {{"cpu/cpu.cfs_quota_us", "-1"},
                                                          {"cpu/cpu.cfs_period_us", "100000"},
                                                          {"cpu/job/cpu.cfs_quota_us", "400000"},
                                                          {"cpu/job/cpu.cfs_period_us", "100000"}};
    CHECK(quota_among("3:cpuset:/job\n2:cpuacct:/job\n1:cpu:/\n0::/job\n", version_1) == unlimited);
    CHECK(quota_among("3:cpuset:/\n1:cpuacct,cpu:/job\n0::/\n", version_1) == 4);
    CHECK(quota_among("1:cpu,cpuacct:/docker/0123/job\n", version_1) == 4);
    CHECK(quota_among("1:cpu,cpuacct:/docker/0123\n",
                      {{"cpu,cpuacct/cpu.cfs_quota_us", "150000"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}) == 2);
    CHECK(quota_among("nonsense\n0::/\n", {{"cpu.max", "5"}}) == unlimited);
}

#endif
