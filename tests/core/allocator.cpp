#include "support/tensors.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace {

/// Sets the allocator until the end of the scope.
struct AllocatorInUse {
    explicit AllocatorInUse(wf::Allocator& allocator) : previous(wf::set_allocator(&allocator)) {}
    AllocatorInUse(const AllocatorInUse&) = delete;
    AllocatorInUse& operator=(const AllocatorInUse&) = delete;
    ~AllocatorInUse() { wf::set_allocator(previous); }

    wf::Allocator* previous;
};

} // namespace

TEST_CASE("an arena gives the first gap that fits, as a map of its granules does") {
    constexpr std::size_t granules = 200;
    alignas(64) std::array<std::byte, 64 * granules + 70> memory{};
    wf::Arena arena{std::span(memory).subspan(1)};
    REQUIRE(arena.capacity() == 64 * granules);
    std::byte* const start = memory.data() + 64;
    std::array<bool, granules> is_lent{};
    std::vector<std::span<std::byte>> lent;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same values in every run
    std::size_t peak = 0;
    int refusals = 0;
    for (int step = 0; step < 3000; ++step) {
        if (!lent.empty() && random() % 5 < 2) {
            std::swap(lent[random() % lent.size()], lent.back());
            arena.deallocate(lent.back().data(), lent.back().size());
            std::fill_n(is_lent.begin() + (lent.back().data() - start) / 64, (lent.back().size() + 63) / 64, false);
            lent.pop_back();
            continue;
        }
        const std::size_t bytes = 1 + random() % 900;
        const std::size_t count = (bytes + 63) / 64;
        const auto gap = std::search_n(is_lent.begin(), is_lent.end(), count, false);
        void* const expected = gap == is_lent.end() ? nullptr : start + 64 * (gap - is_lent.begin());
        REQUIRE(arena.allocate(bytes) == expected);
        refusals += expected == nullptr ? 1 : 0;
        if (expected != nullptr) {
            std::ranges::fill(lent.emplace_back(static_cast<std::byte*>(expected), bytes), std::byte{0xff});
            peak = std::max(peak, 64 * static_cast<std::size_t>(std::fill_n(gap, count, true) - is_lent.begin()));
        }
    }
    CHECK(refusals > 0);
    CHECK(arena.peak_bytes() == peak);
    CHECK(arena.used_bytes() == 64 * static_cast<std::size_t>(std::ranges::count(is_lent, true)));
    CHECK(arena.allocate(SIZE_MAX) == nullptr);
    CHECK(wf::Arena({}).allocate(0) == nullptr);
}

TEST_CASE("tensors come from the user's allocator, and go back to the one that they came from") {
    alignas(64) std::array<std::byte, 4096> memory{};
    wf::Arena arena(memory);
    wf::Tensor<float> earlier = wf::empty<float>({100});
    wf::Tensor<float> inside;
    {
        const AllocatorInUse scope(arena);
        inside = wf::empty<float>({100});
        earlier = wf::Tensor<float>();
        CHECK(static_cast<void*>(inside.data()) == memory.data());
        CHECK(arena.used_bytes() == 448);
        CHECK_ERROR(wf::DeviceError, "allocate: the allocator has no room for 4032 bytes", wf::empty<float>({1000}));
    }
    inside = wf::empty<float>({1000});
    CHECK(arena.used_bytes() == 0);
}

TEST_CASE("an allocator that ignores the alignment is refused") {
    struct Crooked final : wf::Allocator {
        alignas(64) std::array<std::byte, 128> memory{};
        int lent = 0;

        void* allocate(std::size_t /*bytes*/) override { return ++lent, &memory[8]; }
        void deallocate(void* /*buffer*/, std::size_t /*bytes*/) noexcept override { --lent; }
    } crooked;
    const AllocatorInUse scope(crooked);
    CHECK_ERROR(wf::ValueError, "allocate: the allocator gave memory that is not aligned to 64 bytes",
                wf::empty<float>({2}));
    CHECK(crooked.lent == 0);
}
