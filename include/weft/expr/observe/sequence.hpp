#pragma once

// Recorded work, in order.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/observer.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

class Sequence {
public:
    void add(std::shared_ptr<const Action> action, std::string label) {
        items_.push_back({std::move(action), std::move(label)});
    }

    [[nodiscard]] std::size_t size() const { return items_.size(); }

    /// Launches are submitted together, and those after a copy are queued while it runs.
    void run() const {
        if (Observer* const observer = current_observer) {
            for (const Item& item : items_)
                observer->perform(item.action, item.label.c_str());
            return;
        }
        const Action* launch = nullptr; // the last, unless it has been submitted
        const Action* copy = nullptr;   // likewise
        const auto submit = [&] {
            for (const Action* action : {std::exchange(launch, nullptr), std::exchange(copy, nullptr)}) {
                if (action != nullptr)
                    action->submit();
            }
        };
        for (const Item& item : items_) {
            const Action& action = *item.action;
            if (action.kind != Action::Kind::launch && (launch != nullptr || copy != nullptr))
                submit();
            action.run();
            if (action.kind != Action::Kind::on_host)
                (action.kind == Action::Kind::launch ? launch : copy) = &action;
        }
        submit();
    }

private:
    struct Item {
        std::shared_ptr<const Action> action;
        std::string label;
    };

    List<Item> items_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
