#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/assign.hpp>
#include <weft/model/operator.hpp>
#include <weft/model/outputs.hpp>
#include <weft/model/runner.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Contiguous bytes of any kind, other than text, which is a path.
template <class R>
concept ByteRange = !std::convertible_to<const R&, std::string_view> && requires(const R& range) {
    requires sizeof(*std::data(range)) == 1;
    std::size(range);
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

template <Backend B = Cpu>
struct ModelOptions {
    Precision precision = Precision::full;
    /// Operators of your own, which also replace weft's. The key is "domain.Name" for ONNX, or the name alone in its
    /// default domain, and the name of the custom operator for TFLite.
    std::map<std::string, std::function<void(OperatorCall<B>&)>> operators{};
};

/// One input of a model: its name and any expression on the backend. A tensor or a view is read where it lies.
template <Backend B = Cpu>
class ModelInput {
public:
    template <Expression E>
    WEFT_TAGGED ModelInput(std::string_view name, const E& expression) : name_(name.begin(), name.end()) {
        if constexpr (detail::InMemory<E> && std::same_as<detail::shared_backend_t<B, E>, B>)
            source_ = detail::Access::source(expression);
        else
            source_ = detail::evaluate_new<detail::element_t<E>, B>(expression);
    }

    /// Internal.
    WEFT_TAGGED [[nodiscard]] detail::model::NamedSource erased() const {
        return {{name_.data(), name_.size()}, source_};
    }

private:
    std::vector<char, detail::Recycled<char>> name_;
    detail::Source source_;
};

/// A network from an ONNX or a TFLite file, on the backend `B`. Several threads may run one model. Copies share the
/// weights, the plans and the state.
template <Backend B = Cpu>
class Model {
public:
    /// The contents decide the format. Throws IoError for a file that cannot be read, is damaged, exceeds a limit, or
    /// has operators that weft lacks, all of which the message lists.
    WEFT_TAGGED explicit Model(const std::filesystem::path& path, const ModelOptions<B>& options = {})
        : runner_(path, settings_of(options)) {}

    /// From the contents of a file, which are not needed afterwards. They cannot refer to external data.
    template <detail::ByteRange R>
    WEFT_TAGGED explicit Model(const R& bytes, const ModelOptions<B>& options = {})
        : runner_(std::as_bytes(std::span(std::data(bytes), std::size(bytes))), settings_of(options)) {}

    /// The name, type and shape of each input, in the order that `operator()` takes them.
    WEFT_TAGGED [[nodiscard]] const std::vector<TensorInfo>& inputs() const { return runner_.inputs(); }
    /// The name, type and shape of each output.
    WEFT_TAGGED [[nodiscard]] const std::vector<TensorInfo>& outputs() const { return runner_.outputs(); }

    /// Runs the model on all its inputs, by name. Throws ValueError for a name that is wrong, missing or repeated, or
    /// for another element type, and ShapeError for a shape that the model cannot take.
    WEFT_TAGGED ModelOutputs<B> run(std::span<const ModelInput<B>> inputs) const {
        detail::List<detail::model::NamedSource> erased(inputs.size());
        for (const ModelInput<B>& input : inputs)
            erased.push_back(input.erased());
        return {runner_, runner_.run({erased.begin(), erased.size()})};
    }

    WEFT_TAGGED ModelOutputs<B> run(std::initializer_list<ModelInput<B>> inputs) const {
        return run(std::span(inputs.begin(), inputs.size()));
    }

    /// The same by position.
    template <Expression... Es>
    WEFT_TAGGED ModelOutputs<B> operator()(const Es&... inputs) const {
        const std::array<detail::model::NamedSource, sizeof...(Es)> erased{ModelInput<B>({}, inputs).erased()...};
        return {runner_, runner_.run(erased)};
    }

    /// The names of a TFLite model's signatures. The model itself runs the first.
    WEFT_TAGGED [[nodiscard]] std::vector<std::string> signatures() const { return runner_.signatures(); }
    /// The same model, which runs another signature. Throws ValueError if there is none of that name.
    WEFT_TAGGED [[nodiscard]] Model signature(std::string_view name) const { return Model(runner_.signature(name)); }

    /// The bytes that a run takes on the backend besides its inputs and the weights: temporaries, scratch and outputs.
    /// It is known from loading if the inputs have fixed shapes. Otherwise it is that of the latest run, and before the
    /// first this throws ValueError.
    WEFT_TAGGED [[nodiscard]] std::int64_t peak_bytes() const { return runner_.peak_bytes(); }

    /// Puts a TFLite model's variables, such as the state of an LSTM, back to what they were when it was loaded.
    WEFT_TAGGED void reset_state() const { runner_.reset_state(); }

    /// Internal.
    WEFT_TAGGED [[nodiscard]] const detail::model::Runner& runner() const { return runner_; }

private:
    WEFT_TAGGED explicit Model(detail::model::Runner runner) : runner_(std::move(runner)) {}

    WEFT_TAGGED static detail::model::Settings settings_of(const ModelOptions<B>& options) {
        detail::model::Settings settings{nullptr, options.precision};
        if constexpr (std::same_as<B, Cpu>)
            settings.device = &detail::model::cpu_device();
        else
            settings.device = &detail::model::opencl_device();
        for (const auto& [name, function] : options.operators) {
            settings.operators[name] = [own = function](detail::model::UserCall& call) {
                OperatorCall<B> typed(call);
                own(typed);
            };
        }
        return settings;
    }

    detail::model::Runner runner_;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The passes of a model, as they are fused, and its memory plan: those of its latest run or, if its inputs have fixed
/// shapes, of its first. The text is for people, and its wording may change.
template <Backend B>
[[nodiscard]] std::string explain(const Model<B>& model) {
    return model.runner().explain();
}

} // namespace WEFT_ABI
} // namespace weft
