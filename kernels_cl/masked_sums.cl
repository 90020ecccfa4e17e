// Follows product.cl. Each work-item copies one sum of the plain product. If that is NaN, it adds the terms again, and
// leaves out those whose weight, on the left, is 0.

kernel void weft(PARAMETERS, global const SUM* restrict sums) {
    const INDEX id = get_global_id(0);
    if (id >= g.batches * g.rows * g.columns)
        return;
    const INDEX column = id % g.columns;
    const INDEX row = id / g.columns % g.rows;
    const INDEX batch = id / g.columns / g.rows;
    SUM sum = sums[id];
    if (isnan(sum)) {
        const Starts starts = starts_of(&g, batch);
        const INDEX weights = patch_of(&g, starts.left, row).at;
        const INDEX values = starts.right + column * g.right.line;
        sum = 0;
        for (INDEX k = 0; k < g.channels; ++k) {
            const SUM weight = READ_LEFT(weights + k * g.left.channel);
            if (weight != 0)
                sum = MULTIPLY_ADD(weight, READ_RIGHT(values + k * g.right.channel), sum);
        }
    }
    finish(batch, row, column, &sum EPILOGUE_ARGUMENTS);
}
