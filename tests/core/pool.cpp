#include "support/catch.hpp"

#include <weft/core/pool.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

namespace {

/// Its buffers are only distinct addresses.
class LedgerPool final : public weft::detail::Pool {
public:
    LedgerPool() : Pool(this, std::uint64_t{1} << 40U) {}

    std::vector<char> addresses = std::vector<char>(100'000);
    std::size_t made = 0;
    std::vector<void*> freed;

private:
    friend Pool;

    void* allocate(std::size_t /*bytes*/) { return &addresses.at(made++); }
    void deallocate(void* buffer, std::size_t /*bytes*/) noexcept { freed.push_back(buffer); }
};

} // namespace

TEST_CASE("a pool lends the newest buffer of a size, and evicts the oldest of all") {
    using Block = weft::detail::Pool::Block;
    const auto pool = std::make_unique<LedgerPool>();
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same values in every run
    std::vector<Block> lent;
    std::vector<Block> idle;
    std::vector<void*> evicted;
    int mismatches = 0;
    for (const std::size_t alive : {5000U, 100U, 3000U, 0U, 50U}) {
        while (lent.size() < alive) {
            const std::size_t bytes = 64 * (1 + random() % 7);
            const auto newest = std::find_if(idle.rbegin(), idle.rend(), [&](Block b) { return b.bytes == bytes; });
            void* const expected = newest == idle.rend() ? &pool->addresses[pool->made] : newest->buffer;
            if (newest != idle.rend())
                idle.erase(newest.base() - 1);
            lent.push_back(pool->take(bytes));
            mismatches += lent.back().buffer == expected && lent.back().bytes == bytes ? 0 : 1;
        }
        std::shuffle(lent.begin(), lent.end(), random);
        for (; lent.size() > alive; lent.pop_back()) {
            pool->give_back(lent.back().buffer, lent.back().bytes);
            idle.push_back(lent.back());
            if (idle.size() > 4096) {
                evicted.push_back(idle.front().buffer);
                idle.erase(idle.begin());
            }
        }
    }
    CHECK(mismatches == 0);
    CHECK(!evicted.empty());
    pool->release();
    for (const Block& block : idle)
        evicted.push_back(block.buffer);
    CHECK((pool->freed == evicted));
}

TEST_CASE("a large request takes the least buffer that is up to a quarter larger") {
    constexpr std::size_t mib = std::size_t{1} << 20U;
    const auto pool = std::make_unique<LedgerPool>();
    for (const std::size_t bytes : {9 * mib, 10 * mib, 7 * mib, 11 * mib})
        pool->give_back(pool->take(bytes, LedgerPool::Lifetime::lasting).buffer, bytes);
    for (const std::size_t bytes : {9 * mib, 10 * mib, 8 * mib})
        CHECK(pool->take(8 * mib).bytes == bytes);
}
