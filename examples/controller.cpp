// Steers a wheeled robot round an obstacle by model predictive path integral control. At each tick it rolls out 2000
// noisy variations of its plan for 56 steps, and moves the plan towards those that cost least.

#include <weft/opencl.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <limits>
#include <string>

namespace wf = weft;

namespace {

constexpr int samples = 2000;
constexpr int horizon = 56;
constexpr float dt = 0.05F;

struct Pose {
    float x = 0;
    float y = 0;
    float heading = 0;
};

struct Command {
    float speed = 0;
    float turn = 0;
};

constexpr Pose goal{4, 0};
constexpr Pose obstacle{2, 0.1F};
constexpr float obstacle_radius = 0.5F;

template <wf::Backend B>
class Controller {
public:
    Command next_command(const Pose& pose) {
        const wf::Tensor<float, B> speed = clip(speeds_ + noise(0.3F), 0, 1);
        const wf::Tensor<float, B> turn = clip(turns_ + noise(0.8F), -2, 2);

        // One pass takes each trajectory from its commands to its cost.
        const auto heading = pose.heading + dt * cumsum(turn, 1);
        const auto x = pose.x + dt * cumsum(speed * cos(heading), 1);
        const auto y = pose.y + dt * cumsum(speed * sin(heading), 1);
        const auto intrusion = maximum(obstacle_radius + 0.15F - hypot(x - obstacle.x, y - obstacle.y), 0);
        const wf::Tensor<float, B> cost = sum(hypot(x - goal.x, y - goal.y) + 200 * intrusion, 1, wf::keepdims);

        const auto merit = exp((min(cost) - cost) / 0.5F);
        const wf::Tensor<float, B> weights = merit / sum(merit);
        speeds_ = sum(weights * speed, 0);
        turns_ = sum(weights * turn, 0);

        const Command first{wf::item(slice(speeds_, 0)), wf::item(slice(turns_, 0))};
        for (wf::Tensor<float, B>* plan : {&speeds_, &turns_})
            slice(*plan, wf::range(0, -1)).assign(slice(*plan, wf::range(1, horizon)));
        return first;
    }

private:
    auto noise(float deviation) {
        return deviation * wf::random::normal<float>({samples, horizon}, {.seed = 1, .stream = draws_++});
    }

    wf::Tensor<float, B> speeds_ = wf::zeros<float, B>({horizon});
    wf::Tensor<float, B> turns_ = wf::zeros<float, B>({horizon});
    std::uint64_t draws_ = 0;
};

// Returns whether the robot arrived without touching the obstacle.
template <wf::Backend B>
bool drive(const std::string& device) {
    using Clock = std::chrono::steady_clock;
    using Milliseconds = std::chrono::duration<double, std::milli>;

    Controller<B> controller;
    Pose pose;
    float clearance = std::numeric_limits<float>::infinity();
    Milliseconds best = Milliseconds::max();
    int ticks = 0;
    for (; ticks < 400 && std::hypot(pose.x - goal.x, pose.y - goal.y) > 0.1F; ++ticks) {
        const Clock::time_point start = Clock::now();
        const Command command = controller.next_command(pose);
        best = std::min<Milliseconds>(best, Clock::now() - start);
        pose.heading += dt * command.turn;
        pose.x += dt * command.speed * std::cos(pose.heading);
        pose.y += dt * command.speed * std::sin(pose.heading);
        clearance = std::min(clearance, std::hypot(pose.x - obstacle.x, pose.y - obstacle.y) - obstacle_radius);
    }
    std::printf("%s: at (%.2f, %.2f) after %d ticks of %.2f ms, and never within %.2f m of the obstacle\n",
                device.c_str(), static_cast<double>(pose.x), static_cast<double>(pose.y), ticks, best.count(),
                static_cast<double>(clearance));
    return ticks < 400 && clearance > 0;
}

} // namespace

int main() try {
    const bool on_cpu = drive<wf::Cpu>("CPU");
    const bool on_device = !wf::opencl::available() || drive<wf::OpenCL>(wf::opencl::device().name);
    return on_cpu && on_device ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
