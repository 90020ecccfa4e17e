// Rows of `tiles` tiles hold sorted runs of `side` tiles, which are about to be merged in pairs. For each tile of the
// result, this finds how many items of the pair's first run come before it.

kernel void weft(global const Item* items, global long* splits, long tiles, long all_tiles, long side, int tile_size) {
    const long tile = get_global_id(0);
    if (tile >= all_tiles)
        return;
    const long in_row = tile % tiles;
    const long in_pair = in_row & (2 * side - 1);
    const long pair_tiles = min(2 * side, tiles - (in_row - in_pair));
    const long first_size = min(side, pair_tiles) * tile_size;
    const long skip = in_pair * tile_size;
    const long first = (tile - in_pair) * tile_size;
    long low = max(0l, skip - (pair_tiles * tile_size - first_size));
    long high = min(skip, first_size);
    while (low < high) {
        const long taken = (low + high) >> 1;
        const Item a = load_item(items, first + taken);
        const Item b = load_item(items, first + first_size + skip - 1 - taken);
        if (BEFORE(b, a))
            high = taken;
        else
            low = taken + 1;
    }
    splits[tile] = low;
}
