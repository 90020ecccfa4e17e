#pragma once

// A node whose last axis comes from several formulas. They run as one map with a target for each, which both backends
// store as whole pixels.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/routine.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B, class T, class... Formulas>
struct ChannelProgram {
    using type = typename Engine<B>::template Compiled<Formulas...>;
};

template <class B, std::size_t Sizes>
struct ChannelWriter {
    std::shared_ptr<const Program> program;
    Shape pixels;
    Index channels;

    WEFT_PLANNING void run(std::span<const Source> inputs, const Source& target) const {
        const Layout dense(pixels);
        Shape strides;
        for (const Index stride : dense.strides())
            strides.push_back(stride * channels);
        List<Source> targets;
        for (Index channel = 0; channel < channels; ++channel)
            targets.push_back({target.origin, Layout(pixels, strides, target.layout.offset() + channel), target.type});
        Engine<B>::template run_map<Sizes>(make_job(program.get(), inputs, {targets.begin(), targets.size()}));
    }

    [[nodiscard]] std::string method() const { return text("one map with ", channels, " interleaved results"); }
};

/// The values, which broadcast together, side by side as elements of type `T`. `shape` has as many elements as that.
template <class T, class B, Argument... Es>
Leaf<T, B, true> make_channels(const char* operation, const Shape& shape, const Es&... values) {
    using Compiled = typename ChannelProgram<B, T, decltype(storing_formula<T>(values))...>::type;
    Shape room;
    ChannelWriter<B, (sizeof(T) | ... | formula_t<Es>::sizes)> writer{
        make_recycled<const Compiled>(storing_formula<T>(values)...), shared_shape(operation, room, values...),
        sizeof...(Es)};
    List<Source> inputs;
    for (const Source& input : all_sources(values...))
        inputs.push_back(input);
    return make_routine<T, B>(operation, shape, std::move(writer), std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft::detail
