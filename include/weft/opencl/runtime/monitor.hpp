#pragma once

// Notices queued work that fails. A driver that kills a kernel, as a watchdog does, may still finish the queue and the
// copies after it without an error. It then tells only through that kernel's event, or the context's callback.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/driver.hpp>
#include <weft/opencl/runtime/pacer.hpp>
#include <weft/opencl/runtime/process.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace weft::detail::driver {
inline namespace WEFT_ABI {

class Monitor {
public:
    Monitor() { launches_.reserve(std::size_t{2} * Pacer::most_launches); }

    /// The callback of a context, whose data is a monitor.
    static void CL_CALLBACK notify(const char* message, const void* /*details*/, std::size_t /*size*/, void* monitor) {
        if (!ignores_callbacks)
            static_cast<Monitor*>(monitor)->exchange_notice(message);
    }

    /// Makes a call that queues work or waits, and returns its status. What the driver says meanwhile is a failure only
    /// if the status does not tell of one.
    template <class Call>
    cl_int listen(const Call& call) {
        ignores_callbacks = false;
        const cl_int status = call();
        ignores_callbacks = true;
        if (status != CL_SUCCESS)
            exchange_notice(nullptr);
        return status;
    }

    /// Takes the event of a kernel that this thread has queued.
    void watch(const weft_clhpp::Event& event) {
        const std::lock_guard<std::mutex> lock(launches_mutex_);
        launches_.push_back({event, std::this_thread::get_id()});
    }

    /// Makes a call that waits. Throws DeviceError if that fails, or if any work has. A failed kernel is reported to
    /// the first thread that waits, and also to the thread that queued it.
    template <class Wait>
    void wait(const char* action, const Wait& call) {
        const cl_int waited = listen(call);
        const cl_int worked = collect_failures();
        const Notice notice = exchange_notice(nullptr);
        check(waited, action);
        if (notice[0] != '\0')
            fail<DeviceError>("OpenCL: earlier work failed, and the driver says: ", notice.data());
        check(worked, "an earlier kernel");
    }

private:
    using Notice = std::array<char, 256>;

    struct Launch {
        weft_clhpp::Event event;
        std::thread::id thread;
    };

    /// Returns the previous notice. It allocates nothing, since the driver may be telling of a lack of memory.
    Notice exchange_notice(const char* message) {
        Notice notice{};
        if (message != nullptr)
            static_cast<void>(std::snprintf(notice.data(), notice.size(), "%s", message));
        const std::lock_guard<std::mutex> lock(notice_mutex_);
        return std::exchange(notice_, notice);
    }

    /// Forgets the launches that have ended, and returns the error that this thread has yet to hear of, if any.
    cl_int collect_failures() {
        const std::lock_guard<std::mutex> lock(launches_mutex_);
        const std::thread::id self = std::this_thread::get_id();
        bool is_news = std::erase(unaware_, self) > 0;
        std::vector<Launch>::iterator launch = launches_.begin();
        for (; launch != launches_.end(); ++launch) {
            cl_int state = CL_COMPLETE;
            if (const cl_int status = launch->event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state);
                status != CL_SUCCESS)
                state = status;
            if (state > CL_COMPLETE) // the queue is in order, so the rest have not ended either
                break;
            if (state == CL_COMPLETE)
                continue;
            failure_ = is_news ? failure_ : state;
            is_news = true;
            if (launch->thread != self && std::ranges::find(unaware_, launch->thread) == unaware_.end())
                unaware_.push_back(launch->thread);
        }
        launches_.erase(launches_.begin(), launch);
        return is_news ? failure_ : CL_SUCCESS;
    }

    std::mutex launches_mutex_;
    std::vector<Launch> launches_;
    std::vector<std::thread::id> unaware_; // threads whose kernels have failed
    cl_int failure_ = CL_SUCCESS;
    std::mutex notice_mutex_; // never held during a call to the driver
    Notice notice_{};
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver
