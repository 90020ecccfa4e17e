// Uses the CPU backend from many threads at once. It is built with ThreadSanitizer and OpenMP by .ci/stages/threads,
// and fails on a race or a wrong result.

#include "../support/workload.hpp"

#include <algorithm>
#include <array>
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

/// Runs `read` on a view of `whole`, just after another thread has written every element outside that view. Nothing
/// that the sanitizer counts orders the two threads.
template <class T, class Read>
void read_between_writes(wf::Tensor<T>& whole, wf::View<T> view, const Read& read) {
    whole = 0;
    view = 1;
    std::vector<T*> others;
    for (T& element : whole) {
        if (element == 0)
            others.push_back(&element);
    }
    std::atomic<bool> is_written = false;
    const std::jthread writer([&] {
        for (T* element : others)
            *element = 2;
        is_written.store(true, std::memory_order_relaxed);
    });
    while (!is_written.load(std::memory_order_relaxed))
        std::this_thread::yield();
    read(view);
}

template <class T>
void read_beside_a_writer() {
    namespace im = wf::image;
    using wf::_;
    using wf::range;
    const auto read = [](const wf::View<T>& view) {
        const auto all_ones = [](const wf::Tensor<T>& result) {
            return std::ranges::all_of(result, [](T element) { return element == 1; });
        };
        expect(all_ones(view), "a copy of a view");
        expect(all_ones(max(view, 0)) && all_ones(max(view, 1)), "the maxima of a view");
        expect(all_ones(wf::stencil<1, 1>([](auto w) { return w(-1, 1); }, view)), "a stencil of a view");
        expect(all_ones(im::box_blur(view, {3, 3})), "a blur of a view");
        expect(all_ones(im::resize(view, {5, 77})), "a resized view");
        expect(all_ones(im::warp_affine(view, {{1, 0, 0.5}, {0, 1, 0}}, {9, 400}, {.border = wf::Border::replicate})),
               "a warped view");
        expect(all_ones(concatenate(std::vector{view, view}, 1)), "joined views");
        expect(all_ones(sort(view)), "a sorted view");
        expect(all_ones(take(view, wf::zeros<std::int32_t>({9}), 1)), "a gather from a view");
        if (view.shape().size() == 3)
            expect(all_ones(slice(view, _, _, 0) * slice(view, _, _, 1)), "two channels of a view");
    };
    for (const std::int64_t channels : {2, 3, 4}) {
        wf::Tensor<T> image = wf::empty<T>({9, 301, channels});
        read_between_writes<T>(image, slice(image, _, _, 0), read);
        read_between_writes<T>(image, slice(image, _, _, channels - 1), read);
        read_between_writes<T>(image, slice(image, _, range(1, 300)), read);
        if (channels > 2) {
            read_between_writes<T>(image, slice(image, _, _, range(0, 3, 2)), [](const wf::View<T>& view) {
                const auto both = wf::map([](auto a, auto b) { return std::array{a, b}; }, slice(view, _, _, 0),
                                          slice(view, _, _, 1));
                const auto warped = im::warp_affine(both, {{1, 0, 0.5}, {0, 1, 0}}, {9, 200});
                expect(item(min(im::resize(both, {5, 301}))) == 1, "a resized lambda of two channels");
                expect(item(max(im::resize(warped, {3, 70}))) == 1, "a warped lambda of two channels");
            });
        }
        read_between_writes<T>(image, slice(image, _, range(0, 301, 2)), read);
        if (channels > 2)
            read_between_writes<T>(image, slice(image, _, _, range(0, 3, channels == 3 ? 2 : 1)), read);
        wf::Tensor<T> plane = wf::empty<T>({9, 901});
        read_between_writes<T>(plane, slice(plane, _, range(1, 900, channels - 1)), read);
    }
}

} // namespace

int main() {
    share_a_frame(16, 24, 8);
    share_a_frame(384, 640, 2);
    share_an_expression();
    work_in_a_parallel_loop();
    read_beside_a_writer<std::uint8_t>();
    read_beside_a_writer<float>();
    return failures == 0 ? 0 : 1;
}
