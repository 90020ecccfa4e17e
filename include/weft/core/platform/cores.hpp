#pragma once

// The cores that the process may run on. Linux records only each thread's own, which a program narrows when it pins the
// thread. So the process's cores are those that it started with, as `taskset` or a cpuset left them.

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#if defined(WEFT_POSIX)
#include <pthread.h>
#include <unistd.h>
#endif

#if defined(__linux__)
#include <weft/core/platform/cpu_quota.hpp>

#include <array>
#include <cstddef>

#include <sched.h>
#endif

namespace weft::detail {

#if defined(__linux__)
[[gnu::visibility("default")]] inline constinit cpu_set_t cores_at_start{};
[[gnu::visibility("default")]] inline const bool has_cores_at_start =
    sched_getaffinity(getpid(), sizeof(cores_at_start), &cores_at_start) == 0;
#endif

inline namespace WEFT_ABI {

#if defined(__linux__)

// These are null unless the program has an OpenMP runtime. Only LLVM's and Intel's have the last.
[[gnu::weakref("omp_get_num_places")]] static int openmp_place_count();
[[gnu::weakref("omp_get_place_num_procs")]] static int openmp_place_size(int place);
[[gnu::weakref("omp_get_place_proc_ids")]] static void openmp_place_cores(int place, int* cores);
[[gnu::weakref("kmp_get_stacksize")]] static int llvm_openmp_stack_size();

/// Under OMP_PROC_BIND, GNU's runtime pins the main thread as it loads, but its places keep the cores that it found.
/// LLVM's pins a thread only when the thread calls it, so it is not asked.
inline void add_openmp_places(cpu_set_t& cores) {
    if (&openmp_place_count == nullptr || &llvm_openmp_stack_size != nullptr)
        return;
    std::array<int, CPU_SETSIZE> members;
    for (int place = 0; place < openmp_place_count(); ++place) {
        const int size = openmp_place_size(place);
        if (size > CPU_SETSIZE)
            continue;
        openmp_place_cores(place, members.data());
        for (std::size_t member = 0; member < static_cast<std::size_t>(size); ++member)
            CPU_SET(static_cast<std::size_t>(members[member]), &cores);
    }
}

/// False if the system does not tell.
[[gnu::cold, gnu::noinline]] inline bool find_process_cores(cpu_set_t& cores) {
    if (sched_getaffinity(getpid(), sizeof(cores), &cores) != 0)
        return false;
    if (has_cores_at_start && CPU_COUNT(&cores) < CPU_COUNT(&cores_at_start))
        cores = cores_at_start;
    add_openmp_places(cores);
    return true;
}

/// How many threads the process can keep busy.
[[gnu::cold]] inline long usable_cores() {
    cpu_set_t cores;
    const long count = find_process_cores(cores) ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    const long long quota = CpuQuota::cores();
    return quota < count ? static_cast<long>(quota) : count;
}

/// Lets a new thread run on all the process's cores, where it has inherited only those of its creator.
inline void unpin(pthread_t thread) {
    cpu_set_t cores;
    if (!find_process_cores(cores))
        return;
#if defined(__ANDROID__)
    sched_setaffinity(pthread_gettid_np(thread), sizeof(cores), &cores);
#else
    pthread_setaffinity_np(thread, sizeof(cores), &cores);
#endif
}

#elif defined(WEFT_WINDOWS)

/// A mask covers one group of at most 64 cores. A process that has not been confined may use all groups.
inline long usable_cores() {
    constexpr unsigned short all_groups = 0xffff;
    std::uint64_t own = 0;
    std::uint64_t all = 0;
    if (windows::process_affinity(windows::current_process(), &own, &all) != 0 && own != all)
        return __builtin_popcountll(own);
    return static_cast<long>(windows::processor_count(all_groups));
}

#else

inline long usable_cores() {
    return sysconf(_SC_NPROCESSORS_ONLN);
}
inline void unpin(pthread_t /*thread*/) {}

#endif

} // namespace WEFT_ABI
} // namespace weft::detail
