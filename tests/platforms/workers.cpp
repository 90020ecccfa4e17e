// What weft asks of the system's threads. cpu/runtime/ tests the rest, with POSIX's functions.

#include "support/tensors.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdint>
#include <set>
#include <thread>
#include <vector>

TEST_CASE("workers run at the same time, wake from their sleep, and have the caller's rounding mode") {
    CHECK(wf::detail::usable_cores() >= 1);
    for (const int mode : {FE_UPWARD, FE_TONEAREST, FE_TOWARDZERO}) {
        std::atomic<int> arrived = 0;
        std::vector<std::thread::id> threads(4);
        std::vector<int> modes(4);
        std::fesetround(mode);
        wf::detail::parallel_for(4, 4, [&](std::int64_t task, int /*slot*/) {
            threads[static_cast<std::size_t>(task)] = std::this_thread::get_id();
            modes[static_cast<std::size_t>(task)] = std::fegetround();
            for (++arrived; arrived < 4;)
                std::this_thread::yield();
        });
        std::fesetround(FE_TONEAREST);
        CHECK(std::set(threads.begin(), threads.end()).size() == 4);
        CHECK(modes == std::vector<int>(4, mode));
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
}

TEST_CASE("a worker's exception reaches the caller") {
    const auto refuse = [](std::int64_t /*task*/, int /*slot*/) { throw wf::ValueError("refused"); };
    CHECK_ERROR(wf::ValueError, "refused", wf::detail::parallel_for(9, 3, refuse));
}

TEST_CASE("threads that come and go compute at the same time") {
    const test::Threads limit(3);
    std::atomic<int> right = 0;
    for (int round = 0; round < 4; ++round) {
        std::vector<std::thread> callers;
        callers.reserve(4);
        for (int i = 0; i < 4; ++i) {
            callers.emplace_back([&, i] {
                const wf::Tensor<float> x = wf::full<float>({600, 600}, i);
                const wf::Tensor<float> doubled = x + transpose(x);
                right += std::ranges::count(doubled, static_cast<float>(2 * i)) == doubled.size() ? 1 : 0;
            });
        }
        for (std::thread& caller : callers)
            caller.join();
    }
    CHECK(right == 16);
}

TEST_CASE("the system gives a new seed each time") {
    CHECK(wf::detail::seed_of({}) != wf::detail::seed_of({}));
}
