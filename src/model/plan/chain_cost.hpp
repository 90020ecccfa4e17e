#pragma once

#include <model/plan/chain.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace weft::detail::model {

/// Some consecutive links. One alone runs as an ordinary pass, and has no tiling.
struct ChainChoice {
    std::size_t count;
    ChainTiling tiling;
};

/// Cuts links, each of which feeds the next, into the chains that should take the least time on so many threads.
std::vector<ChainChoice> choose_chains(std::span<const Link> links, int threads);

} // namespace weft::detail::model
