// Runs itself again with OMP_PROC_BIND, under which the OpenMP runtime may pin the main thread before `main`: first on
// all its cores, and then confined to one, as by taskset.

#include <weft/core/platform/cores.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-tidy has no <omp.h>. The result is 0 if threads are not bound.
extern "C" int omp_get_proc_bind();

namespace {

bool finds_cores(const char* program, const cpu_set_t& allowed) {
    const pid_t child = fork();
    if (child == 0) {
        sched_setaffinity(0, sizeof(allowed), &allowed);
        setenv("OMP_PROC_BIND", "true", 1);
        execl(program, program, std::to_string(CPU_COUNT(&allowed)).c_str(), nullptr);
        _exit(1);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

} // namespace

int main(int count, char** arguments) {
    cpu_set_t cores{};
    if (count == 2) {
        if (omp_get_proc_bind() == 0 || !weft::detail::find_process_cores(cores))
            return 1;
        std::printf("found %d cores, and expected %s\n", CPU_COUNT(&cores), arguments[1]);
        return std::to_string(CPU_COUNT(&cores)) == arguments[1] ? 0 : 1;
    }
    sched_getaffinity(0, sizeof(cores), &cores);
    cpu_set_t one{};
    CPU_SET(static_cast<unsigned>(sched_getcpu()), &one);
    return finds_cores(arguments[0], cores) && finds_cores(arguments[0], one) ? 0 : 1;
}
