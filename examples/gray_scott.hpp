// The Gray-Scott model, in which the chemical `v` feeds on `u` and both spread, on a grid whose edges wrap.

#pragma once

#include <weft/weft.hpp>

#include <tuple>
#include <utility>

namespace gray_scott {

namespace wf = weft;

constexpr int side = 256;
constexpr int default_steps = 8000;
constexpr float feed = 0.037F;
constexpr float decay = 0.06F;

/// The first `v`: a few random squares. It is lazy, and the same in every process.
template <wf::Backend B>
auto seeds() {
    const auto chosen = wf::random::uniform<float, B>({side / 8, side / 8}, {.seed = 7}) < 0.02F;
    return where(repeat(repeat(chosen, 8, 0), 8, 1), 0.25F, 0.0F);
}

auto laplacian(const wf::Expression auto& x) {
    return wf::stencil<1, 1>([](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0); },
                             {.border = wf::Border::wrap}, x);
}

template <wf::Backend B>
class Grid {
public:
    explicit Grid(wf::Tensor<float, B> first_v) : u(1 - 2 * first_v), v(std::move(first_v)) {}

    void step() {
        const auto reaction = u * v * v;
        wf::assign(std::tie(next_u_, next_v_), u + 0.2F * laplacian(u) - reaction + feed * (1 - u),
                   v + 0.1F * laplacian(v) + reaction - (feed + decay) * v);
        std::swap(u, next_u_);
        std::swap(v, next_v_);
    }

    wf::Tensor<float, B> u;
    wf::Tensor<float, B> v;

private:
    wf::Tensor<float, B> next_u_;
    wf::Tensor<float, B> next_v_;
};

} // namespace gray_scott
