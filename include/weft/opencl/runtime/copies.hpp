#pragma once

// Copies between contiguous memory on a device and on the host.
//
// Where the device has memory of its own, a large copy takes up to two detours. Ordinary host memory passes in chunks
// through page-locked memory, which the host's threads fill or empty while the bus moves the chunk before. A copy that
// the caller does not wait for passes through a depot on the device, and crosses the bus on a queue of its own.

#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/local.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

enum class Direction : bool { upload, download };

/// Queues the commands of one copy.
class CopyRoute {
public:
    CopyRoute(const Source& device, const Source& host, Direction direction)
        : context_(&context_of(device.storage())), host_(host.host_address()),
          bytes_(static_cast<std::size_t>(device.layout.dense_size()) * size_of(device.type)),
          is_upload_(direction == Direction::upload), is_locked_(host.storage().is_page_locked),
          tensor_{&context_->queue(), weft_clhpp::Buffer(static_cast<cl_mem>(device.storage().handle), true),
                  static_cast<std::size_t>(device.layout.offset()) * size_of(device.type)} {}

    /// The event after which the host's memory is free. If this throws, that is free too.
    weft_clhpp::Event start(Waiting waiting) {
        context_->check_unmapped(tensor_.buffer());
        counters.bytes_transferred += static_cast<std::int64_t>(bytes_);
        // NVIDIA's driver is several times slower with a small download unless the call blocks. Other drivers tell of a
        // failed kernel only once, which a wait must hear.
        const bool blocks = !is_upload_ && waiting == Waiting::at_once && context_->device().failures_persist;
        if (bytes_ < least_detour || context_->device().shares_host_memory)
            return cross(tensor_, 0, host_, bytes_, blocks);
        driver::Staging& staging = context_->staging();
        lane_ = is_upload_ ? &staging.up : &staging.down;
        const std::lock_guard<std::mutex> lock(lane_->mutex);
        // A download through chunks needs the host until it ends.
        const bool has_chunks = !is_locked_ && (is_upload_ || waiting == Waiting::at_once);
        driver::CopyLane::Depot* const depot =
            waiting == Waiting::later && bytes_ <= largest_depot && context_->has_own_queue() ? take_depot() : nullptr;
        if (depot == nullptr)
            return has_chunks ? cross_in_chunks(tensor_) : cross(tensor_, 0, host_, bytes_);

        End beside{&lane_->queue, depot->buffer, 0, after(depot->vacated)};
        if (!is_upload_) {
            beside.after = after(copy_on_device(tensor_, beside, beside.after));
            return depot->vacated = cross(beside, 0, host_, bytes_);
        }
        weft_clhpp::Event arrived = has_chunks ? cross_in_chunks(beside) : cross(beside, 0, host_, bytes_);
        depot->vacated = arrived;
        const Drain drain{&lane_->queue};
        depot->vacated = copy_on_device(beside, tensor_, after(arrived));
        drain.queue = nullptr;
        return arrived;
    }

private:
    static constexpr std::size_t least_detour = std::size_t{1} << 20U;
    static constexpr std::size_t largest_depot = std::size_t{128} << 20U;
    static constexpr std::size_t largest_chunk = std::size_t{4} << 20U;

    using Events = std::vector<weft_clhpp::Event>;

    /// The device's end of a copy.
    struct End {
        const weft_clhpp::CommandQueue* queue;
        weft_clhpp::Buffer buffer;
        std::size_t offset;
        Events after{};
    };

    /// Waits for a queue if an error passes.
    struct Drain {
        mutable const weft_clhpp::CommandQueue* queue;

        ~Drain() { // NOLINT(bugprone-exception-escape): the driver has the function, as it had the others
            if (queue != nullptr)
                queue->finish();
        }
    };

    static Events after(const weft_clhpp::Event& event) { return event() != nullptr ? Events{event} : Events{}; }

    /// The depots take turns. Null if the device has no room for one.
    driver::CopyLane::Depot* take_depot() {
        driver::CopyLane::Depot& depot = lane_->depots[lane_->depots_taken++ % lane_->depots.size()];
        cl_int status = CL_SUCCESS;
        if (depot.bytes < bytes_)
            depot = {weft_clhpp::Buffer(context_->handle(), CL_MEM_READ_WRITE, bytes_, nullptr, &status), bytes_, {}};
        if (status != CL_SUCCESS)
            depot = {};
        return status == CL_SUCCESS ? &depot : nullptr;
    }

    weft_clhpp::Event copy_on_device(const End& from, const End& to, const Events& earlier) {
        weft_clhpp::Event event;
        context_->enqueue("a copy", [&] {
            return context_->queue().enqueueCopyBuffer(from.buffer, to.buffer, from.offset, to.offset, bytes_, &earlier,
                                                       &event);
        });
        return event;
    }

    weft_clhpp::Event cross(const End& end, std::size_t first, std::byte* host, std::size_t bytes,
                            bool blocks = false) {
        weft_clhpp::Event event;
        const auto command = [&] {
            return is_upload_ ? end.queue->enqueueWriteBuffer(end.buffer, CL_FALSE, end.offset + first, bytes, host,
                                                              &end.after, &event)
                              : end.queue->enqueueReadBuffer(end.buffer, blocks ? CL_TRUE : CL_FALSE,
                                                             end.offset + first, bytes, host, &end.after, &event);
        };
        context_->enqueue(blocks ? "a copy, or the work before it," : "a copy", command, false);
        context_->flush("a copy", end.queue);
        return event;
    }

    weft_clhpp::Event cross_in_chunks(const End& end) {
        const std::size_t ring = lane_->chunks.size();
        const std::size_t size = local::clamp(local::bit_floor(bytes_ / ring), largest_chunk / 8, largest_chunk);
        const std::size_t count = (bytes_ + size - 1) / size;
        const auto bytes_of = [&](std::size_t number) { return local::min(size, bytes_ - number * size); };
        // A download is emptied a whole ring after it was queued.
        for (std::size_t number = 0; number < count + (is_upload_ ? 0 : ring); ++number) {
            driver::CopyLane::Chunk& chunk = lane_->chunks[number % ring];
            if (chunk.block.buffer == nullptr)
                chunk.block = context_->staging().locked.take(largest_chunk);
            std::byte* const memory = driver::LockedPool::address(chunk.block);
            if (chunk.done() != nullptr) {
                const weft_clhpp::Event done = chunk.done;
                context_->monitor()->wait("a copy, or the work before it,", [&] { return done.wait(); });
            }
            if (!is_upload_ && number >= ring)
                copy_on_host(host_ + (number - ring) * size, memory, bytes_of(number - ring));
            if (is_upload_)
                copy_on_host(memory, host_ + number * size, bytes_of(number));
            if (number < count)
                chunk.done = cross(end, number * size, memory, bytes_of(number));
        }
        return lane_->chunks[(count - 1) % ring].done;
    }

    /// One thread cannot keep up with the bus.
    static void copy_on_host(std::byte* to, std::byte* from, std::size_t bytes) {
        const Layout layout(Shape{bytes});
        const Source input{make_recycled<const BorrowedStorage>(from), layout, DType::u8};
        Source target{make_recycled<const BorrowedStorage>(to), layout, DType::u8};
        Engine<Cpu>::run_map<1>(make_job(nullptr, {&input, 1}, {&target, 1}));
    }

    driver::Context* context_;
    std::byte* host_;
    std::size_t bytes_;
    bool is_upload_;
    bool is_locked_;
    End tensor_;
    driver::CopyLane* lane_ = nullptr;
};

class HostCopy final : public Pending {
public:
    HostCopy(const Source& device, const Source& host, Direction direction, Waiting waiting)
        : host_(host.origin), monitor_(context_of(device.storage()).monitor()),
          event_(CopyRoute(device, host, direction).start(waiting)) {}

    HostCopy(const HostCopy&) = delete;
    HostCopy& operator=(const HostCopy&) = delete;

    ~HostCopy() override { // NOLINT(bugprone-exception-escape): the driver has the function, as it had the others
        if (!driver::is_forked)
            event_.wait();
    }

    void wait() override {
        driver::check_not_forked();
        monitor_->wait("a copy, or the work before it,", [&] { return event_.wait(); });
    }

private:
    std::shared_ptr<const Origin> host_;
    std::shared_ptr<driver::Monitor> monitor_;
    weft_clhpp::Event event_;
};

/// A copy as an observer gets it.
class RepeatableCopy final : public Action {
public:
    RepeatableCopy(Source device, Source host, Direction direction)
        : Action(Kind::copy, &driver::Context::finish_all), device_(std::move(device)), host_(std::move(host)),
          direction_(direction) {}

    void run() const override {
        event_ = Event(std::make_unique<HostCopy>(device_, host_, direction_, Waiting::at_once));
    }

    void submit() const override { event_.wait(); }

private:
    Source device_;
    Source host_;
    Direction direction_;
    mutable Event event_;
};

inline Event start_copy(const Source& device, const Source& host, Direction direction, Waiting waiting) {
    if (device.layout.dense_size() == 0)
        return {};
    if (current_observer == nullptr)
        return Event(std::make_unique<HostCopy>(device, host, direction, waiting));
    if (WorkKeeper* const recorder = current_recorder()) {
        recorder->use(device.origin, false);
        recorder->use(host.origin, direction == Direction::download);
    }
    const std::string label =
        text(direction == Direction::upload ? "upload of " : "download of ", name_of(host.type), " ", host.shape());
    current_observer->perform(make_recycled<const RepeatableCopy>(device, host, direction), label.c_str());
    return {};
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
