#pragma once

// Operators that users add to a model.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/assign.hpp>
#include <weft/model/runner.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {
inline namespace WEFT_ISA {

/// What an operator of your own gets each time that it runs: the inputs and the attributes of one node.
template <Backend B = Cpu>
class OperatorCall {
public:
    /// Internal.
    WEFT_TAGGED explicit OperatorCall(detail::model::UserCall& call) : call_(&call) {}

    /// Inputs that the node leaves out count too.
    WEFT_TAGGED [[nodiscard]] std::size_t input_count() const { return call_->input_count(); }
    WEFT_TAGGED [[nodiscard]] bool has_input(std::size_t position) const { return call_->has_input(position); }

    /// A contiguous input. `half` and `bfloat16` arrive as `float`. Throws ValueError if it is not there, or has
    /// another type.
    template <detail::Element T>
    WEFT_TAGGED [[nodiscard]] View<const T, B> input(std::size_t position) const {
        return detail::Access::make<View<const T, B>>(call_->input(position, detail::dtype_of<T>));
    }

    /// Evaluates the next output.
    template <Expression E>
    WEFT_TAGGED void output(const E& expression) {
        call_->outputs.push_back(detail::evaluate_new<detail::element_t<E>, B>(expression));
    }

    /// An attribute, or `usual` if the node does not have it.
    WEFT_TAGGED [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t usual = 0) const {
        return first_of(integers(name), usual);
    }
    WEFT_TAGGED [[nodiscard]] double real(std::string_view name, double usual = 0) const {
        return first_of(reals(name), usual);
    }
    WEFT_TAGGED [[nodiscard]] std::string text(std::string_view name, const std::string& usual = {}) const {
        return first_of(call_->texts(name), usual);
    }

    /// A list, which is empty if the node does not have it.
    WEFT_TAGGED [[nodiscard]] std::vector<std::int64_t> integers(std::string_view name) const {
        return call_->integers(name);
    }
    WEFT_TAGGED [[nodiscard]] std::vector<double> reals(std::string_view name) const { return call_->reals(name); }

private:
    template <class T>
    WEFT_TAGGED static T first_of(const std::vector<T>& values, const T& usual) {
        return values.empty() ? usual : values[0];
    }

    detail::model::UserCall* call_;
};

} // namespace WEFT_ISA
} // namespace weft
