#pragma once

// The inputs that weft-run gives a model, on the host.

#include <weft/model.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace program {

struct InputChoices {
    std::optional<std::filesystem::path> archive;
    std::optional<std::filesystem::path> picture;
    std::map<std::string, weft::Shape> shapes;
};

/// In the order of the model. They come from the archive, or else are random, but for the one that takes the picture.
std::vector<weft::detail::Source> make_inputs(const std::vector<weft::TensorInfo>& wanted, const InputChoices& choices);

/// `use(T{})` for the element type of this name.
template <class Use, class... Ts>
void with_type_named(const std::string& name, const Use& use, std::tuple<Ts...> /*types*/) {
    ((name == weft::detail::name_of(weft::detail::dtype_of<Ts>) ? use(Ts{}) : void()), ...);
}

inline constexpr std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                            std::uint32_t, std::uint64_t, weft::half, weft::bfloat16, float, double>
    element_types{};

} // namespace program
