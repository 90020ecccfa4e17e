#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/model/runner.hpp>

#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The name or the position of an output.
template <class K>
concept OutputKey = Integer<K> || std::convertible_to<const K&, std::string_view>;

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// The results of one run of a model, which no later run changes. Asking for an output that the model does not have,
/// or for another type than it has, throws ValueError.
template <Backend B = Cpu>
class ModelOutputs {
public:
    /// Internal.
    WEFT_TAGGED ModelOutputs(detail::model::Runner runner, detail::model::SourceList outputs)
        : runner_(std::move(runner)), outputs_(std::move(outputs)) {}

    WEFT_TAGGED [[nodiscard]] std::size_t size() const { return outputs_.size(); }

    /// An output, by its name or its position, without a copy.
    template <detail::Element T, detail::OutputKey K>
    WEFT_TAGGED [[nodiscard]] View<const T, B> view(const K& key) const {
        return detail::Access::make<View<const T, B>>(find(key, detail::dtype_of<T>));
    }

    /// A copy of an output.
    template <detail::Element T, detail::OutputKey K>
    WEFT_TAGGED [[nodiscard]] Tensor<T, B> get(const K& key) const& {
        return view<T>(key);
    }

    /// The same from results that are about to be dropped, which hand their memory over.
    template <detail::Element T, detail::OutputKey K>
    WEFT_TAGGED [[nodiscard]] Tensor<T, B> get(const K& key) && {
        const detail::Source& output = find(key, detail::dtype_of<T>);
        if (output.origin.use_count() > 1)
            return view<T>(key);
        return detail::Access::make<Tensor<T, B>>(output);
    }

private:
    template <class K>
    WEFT_TAGGED [[nodiscard]] const detail::Source& find(const K& key, detail::DType type) const {
        std::size_t position = 0;
        if constexpr (detail::Integer<K>)
            position = static_cast<std::size_t>(key);
        else
            position = runner_.find_output(key);
        runner_.check_output(outputs_, position, type);
        return outputs_[position];
    }

    detail::model::Runner runner_;
    detail::model::SourceList outputs_;
};

} // namespace WEFT_ISA
} // namespace weft
