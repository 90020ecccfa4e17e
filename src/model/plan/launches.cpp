#include <model/plan/launches.hpp>

#include <weft/core/list.hpp>
#include <weft/core/tuning.hpp>
#include <weft/expr/execute.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail::model {

/// It lets a pass that cannot be kept run on, and only notes that.
class Launches::Keeper final : public WorkKeeper {
public:
    Launches kept;
    bool is_whole = true;

    void run_pass(const void* erased) override {
        const ObservedPass& observed = *static_cast<const ObservedPass*>(erased);
        if (observed.wait == nullptr)
            return Device::host().run(*observed.pass);
        const ObserverScope scope(this);
        observed.evaluator->run(*observed.pass);
    }

    void perform(const std::shared_ptr<const Action>& action, const char* /*label*/) override {
        run_alone(*action);
        // An upload is of a table that depends on shapes alone, to a buffer that stays.
        if (action->kind == Action::Kind::launch)
            kept.actions_.push_back(action);
    }

    std::shared_ptr<const Storage> allocate(Allocate from, std::size_t bytes, Purpose purpose) override {
        const std::shared_ptr<const Storage>& memory = held_.emplace_back(from(bytes));
        if (purpose == Purpose::temporary && memory->context != nullptr)
            return kept.scratch_.emplace_back(Scratch{std::make_shared<Storage>(*memory), bytes}).slot;
        table_bytes_ += bytes;
        is_whole = is_whole && table_bytes_ <= most_table_bytes;
        return memory;
    }

    void use(const std::shared_ptr<const Origin>& origin, bool is_written) override {
        const std::shared_ptr<const Storage> storage = std::static_pointer_cast<const Storage>(origin);
        is_whole = is_whole && !is_written; // the host reads a result
        if (storage->context == nullptr)
            return;
        // Two inputs that are one buffer now share a kernel's parameter, and may differ later.
        if (const Storage* const known = find_variable(storage->handle))
            is_whole = is_whole && known == storage.get();
        else
            kept.used_.push_back({storage, storage->context, storage->gapless_run});
    }

    void use_on_host(const Origin* /*memory*/) override {}
    void exchange(const Origin* /*one*/, const Origin* /*other*/) noexcept override {}
    void refuse(const char* /*what*/) override { is_whole = false; }

    const Storage* find_variable(const void* handle) override {
        const auto found = std::find_if(kept.used_.begin(), kept.used_.end(),
                                        [&](const Used& used) { return used.storage->handle == handle; });
        return found != kept.used_.end() ? found->storage.get() : nullptr;
    }

private:
    static constexpr std::size_t most_table_bytes = std::size_t{256} << 10U;

    std::vector<std::shared_ptr<const Storage>> held_;
    std::size_t table_bytes_ = 0;
};

bool Launches::fits_buffers() const {
    return std::all_of(used_.begin(), used_.end(), [](const Used& used) {
        return used.storage->context == used.context && used.storage->gapless_run == used.gapless_run;
    });
}

const Action* Launches::run(const Device& device, const Pass& pass) {
    if (current_timer != nullptr)
        *this = {}; // the tuner may find other kernels
    if (!actions_.empty()) {
        // The queue is in order, so the buffers may go back to the pool before the kernels run.
        List<std::shared_ptr<const Storage>> buffers;
        for (const Scratch& scratch : scratch_)
            *scratch.slot = *buffers.push_back(device.allocate(scratch.bytes));
        if (fits_buffers()) {
            for (const std::shared_ptr<const Action>& action : actions_)
                action->run();
            return actions_.back().get();
        }
    }
    if (runs_ != 1) {
        runs_ = std::min(runs_ + 1, 2);
        device.run(pass);
        return nullptr;
    }
    Keeper keeper;
    {
        const ObserverScope scope(&keeper);
        device.run(pass);
    }
    if (keeper.is_whole)
        *this = std::move(keeper.kept);
    runs_ = 2;
    return nullptr;
}

} // namespace weft::detail::model
