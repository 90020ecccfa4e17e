#pragma once

// How `wf::record` and `wf::profile` see what a thread does. The names are the same whatever the flags, since the
// statements that they observe may come from any file.

#include <weft/core/config.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace weft::detail {

struct Origin;
struct Storage;

/// Work that owns what it needs, and can be done again.
class Action {
public:
    enum class Kind : std::uint8_t {
        on_host, ///< `run` returns when it is done
        launch,  ///< `run` queues it, and `submit` starts all that is queued
        copy     ///< `run` starts it, and `submit` waits until it has finished with the host's memory
    };

    Kind kind;
    void (*wait)(); ///< for its device, or null

    virtual void run() const = 0;
    virtual void submit() const = 0;

protected:
    WEFT_TAGGED explicit Action(Kind its_kind = Kind::on_host, void (*wait_for_device)() = nullptr)
        : kind(its_kind), wait(wait_for_device) {}
    WEFT_TAGGED ~Action() = default;
};

class Observer {
public:
    bool records; ///< whether it is a WorkKeeper

    /// Runs an ObservedPass (expr/execute.hpp).
    virtual void run_pass(const void* pass) = 0;
    /// Runs other work. `label` describes it for people.
    virtual void perform(const std::shared_ptr<const Action>& action, const char* label) = 0;

protected:
    WEFT_TAGGED explicit Observer(bool is_recorder) : records(is_recorder) {}
    WEFT_TAGGED ~Observer() = default;
};

/// An observer that keeps the work, and so must hear of all the memory that the work uses.
class WorkKeeper : public Observer {
public:
    using Allocate = std::shared_ptr<const Storage> (*)(std::size_t bytes);

    /// What new memory is for. Each element of a temporary is written by observed work before it is read.
    enum class Purpose : std::uint8_t { tensor, temporary };

    virtual std::shared_ptr<const Storage> allocate(Allocate from, std::size_t bytes, Purpose purpose) = 0;
    /// The next work reads or writes this memory. A device's launches do not say which.
    virtual void use(const std::shared_ptr<const Origin>& memory, bool is_written) = 0;
    /// Code that is not recorded is about to read or write elements.
    virtual void use_on_host(const Origin* memory) = 0;
    /// Two tensors exchange their memory. Either may be null.
    virtual void exchange(const Origin* one, const Origin* other) noexcept = 0;
    /// Something happens that cannot be done again.
    virtual void refuse(const char* what) = 0;
    /// The storage that stands for this buffer, if that may stand for another when the work is done again, or null.
    virtual const Storage* find_variable(const void* handle) = 0;

protected:
    WEFT_TAGGED WorkKeeper() : Observer(true) {}
    WEFT_TAGGED ~WorkKeeper() = default;
};

[[gnu::visibility("default")]] inline constinit WEFT_THREAD_LOCAL Observer* current_observer = nullptr;

inline namespace WEFT_ABI {

/// This thread's observer, if it records.
WEFT_INLINE WorkKeeper* current_recorder() {
    Observer* const observer = current_observer;
    return observer != nullptr && observer->records ? static_cast<WorkKeeper*>(observer) : nullptr;
}

/// Throws ValueError if this thread is recording. `what` completes "the step cannot be repeated, since".
inline void refuse_recording(const char* what) {
    if (WorkKeeper* const recorder = current_recorder())
        recorder->refuse(what);
}

/// For a tensor that gets other memory.
WEFT_INLINE void note_exchange(const Origin* one, const Origin* other) noexcept {
    if (WorkKeeper* const recorder = current_recorder()) [[unlikely]]
        recorder->exchange(one, other);
}

/// While it lives, this thread has another observer, or none.
class ObserverScope {
public:
    explicit ObserverScope(Observer* observer) : outer_(current_observer) { current_observer = observer; }
    ObserverScope(const ObserverScope&) = delete;
    ObserverScope& operator=(const ObserverScope&) = delete;
    ~ObserverScope() { current_observer = outer_; }

    [[nodiscard]] Observer* outer() const { return outer_; }

private:
    Observer* outer_;
};

/// Runs an action that is not observed, and returns when the host may go on.
inline void run_alone(const Action& action) {
    const ObserverScope unobserved(nullptr);
    action.run();
    action.submit();
}

/// An action that calls a function on the host.
template <class Function>
class Calling final : public Action {
public:
    explicit Calling(Function function, void (*wait_for_device)() = nullptr)
        : Action(Kind::on_host, wait_for_device), function_(std::move(function)) {}

    void run() const override { function_(); }
    void submit() const override {}

private:
    Function function_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
