#pragma once

// Watches one run of a function, and keeps its work with the memory that the work uses.

#include <weft/core/address_map.hpp>
#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/list.hpp>
#include <weft/core/message.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/reserve.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/execute.hpp>
#include <weft/expr/observe/kept_pass.hpp>
#include <weft/expr/observe/sequence.hpp>
#include <weft/expr/observe/write_watch.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a recording holds.
struct RecordedWork final : Action {
    Sequence resets; ///< they give tensors the elements that the host had written, before the work changed those
    Sequence actions;
    List<std::shared_ptr<const Origin>> memory;
    std::size_t host_bytes = 0;   ///< that were allocated for it
    std::size_t device_bytes = 0; ///< likewise
    mutable Reserve scratch;

    void run() const override {
        const ReserveScope scope(&scratch);
        resets.run();
        actions.run();
    }

    void submit() const override {}
};

/// A template, so that only a file that records compiles it.
template <class Host>
class StepRecorder final : public WorkKeeper {
public:
    explicit StepRecorder(RecordedWork& work) : work_(&work) {}

    /// Throws if a tensor was replaced or a result was changed, which could not be said at the time.
    void finish() {
        if (has_replaced_)
            refuse("a tensor that it uses is swapped or replaced; assign an expression of the same shape to it");
        results_.release_all();
        if (results_.has_seen_write())
            refuse("it changes the result of a statement through a(y, x); assign to wf::slice(a, y, x) instead");
        for (const Origin* origin : order_) {
            const Memory& memory = memories_[origin];
            if (!memory.is_used)
                continue;
            work_->memory.push_back(memory.owner);
            (static_cast<const Storage*>(origin)->context == nullptr ? work_->host_bytes : work_->device_bytes) +=
                memory.new_bytes;
        }
    }

    void run_pass(const void* erased) override {
        const ObservedPass& observed = *static_cast<const ObservedPass*>(erased);
        const std::string label = describe(*observed.pass);
        const Evaluator& evaluator =
            observed.evaluator != nullptr ? *observed.evaluator : *Engine<Host>::map_evaluator();
        if (observed.wait != nullptr) {
            // Its launches come back here one by one.
            const ObserverScope scope(this);
            const EndOfPass end{this, std::exchange(device_pass_, label.c_str())};
            return evaluator.run(*observed.pass);
        }
        if (device_pass_ != nullptr) // it fills a table
            return evaluator.run(*observed.pass);
        for (const Stage& stage : observed.pass->stages) {
            for (const Feed& feed : stage.feeds)
                use(feed.source->is_memory() ? feed.source->origin : nullptr, false);
        }
        for (const Source& target : observed.pass->targets) {
            use(target.origin, true);
            results_.release(target);
        }
        const auto kept = [&](const Source& source) {
            return Source{lasting(source.origin), source.layout, source.type};
        };
        run_and_keep(make_recycled<const KeptPass>(observed, evaluator, kept), label.c_str());
        for (const Source& target : observed.pass->targets) {
            if (lasting(target.origin) == target.origin) // no user can reach a temporary
                results_.watch(target);
        }
    }

    void perform(const std::shared_ptr<const Action>& action, const char* label) override {
        if (action->kind != Action::Kind::launch) // it may write any of the host's memory
            results_.release_all();
        run_and_keep(action, label);
    }

    /// A temporary borrows memory that stays with the recording. Later temporaries borrow it again.
    std::shared_ptr<const Storage> allocate(Allocate from, std::size_t bytes, Purpose purpose) override {
        if (purpose == Purpose::tensor)
            return add(from(bytes), bytes);
        Shared* best = nullptr;
        for (Shared& shared : shared_) {
            if (shared.from == from && shared.loan.use_count() == 1 && shared.bytes >= bytes &&
                (best == nullptr || shared.bytes < best->bytes))
                best = &shared;
        }
        if (best == nullptr) {
            const std::shared_ptr<const Storage> memory = add(from(bytes), bytes);
            best = &shared_.push_back({from, bytes, make_recycled<const Storage>(*memory)});
            memories_[memory.get()].is_used = true;
            memories_[best->loan.get()].lender = memory;
        }
        return best->loan;
    }

    void use(const std::shared_ptr<const Origin>& origin, bool is_written) override {
        if (origin == nullptr || memories_[origin.get()].lender != nullptr)
            return;
        Memory& memory = note(origin);
        const Storage& storage = static_cast<const Storage&>(*origin);
        if (is_written && device_pass_ != nullptr)
            refuse("a function makes the host wait for a device's result, as a gather does to check its indices");
        if (is_written && memory.was_on_host) // the host may still have its address
            refuse(host_access);
        const bool held_elements = memory.new_bytes != 0 && memory.is_used && !memory.is_written;
        memory.is_used = true;
        memory.is_written = memory.is_written || is_written;
        if (is_written && held_elements && storage.context == nullptr)
            reset_each_time(storage.handle, memory.new_bytes);
    }

    void use_on_host(const Origin* origin) override {
        Memory& memory = memories_[origin];
        if (memory.new_bytes == 0 || memory.is_used)
            refuse(host_access);
        memory.was_on_host = true;
    }

    /// Memory from before the recording may only be dropped for new memory, and only if nothing has used it.
    void exchange(const Origin* one, const Origin* other) noexcept override {
        const auto is_new = [&](const Origin* origin) {
            const Memory* const memory = memories_.find(origin);
            return memory != nullptr && memory->new_bytes != 0;
        };
        const auto may_leave = [&](const Origin* origin, const Origin* successor) {
            return origin == nullptr || is_new(origin) || (memories_.find(origin) == nullptr && is_new(successor));
        };
        has_replaced_ = has_replaced_ || !may_leave(one, other) || !may_leave(other, one);
    }

    void refuse(const char* what) override { fail<ValueError>("record: the step cannot be repeated, since ", what); }

    const Storage* find_variable(const void* /*handle*/) override { return nullptr; }

private:
    static constexpr const char* host_access =
        "the host reads or writes elements itself, as wf::item, data(), linalg and "
        "functions with results of varying size do; move that out of the step";

    struct Memory {
        std::shared_ptr<const Origin> owner;  // held, so that no other memory gets its address
        std::shared_ptr<const Origin> lender; // if this is a loan
        std::size_t new_bytes = 0;            // 0 if it is older than the recording
        bool is_used = false;
        bool is_written = false;
        bool was_on_host = false;
    };

    struct Shared {
        Allocate from;
        std::size_t bytes;
        std::shared_ptr<const Storage> loan;
    };

    struct EndOfPass {
        StepRecorder* recorder;
        const char* outer;
        ~EndOfPass() { recorder->device_pass_ = outer; }
    };

    void run_and_keep(const std::shared_ptr<const Action>& action, const char* label) {
        {
            const ReserveScope scope(&work_->scratch);
            run_alone(*action);
        }
        // What a pass uploads is a table that depends on shapes alone, in a buffer of its own.
        if (device_pass_ == nullptr || action->kind != Action::Kind::copy)
            work_->actions.add(action, device_pass_ != nullptr ? device_pass_ : label);
    }

    Memory& note(const std::shared_ptr<const Origin>& origin) {
        Memory& memory = memories_[origin.get()];
        if (memory.owner == nullptr)
            order_.push_back(origin.get());
        memory.owner = origin;
        return memory;
    }

    std::shared_ptr<const Storage> add(std::shared_ptr<const Storage> storage, std::size_t bytes) {
        note(storage).new_bytes = bytes;
        return storage;
    }

    std::shared_ptr<const Origin> lasting(const std::shared_ptr<const Origin>& origin) {
        const Memory* const memory = memories_.find(origin.get());
        return memory != nullptr && memory->lender != nullptr ? memory->lender : origin;
    }

    void reset_each_time(void* address, std::size_t bytes) {
        const std::shared_ptr<const Storage> copy = add(Engine<Host>::allocate(bytes), bytes);
        memories_[copy.get()].is_used = true;
        std::memcpy(copy->handle, address, bytes);
        const auto reset = [address, from = copy->handle, bytes] { std::memcpy(address, from, bytes); };
        work_->resets.add(make_recycled<const Calling<decltype(reset)>>(reset), "initial elements");
    }

    RecordedWork* work_;
    AddressMap<Memory> memories_;
    List<const Origin*> order_;
    List<Shared> shared_;
    WriteWatch results_;
    const char* device_pass_ = nullptr;
    bool has_replaced_ = false;
};

} // namespace WEFT_ABI
} // namespace weft::detail
