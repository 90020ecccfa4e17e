// Resampling, and the vision algorithms that have kernels of their own.

#include <weft/cpu/compiled/entries.hpp>
#include <weft/image.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu::core {

const Evaluator* pixel_evaluator() {
    return PixelPasses<Cpu>::evaluator();
}

std::shared_ptr<const Program> compile_resampling(const AnyRecipe& recipe) {
    std::shared_ptr<const Program> program;
    const auto compile = [&]<class R>(const R& typed) { program = Resampler<Cpu>::compile(typed); };
    const auto compile_as = [&]<class R>(std::type_identity<R>) { compile(*static_cast<const R*>(recipe.address)); };
    const auto copy_any_of = [&]<class... Ts>(Ts...) {
        ((sizeof(Ts) == size_of(recipe.pixel) ? compile(NearestResampling<Ts>{}) : void()), ...);
    };
    const auto weigh_any_of = [&]<class... Ts>(Ts...) {
        ((dtype_of<Ts> == recipe.pixel ? compile_as(std::type_identity<FloatResampling<Ts>>{}) : void()), ...);
    };
    if (recipe.method == ResamplingMethod::nearest)
        copy_any_of(std::uint8_t{}, std::uint16_t{}, float{}, double{});
    else if (recipe.method == ResamplingMethod::weighted)
        weigh_any_of(std::uint8_t{}, std::int16_t{}, std::uint16_t{}, half{}, bfloat16{}, float{}, double{});
    else if (recipe.method == ResamplingMethod::byte_bilinear)
        compile(ByteBilinearResampling{});
    else if (recipe.taps == 3)
        compile_as(std::type_identity<ByteBinomialResampling<3>>{});
    else
        compile_as(std::type_identity<ByteBinomialResampling<5>>{});
    return program;
}

SharedPoints make_points(StageMaker& maker, const PixelImage& image, Index side) {
    return cpu::make_points(maker, image, side);
}

const char* hysteresis_method() {
    return Hysteresis<Cpu>::method();
}

void follow_edges(std::span<const Source> inputs, const Source& target) {
    Hysteresis<Cpu>::run(inputs, target);
}

void refine_tracks(const TrackingRule& rule, const Source& previous, const Source& next, float scale,
                   const Source& states) {
    Tracker<Cpu>::refine(rule, previous, next, scale, states);
}

void filter_bilateral(const BilateralWindow& window, const Source& planes, const Source& target) {
    Bilateral<Cpu>::run(window, planes, target);
}

RegionTables label_regions(const Source& mask, bool diagonals, const Source& labels) {
    return Labeller<Cpu>::label(mask, diagonals, labels);
}

const char* distance_method() {
    return DistanceTransform<Cpu>::method();
}

void transform_distances(std::span<const Source> inputs, const Source& target) {
    DistanceTransform<Cpu>::run(inputs, target);
}

} // namespace cpu::core
} // namespace WEFT_ABI
} // namespace weft::detail
