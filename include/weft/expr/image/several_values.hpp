#pragma once

// Maps and stencils whose function returns several values, which become a new last axis.

#include <weft/core/config.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/expr/kernel/several.hpp>
#include <weft/expr/lazy.hpp>

#include <cstddef>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The row or the column at which the window of a stencil with several values starts, wrapped to the values' type.
template <class T>
struct WindowStart : Input<T> {};

template <class Formula>
inline constexpr bool is_position = false;

template <class T>
inline constexpr bool is_position<WindowStart<T>> = true;

template <class F, class... As>
auto make_several_map(const char* operation, const As&... operands) {
    using B = settled_t<shared_backend_t<AnyBackend, As...>>;
    Shape room;
    const Shape& domain = shared_shape(operation, room, operands...);
    if (domain.size() == max_rank)
        fail<ShapeError>(operation, ": several values need an axis of their own, but the shape is ", domain);
    const auto make = [&]<class... Values>(const Values&... values) {
        using T = typename last_t<Values...>::value_type;
        Shape shape = domain;
        shape.push_back(sizeof...(Values));
        const std::shared_ptr<ChannelNode> node =
            make_channel_node<T, B>(operation, shape, domain, all_sources(operands...).span(), values...);
        node->can_fuse = domain.size() == 2;
        return pixels_of<T, B>(node);
    };
    return with_values<F>(operation, make, Parts::formula(operands)...);
}

/// `formulas` are those of the function's operands, whose windows lie over the inputs. They may end with the positions
/// of a ChannelNode.
template <class F, class B, class... Formulas>
auto make_several_stencil(const Step& stencil, const Shape& domain, std::span<const Source> inputs, Index margin,
                          const Formulas&... formulas) {
    if (domain.size() != 2)
        fail<ShapeError>(stencil.name, ": several values need (H, W) operands, but the shape is ", domain);
    const auto make = [&]<class... Values>(const Values&... values) {
        using T = typename last_t<Values...>::value_type;
        const Shape shape{stencil.shape[0] + 2 * margin, stencil.shape[1] + 2 * margin, sizeof...(Values)};
        const std::shared_ptr<ChannelNode> node =
            make_channel_node<T, B>(stencil.name, shape, domain, inputs, values...);
        node->can_fuse = true;
        node->radii = stencil.radii;
        node->border = stencil.border;
        node->margin = margin;
        node->has_positions = (is_position<Formulas> || ...);
        return pixels_of<T, B>(node);
    };
    return with_values<F>(stencil.name, make, formulas...);
}

} // namespace WEFT_ABI
} // namespace weft::detail
