#include "faults/injector.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): the system's names
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);
void __libc_free(void* block);
}

const char* faults::added_source = nullptr;

namespace {

struct Ledger {
    faults::Rule rule;
    faults::Holdings holdings;
    std::unordered_map<void*, std::int64_t> blocks;
    std::int64_t bytes = 0;
};

std::mutex mutex;
Ledger* ledger = nullptr;
std::atomic<bool> is_watching{false};
std::atomic<bool> has_blocks{false};
std::atomic<bool> has_copies{false};
std::atomic<int> next_error{0};
std::atomic<int> killed_error{0};
std::atomic<cl_event> killed_event{nullptr};
void (*callback)(const char*, const void*, std::size_t, void*) = nullptr;
void* callback_data = nullptr;
thread_local bool is_in_system = false;
thread_local bool is_in_ledger = false;

/// Sets a flag until the end of the scope.
class Raise {
public:
    explicit Raise(bool& flag) : flag_(&flag), was_(std::exchange(flag, true)) {}
    Raise(const Raise&) = delete;
    Raise& operator=(const Raise&) = delete;
    ~Raise() { *flag_ = was_; }

private:
    bool* flag_;
    bool was_;
};

template <class Action>
auto with_ledger(const Action& action) {
    const Raise inside(is_in_ledger);
    const std::lock_guard<std::mutex> lock(mutex);
    if (ledger == nullptr) {
        ledger = new Ledger;
        const auto unlock = [] { mutex.unlock(); };
        pthread_atfork([] { mutex.lock(); }, unlock, unlock);
    }
    return action(*ledger);
}

bool is_watched() {
    return is_watching && !is_in_system && !is_in_ledger;
}

int error_of(std::string_view call) {
    return is_watched() ? with_ledger([&](const Ledger& state) { return state.rule ? state.rule(call) : 0; }) : 0;
}

void forget(void* block) {
    if (block == nullptr || !has_blocks || is_in_ledger)
        return;
    with_ledger([&](Ledger& state) {
        if (const auto entry = state.blocks.extract(block))
            state.bytes -= entry.mapped();
    });
}

template <class Allocate>
void* allocate(const Allocate& from_system) {
    if (error_of("malloc") != 0) {
        errno = ENOMEM;
        return nullptr;
    }
    void* const block = from_system();
    if (block != nullptr && is_watched()) {
        has_blocks = true;
        with_ledger([&](Ledger& state) {
            state.bytes += state.blocks[block] = static_cast<std::int64_t>(malloc_usable_size(block));
        });
    }
    return block;
}

/// An OpenCL function, and what its success does to the references to one kind of object.
struct Role {
    const char* name;
    const char* object;
    int change = 0;
};

template <class Signature, const Role& Own>
struct Forwarder;

template <class Result, class... Parameters, const Role& Own>
struct Forwarder<Result(Parameters...), Own> {
    static Result call(Parameters... parameters) {
        constexpr std::string_view name = Own.name;
        std::tuple<Parameters...> arguments(parameters...);
        const auto last = std::get<sizeof...(Parameters) - 1>(arguments);
        const bool can_fail = !name.starts_with("clRe");
        if (const int error = can_fail ? error_of(name) : 0; error != 0) {
            if constexpr (std::is_pointer_v<Result>) {
                *last = error;
                return nullptr;
            } else {
                return error;
            }
        }

        const bool is_nested = is_in_system;
        const Raise inside(is_in_system);
        std::string source;
        const char* text = nullptr;
        if constexpr (name == "clCreateProgramWithSource") {
            source = std::string(*std::get<2>(arguments)) + (faults::added_source ? faults::added_source : "");
            text = source.c_str();
            std::get<2>(arguments) = &text;
            std::get<3>(arguments) = nullptr;
        }
        static void* const real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), Own.name);
        const Result result = std::apply(reinterpret_cast<Result (*)(Parameters...)>(real), arguments);
        if (is_nested || (result == Result{}) == std::is_pointer_v<Result>)
            return result;

        if constexpr (name == "clCreateContext") {
            callback = std::get<3>(arguments);
            callback_data = std::get<4>(arguments);
        } else if constexpr (name == "clEnqueueNDRangeKernel") {
            if (const int error = next_error.exchange(0); error != 0 && last != nullptr) {
                killed_error = error;
                killed_event = *last;
            }
        } else if constexpr (name == "clGetEventInfo") {
            if (cl_event event = std::get<0>(arguments); killed_event.compare_exchange_strong(event, nullptr))
                *static_cast<cl_int*>(std::get<3>(arguments)) = killed_error;
        }
        if (name.starts_with("clEnqueue") && name.ends_with("Buffer"))
            has_copies = true;
        if (name == "clFinish" || name == "clWaitForEvents")
            has_copies = false;
        if (Own.change != 0 && (!name.starts_with("clEnqueue") || last != decltype(last){}))
            with_ledger([](Ledger& state) { state.holdings[Own.object] += Own.change; });
        return result;
    }
};

} // namespace

faults::Watch::Watch(Rule rule) {
    with_ledger([&](Ledger& state) { state.rule = std::move(rule); });
    is_watching = true;
}

faults::Watch::~Watch() {
    is_watching = false;
}

faults::Holdings faults::holdings() {
    return with_ledger([](Ledger& state) {
        state.holdings["blocks"] = static_cast<std::int64_t>(state.blocks.size());
        state.holdings["bytes"] = state.bytes;
        return state.holdings;
    });
}

void faults::kill_next_kernel(int error) {
    next_error = error;
}

bool faults::call_back(const char* message) {
    if (callback != nullptr)
        callback(message, nullptr, 0, callback_data);
    return callback != nullptr;
}

bool faults::is_copying() {
    return has_copies;
}

extern "C" {

void* malloc(std::size_t bytes) noexcept {
    return allocate([&] { return __libc_malloc(bytes); });
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
    return allocate([&] { return __libc_calloc(count, bytes); });
}

void* realloc(void* block, std::size_t bytes) noexcept {
    return allocate([&] {
        forget(block);
        return __libc_realloc(block, bytes);
    });
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
    return allocate([&] { return __libc_memalign(alignment, bytes); });
}

int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
    *block = aligned_alloc(alignment, bytes);
    return *block == nullptr ? ENOMEM : 0;
}

void free(void* block) noexcept {
    forget(block);
    __libc_free(block);
}

ssize_t write(int file, const void* bytes, std::size_t count) {
    const int error = error_of("write");
    const ssize_t written = syscall(SYS_write, file, bytes, error != 0 ? count / 2 : count);
    if (error > 0)
        raise(error);
    return written;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*entry)(void*), void* data) noexcept {
    if (const int error = error_of("pthread_create"))
        return error;
    struct Start {
        void* (*entry)(void*);
        void* data;
        bool belongs_to_system;
    };
    const bool belongs_to_system = is_in_system;
    const Raise inside(is_in_system);
    const auto begin = [](void* address) {
        const Start start = *std::unique_ptr<Start>(static_cast<Start*>(address));
        is_in_system = start.belongs_to_system;
        return start.entry(start.data);
    };
    static void* const real = dlsym(RTLD_NEXT, "pthread_create");
    Start* const start = new (std::nothrow) Start{entry, data, belongs_to_system};
    return start == nullptr ? EAGAIN
                            : reinterpret_cast<decltype(&pthread_create)>(real)(thread, attributes, begin, start);
}

// An indirect function takes its signature from the header, and its body from the template.
#define WEFT_INTERPOSE(function, ...)                                                                                  \
    static constexpr Role role_##function{#function, __VA_ARGS__};                                                     \
    decltype(&function) resolve_##function() {                                                                         \
        return &Forwarder<decltype(function), role_##function>::call;                                                  \
    }                                                                                                                  \
    decltype(function) function __attribute__((ifunc("resolve_" #function)));

WEFT_INTERPOSE(clBuildProgram, "")
WEFT_INTERPOSE(clCreateBuffer, "buffers", 1)
WEFT_INTERPOSE(clCreateCommandQueue, "queues", 1)
WEFT_INTERPOSE(clCreateContext, "contexts", 1)
WEFT_INTERPOSE(clCreateKernel, "kernels", 1)
WEFT_INTERPOSE(clCreateProgramWithBinary, "programs", 1)
WEFT_INTERPOSE(clCreateProgramWithSource, "programs", 1)
WEFT_INTERPOSE(clEnqueueCopyBuffer, "events", 1)
WEFT_INTERPOSE(clEnqueueNDRangeKernel, "events", 1)
WEFT_INTERPOSE(clEnqueueReadBuffer, "events", 1)
WEFT_INTERPOSE(clEnqueueWriteBuffer, "events", 1)
WEFT_INTERPOSE(clFinish, "")
WEFT_INTERPOSE(clFlush, "")
WEFT_INTERPOSE(clGetContextInfo, "")
WEFT_INTERPOSE(clGetDeviceIDs, "")
WEFT_INTERPOSE(clGetDeviceInfo, "")
WEFT_INTERPOSE(clGetEventInfo, "")
WEFT_INTERPOSE(clGetKernelInfo, "")
WEFT_INTERPOSE(clGetKernelWorkGroupInfo, "")
WEFT_INTERPOSE(clGetPlatformIDs, "")
WEFT_INTERPOSE(clGetPlatformInfo, "")
WEFT_INTERPOSE(clGetProgramBuildInfo, "")
WEFT_INTERPOSE(clGetProgramInfo, "")
WEFT_INTERPOSE(clReleaseCommandQueue, "queues", -1)
WEFT_INTERPOSE(clReleaseContext, "contexts", -1)
WEFT_INTERPOSE(clReleaseEvent, "events", -1)
WEFT_INTERPOSE(clReleaseKernel, "kernels", -1)
WEFT_INTERPOSE(clReleaseMemObject, "buffers", -1)
WEFT_INTERPOSE(clReleaseProgram, "programs", -1)
WEFT_INTERPOSE(clRetainCommandQueue, "queues", 1)
WEFT_INTERPOSE(clRetainContext, "contexts", 1)
WEFT_INTERPOSE(clRetainEvent, "events", 1)
WEFT_INTERPOSE(clRetainKernel, "kernels", 1)
WEFT_INTERPOSE(clRetainMemObject, "buffers", 1)
WEFT_INTERPOSE(clRetainProgram, "programs", 1)
WEFT_INTERPOSE(clSetEventCallback, "")
WEFT_INTERPOSE(clSetKernelArg, "")
WEFT_INTERPOSE(clWaitForEvents, "")

} // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
