// Merges sorted runs of `side` tiles in pairs. Each group makes one tile, from the two stretches that sort_splits.cl
// has found, and writes it to `to`, or else as results.

kernel void weft(CODE_PARAMETERS, ROW_PARAMETERS, global const Item* from, global Item* to, global const long* splits,
                 long tiles, long side, local Item* tile) {
    const Code code = CODE;
    const int id = get_local_id(0);
    const int group_size = get_local_size(0);
    const int tile_size = group_size * RUN;
    const long number = get_group_id(0);
    const long row = number / tiles;
    const long in_row = number - row * tiles;
    const long in_pair = in_row & (2 * side - 1);
    const long pair_tiles = min(2 * side, tiles - (in_row - in_pair));
    const long first_size = min(side, pair_tiles) * tile_size;
    const long split = splits[number];
    const int middle = (int)((in_pair + 1 < pair_tiles ? splits[number + 1] : first_size) - split);
    const long first = (number - in_pair) * tile_size + split;
    const long second = number * tile_size + first_size - split;

    Item run[RUN];
#pragma unroll
    for (int n = 0; n < RUN; ++n) {
        const int place = n * group_size + id;
        run[n] = load_item(from, place < middle ? first + place : second + place - middle);
    }
#pragma unroll
    for (int n = 0; n < RUN; ++n)
        tile[n * group_size + id] = run[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    merge_run(tile, 0, middle, tile_size, id * RUN, run);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_run(tile, run);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int place = id; place < tile_size; place += group_size) {
        if (to)
            store_item(to, number * tile_size + place, tile[place]);
        else if (in_row * tile_size + place < keep)
            write_result(&code, ROWS, row, in_row * tile_size + place, tile[place]);
    }
}
