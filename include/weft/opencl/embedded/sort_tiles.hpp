#pragma once

// Generated from kernels_cl/sort_tiles.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* sort_tiles_cl = R"cl(
// Sorts chunks of rows, each by a team of work-items: a power of two, up to the whole group. A work-item reads `depth`
// elements and keeps the least RUN of them, so a depth above RUN is right only if no more than RUN are wanted.
//
// It reads rows of `width` from `from`, or else the elements. It writes the least `kept` of each chunk to `to`, or else
// the results.

kernel void weft(CODE_PARAMETERS, ROW_PARAMETERS, global const Item* from, global Item* to, long width, long chunks,
                 long all_chunks, int team, int depth, int kept, local Item* tile) {
    const Code code = CODE;
    const int id = get_local_id(0);
    const int group_size = get_local_size(0);
    const int member = id & (team - 1);
    const int team_bits = 31 - clz(team);
    const long first_chunk = (long)get_group_id(0) * (group_size >> team_bits);
    const long chunk = first_chunk + (id >> team_bits);
    const long row = chunks == 1 ? chunk : chunk / chunks;
    const long start = (chunk - row * chunks) * team * depth;
    const int count = chunk < all_chunks ? (int)min(width - start, (long)team * depth) : 0;

    Item run[RUN];
#pragma unroll
    for (int n = 0; n < RUN; ++n)
        run[n] = PADDING;
    for (int first = member; first < count; first += RUN * team) {
        Item fresh[RUN];
#pragma unroll
        for (int n = 0; n < RUN; ++n) {
            // Reading the last one again keeps the loads free of branches, so that they overlap.
            const long position = row * width + start + min(first + n * team, count - 1);
            fresh[n] = from ? load_item(from, position) : (Item)load_bits(&code, elements, elements_at + position);
        }
#pragma unroll
        for (int n = 0; n < RUN; ++n) {
            const int place = first + n * team;
            Item item = from ? fresh[n] : ITEM(key_of(&code, LOW_WORD(fresh[n])), start + place);
            if (place < count && BEFORE(item, run[RUN - 1])) {
#pragma unroll
                for (int m = 0; m < RUN; ++m) {
                    const Item held = run[m];
                    const bool displaces = BEFORE(item, held);
                    run[m] = displaces ? item : held;
                    item = displaces ? held : item;
                }
            }
        }
    }

    store_run(tile, run);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int side = 1; side < team; side *= 2) {
        const int begin = (id & -(2 * side)) * RUN;
        const int skip = id * RUN - begin;
        // The first `kept` of a merger depend on no more than the first `kept` of either side.
        if (skip < kept)
            merge_run(tile, begin, begin + side * RUN, begin + 2 * side * RUN, skip, run);
        barrier(CLK_LOCAL_MEM_FENCE);
        store_run(tile, run);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const int results = (int)min((long)(group_size >> team_bits), all_chunks - first_chunk) * kept;
    for (int result = id; result < results; result += group_size) {
        const int which = (uint)result / (uint)kept;
        const int place = result - which * kept;
        const Item item = tile[which * team * RUN + place];
        if (to)
            store_item(to, first_chunk * kept + result, item);
        else
            write_result(&code, ROWS, first_chunk + which, place, item);
    }
}
)cl";

} // namespace weft::detail::embedded
