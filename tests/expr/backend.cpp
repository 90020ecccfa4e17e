// Both backends keep the contract of expr/backend.hpp.

#include "support/backends.hpp"

#include <weft/expr/backend.hpp>
#include <weft/image.hpp>
#include <weft/nn.hpp>

#include <cstdint>

namespace {

namespace hooks = wf::detail;

struct NoBackend {};

template <class B>
constexpr bool has_array_hooks =
    hooks::HasEngine<B, hooks::Input<float>, hooks::Reduction<hooks::Sum<float>, hooks::Input<float>>, hooks::Add> &&
    hooks::HasProducts<B, float> && hooks::HasFourier<B, float> && hooks::HasIndexer<B, std::int32_t, float> &&
    hooks::HasSorter<B, std::uint32_t>;

/// The types of a rule, a reducer or a recipe matter only in the bodies of these hooks.
template <class B, class Any = hooks::Input<float>>
constexpr bool has_vision_hooks =
    hooks::HasTapLoops<B, float, Any, Any> && hooks::HasWindowFolds<B, float, Any, Any> && hooks::HasPixelPasses<B> &&
    hooks::CompilesRecipe<hooks::Resampler<B>, Any> && hooks::CompilesRecipe<hooks::Sampler<B>, Any> &&
    hooks::HasTracker<B> && hooks::HasBilateral<B> && hooks::HasLabeller<B> &&
    hooks::Routine<hooks::DistanceTransform<B>> && hooks::Routine<hooks::Hysteresis<B>> &&
    hooks::HasFusedAttention<B, float>;

} // namespace

TEST_CASE("each backend has every hook") {
    CHECK(has_array_hooks<wf::Cpu>);
    CHECK(has_vision_hooks<wf::Cpu>);
    CHECK(has_array_hooks<wf::OpenCL>);
    CHECK(has_vision_hooks<wf::OpenCL>);
    CHECK_FALSE(has_array_hooks<NoBackend>);
    CHECK_FALSE(has_vision_hooks<NoBackend>);
}
