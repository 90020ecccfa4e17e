// Uses the CPU backend from many threads at once. It is built with ThreadSanitizer and OpenMP by .ci/stages/threads,
// and fails on a race or a wrong result.

#include "../support/workload.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

namespace wf = weft;

namespace {

using Frame = test::Frame<wf::Cpu>;

std::atomic<int> failures = 0;

void expect(bool holds, const char* what) {
    if (!holds) {
        std::printf("wrong: %s\n", what);
        ++failures;
    }
}

void on_threads(int count, const std::function<void(int)>& body) {
    std::latch start(count);
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int number = 0; number < count; ++number) {
        threads.emplace_back([&, number] {
            start.arrive_and_wait();
            body(number);
        });
    }
}

/// Every statement, from `callers` threads that share a frame whose layer is not yet packed.
void share_a_frame(std::int64_t height, std::int64_t width, int callers) {
    const Frame shared(height, width);
    const Frame own(height, width);
    for (const auto& statement : test::workload<wf::Cpu>()) {
        wf::set_num_threads(1);
        const wf::Tensor<float> expected = test::result_of(statement, own);
        wf::set_num_threads(3);
        on_threads(callers, [&](int number) {
            expect(test::same(test::result_of(statement, shared), expected), statement.name);
            if (number % 2 == 1)
                wf::release_memory();
            wf::set_num_threads(2 + number);
            expect(wf::stats().allocations > 0, "stats");
        });
    }
}

void share_an_expression() {
    const Frame frame(16, 24);
    const auto expression = frame.layer(frame.batch());
    std::vector<wf::Tensor<float>> results(8);
    on_threads(8, [&](int number) { results[static_cast<std::size_t>(number)] = expression; });
    for (const auto& result : results)
        expect(test::same(result, frame.layer(frame.batch())), "a shared expression");
}

/// Each turn of the loop writes a part of one tensor: some rows, a few columns or one channel. The rows are enough to
/// ask for weft's workers too.
void work_in_a_parallel_loop() {
    constexpr int parts = 4;
    std::vector<wf::View<float>> targets;
    std::vector<wf::Tensor<float>> inputs;
    const auto add = [&](const wf::View<float>& target) {
        targets.push_back(target);
        inputs.push_back(wf::full<float>(target.shape(), static_cast<float>(targets.size())));
    };
    wf::Tensor<float> rows = wf::empty<float>({parts, 512, 512});
    wf::Tensor<float> columns = wf::empty<float>({30, parts, 37});
    wf::Tensor<float> channels = wf::empty<float>({30, 37, parts});
    for (int part = 0; part < parts; ++part)
        add(slice(rows, part));
    for (int part = 0; part < parts; ++part)
        add(slice(columns, wf::_, part));
    for (int part = 0; part < parts; ++part)
        add(slice(channels, wf::_, wf::_, part));

    // The sanitizer does not see into OpenMP's own barriers, so the end of the region is shown to it.
    static std::atomic<int> finished = 0;
#pragma omp parallel num_threads(parts)
    {
#pragma omp for schedule(static, 1)
        for (std::size_t turn = 0; turn < targets.size(); ++turn)
            targets[turn] = inputs[turn] * 2 + 1;
        ++finished;
    }
    expect(finished == parts, "the number of OpenMP's threads");
    for (std::size_t turn = 0; turn < targets.size(); ++turn) {
        const wf::Tensor<float> expected = wf::full<float>(targets[turn].shape(), 2 * turn + 3);
        expect(test::same(targets[turn], expected), "a part that a parallel loop wrote");
    }
}

} // namespace

int main() {
    share_a_frame(16, 24, 8);
    share_a_frame(384, 640, 2);
    share_an_expression();
    work_in_a_parallel_loop();
    return failures == 0 ? 0 : 1;
}
