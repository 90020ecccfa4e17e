#include "support/child.hpp"
#include "support/tensors.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

using test::contains;
using test::holds_in_child;

namespace {

bool computes_on_threads() {
    const wf::Tensor<int> doubled = wf::arange(1 << 20) * 2;
    for (int i = 0; i < 1 << 20; ++i) {
        if (doubled(i) != 2 * i)
            return false;
    }
    return true;
}

/// What `num_threads` makes of a setting, in a process that has not chosen a number yet.
std::string threads_under(const char* setting) {
    setenv("WEFT_NUM_THREADS", setting, 1);
    wf::detail::thread_limit = 0;
    std::string count;
    const std::string error = test::message_of<wf::ValueError>([&] { count = std::to_string(wf::num_threads()); });
    return count.empty() ? error : count;
}

} // namespace

TEST_CASE("threads are used only when the work pays for them") {
    const test::Threads threads(5);
    CHECK(wf::num_threads() == 5);
    CHECK(contains(wf::explain(wf::empty<float>({1000}) * 2), " 1 thread\n"));
    CHECK(contains(wf::explain(wf::empty<float>({4'000'000}) * 2), " 5 threads\n"));
    // Arithmetic counts as well as bytes.
    CHECK(contains(wf::explain(wf::empty<float>({50'000}) * 2), " 1 thread\n"));
    CHECK(contains(wf::explain(exp(wf::empty<float>({50'000}))), " 5 threads\n"));
}

TEST_CASE("each task runs once, and no two at a time share a slot") {
    for (int round = 0; round < 300; ++round) {
        const int slots = 2 + round % 7;
        std::vector<std::atomic<int>> runs(static_cast<std::size_t>(1 + round % 23));
        std::vector<std::atomic<int>> users(static_cast<std::size_t>(slots));
        std::atomic<bool> is_shared = false;
        wf::detail::parallel_for(std::ssize(runs), slots, [&](std::int64_t task, int slot) {
            is_shared = ++users.at(static_cast<std::size_t>(slot)) != 1 || is_shared;
            ++runs.at(static_cast<std::size_t>(task));
            // Now and then, the others have time to fall asleep.
            if (round % 50 == 0)
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
            --users.at(static_cast<std::size_t>(slot));
        });
        REQUIRE_FALSE(is_shared);
        REQUIRE(std::count(runs.begin(), runs.end(), 1) == std::ssize(runs));
    }
}

TEST_CASE("an executor takes the place of the workers, in its scope and on its thread") {
    struct Backwards {
        int size;
        int most_parts = 0;

        [[nodiscard]] int threads() const { return size; }
        void run(int count, const wf::ParallelWork& work) {
            most_parts = std::max(most_parts, count);
            for (int part = count; part-- > 0;)
                std::thread(work, part).join();
        }
    };
    const test::Threads threads(2);
    Backwards outer{7};
    Backwards inner{3};
    {
        const wf::ExecutorScope scope(outer);
        {
            const wf::ExecutorScope nested(inner);
            CHECK(computes_on_threads());
        }
        CHECK(outer.most_parts == 0);
        CHECK(computes_on_threads());
        int elsewhere = 0;
        std::thread([&] { elsewhere = wf::num_threads(); }).join();
        CHECK(elsewhere == 2);
        const auto refuse = [](std::int64_t /*task*/, int /*slot*/) { throw wf::ValueError("refused"); };
        CHECK_ERROR(wf::ValueError, "refused", wf::detail::parallel_for(9, 3, refuse));
    }
    CHECK(inner.most_parts == 3);
    CHECK(outer.most_parts == 7);
    CHECK(wf::num_threads() == 2);
    Backwards none{0};
    CHECK_ERROR(wf::ValueError, "ExecutorScope: an executor needs at least one thread, not 0", wf::ExecutorScope{none});
}

TEST_CASE("any number of threads gives the same result") {
    for (const int count : {1, 2, 3, 16}) {
        const test::Threads threads(count);
        CHECK(computes_on_threads());
    }
}

TEST_CASE("the number of threads is checked") {
    CHECK_ERROR(wf::ValueError, "set_num_threads: the count must be from 1 to 1024, not 0", wf::set_num_threads(0));
    CHECK(holds_in_child([] { return threads_under("3") == "3"; }));
    for (const std::string bad : {"0", "-1", "2x", "many", "99999999999"}) {
        const std::string message = "WEFT_NUM_THREADS: must be a number from 1 to 1024, not \"" + bad + "\"";
        CHECK(holds_in_child([&] { return threads_under(bad.c_str()) == message; }));
    }
}

TEST_CASE("a forked child computes, even if the parent was computing") {
    const test::Threads threads(3);
    REQUIRE(computes_on_threads());
    std::atomic<bool> stop = false;
    std::atomic<bool> parent_is_right = true;
    std::thread busy([&] {
        while (!stop)
            parent_is_right = parent_is_right && computes_on_threads();
    });
    for (int round = 0; round < 10; ++round)
        CHECK(holds_in_child(computes_on_threads));
    stop = true;
    busy.join();
    CHECK(parent_is_right);
}
