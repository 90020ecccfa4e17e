// Faults of threads and of the heap that take more than a failed call to show.

#include "faults/attempt.hpp"
#include "support/child.hpp"
#include "support/workload.hpp"

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <thread>

TEST_CASE("threads that cannot be started leave the work to the others, and are started later") {
    const test::Frame<wf::Cpu> frame(1024, 1024);
    const auto map = test::workload<wf::Cpu>().front();
    const test::Threads threads(4);
    const wf::Tensor<float> expected = test::result_of(map, frame);
    for (const int started : {0, 1, 2}) {
        CHECK(test::holds_in_child([&] { // which has no workers yet
            bool is_right = true;
            const auto refuses = [&](std::int64_t first) {
                const auto compute = [&] { is_right = test::same(test::result_of(map, frame), expected) && is_right; };
                const faults::Outcome outcome = faults::attempt({"pthread_create", EAGAIN, first, true}, compute);
                return !outcome.call.empty() && outcome.error.empty();
            };
            return refuses(started) && refuses(0) && !refuses(3 - started) && !refuses(0) && is_right;
        }));
    }
}

TEST_CASE("an exception on a worker reaches the caller, after every task has stopped") {
    const auto caller = std::this_thread::get_id();
    for (int round = 0; round < 20; ++round) {
        std::atomic<int> running = 0;
        std::atomic<bool> has_thrown = false;
        const auto task = [&](std::int64_t /*number*/, int /*slot*/) {
            if (std::this_thread::get_id() != caller && !has_thrown.exchange(true))
                throw std::range_error("on a worker");
            ++running;
            while (!has_thrown)
                std::this_thread::yield();
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            --running;
        };
        CHECK_ERROR(std::range_error, "on a worker", wf::detail::parallel_for(64, 4, task));
        CHECK(running == 0);
    }
}

TEST_CASE("idle buffers make room for a new one, and a new-handler may release them") {
    const auto idle_bytes = [] {
        const std::int64_t held = faults::holdings()["bytes"];
        return held - faults::settled<wf::Cpu>()["bytes"];
    };
    const auto replace = [] {
        static_cast<void>(wf::empty<float>({1 << 20}));
        static_cast<void>(wf::empty<float>({1 << 10}));
    };
    faults::settled<wf::Cpu>();
    faults::attempt({"none", 0}, replace);
    CHECK(idle_bytes() > 4 << 20);
    // The first tensor takes a block for its owner, which the second uses again, and each takes one for its elements.
    CHECK(faults::attempt({"malloc", 1, 2}, replace).error.empty());
    CHECK(idle_bytes() < 1 << 20);

    CHECK(test::holds_in_child([&] {
        std::set_new_handler([] { wf::release_memory(); });
        return faults::attempt({"malloc", 1, 2}, replace).error.empty() && idle_bytes() < 1 << 20;
    }));
}

TEST_CASE("release_memory frees the blocks that workers keep") {
    const auto caller = std::this_thread::get_id();
    std::atomic<bool> has_come = false;
    const auto task = [&](std::int64_t /*number*/, int /*slot*/) {
        if (std::this_thread::get_id() != caller) {
            const wf::detail::List<char> list(300'000);
            has_come = true;
        }
        while (!has_come)
            std::this_thread::yield();
    };
    const faults::Holdings before = faults::settled<wf::Cpu>();
    faults::attempt({"none", 0}, [&] { wf::detail::parallel_for(2, 2, task); });
    CHECK(faults::holdings()["bytes"] - before.at("bytes") >= 300'000);
    CHECK(faults::leaks_since<wf::Cpu>(before) == test::no_difference);
}

TEST_CASE("a child may use a layer that another thread was packing when it was forked") {
    const wf::detail::PackedForms forms;
    std::atomic<int> stage = 0;
    std::thread packer([&] {
        forms.get(1, [&] {
            stage = 1;
            while (stage != 2)
                std::this_thread::yield();
            return wf::detail::Source();
        });
    });
    while (stage != 1)
        std::this_thread::yield();
    CHECK(test::holds_in_child([&] { return forms.get(1, [] { return wf::detail::Source(); }).is_index(); }));
    stage = 2;
    packer.join();
}
