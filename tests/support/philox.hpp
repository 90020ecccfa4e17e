#pragma once

// Philox 4x32-10, one block at a time.

#include "support/array.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace test {

using Words = std::array<std::uint32_t, 4>;

constexpr Words philox(std::uint64_t position, std::uint64_t stream, std::uint64_t seed) {
    const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
    Words w{low(position), low(position >> 32U), low(stream), low(stream >> 32U)};
    for (std::uint32_t round = 0; round < 10; ++round) {
        const std::uint64_t p = std::uint64_t{0xD2511F53} * w[0];
        const std::uint64_t q = std::uint64_t{0xCD9E8D57} * w[2];
        w = {low(q >> 32U) ^ w[1] ^ (low(seed) + round * 0x9E3779B9), low(q),
             low(p >> 32U) ^ w[3] ^ (low(seed >> 32U) + round * 0xBB67AE85), low(p)};
    }
    return w;
}

inline std::uint64_t joined(std::uint32_t high, std::uint32_t low) {
    return std::uint64_t{high} << 32U | low;
}

/// The normal number of a block.
inline Real box_muller(const Words& w) {
    const auto unit = [](std::uint64_t bits) { return std::ldexp(static_cast<Real>(bits >> 12U) + 0.5L, -52); };
    return std::sqrt(-2 * std::log(unit(joined(w[0], w[1])))) *
           std::sin(std::numbers::pi_v<Real> * (unit(joined(w[2], w[3])) - 0.5L));
}

} // namespace test
