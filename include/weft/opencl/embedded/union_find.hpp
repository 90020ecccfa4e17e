#pragma once

// Generated from kernels_cl/union_find.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* union_find_cl = R"cl(
// Disjoint sets that many work-items join at the same time. A parent is never greater than its child, and node 0 is
// always a root. Other work-items change the parents meanwhile, so they are read atomically too.

// Halving the path on the way keeps a long edge from taking quadratic time.
uint find_root(volatile global uint* parents, uint node) {
    while (node != 0) {
        const uint parent = atomic_or(parents + node, 0);
        if (parent == node || parent == 0)
            return parent;
        const uint grandparent = atomic_or(parents + parent, 0);
        atomic_min(parents + node, grandparent);
        node = grandparent;
    }
    return 0;
}

void join(volatile global uint* parents, uint a, uint b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        if (a == b || atomic_cmpxchg(parents + max(a, b), max(a, b), min(a, b)) == max(a, b))
            return;
    }
}
)cl";

} // namespace weft::detail::embedded
