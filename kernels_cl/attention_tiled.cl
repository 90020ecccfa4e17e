// Follows attention.cl, for a GPU with local memory.
//
// A group has 32 queries and takes 64 keys at a time. Each of its 8 x 16 work-items has 4 x 4 of those scores, and of the
// same queries' sums RUN columns in every CHUNK.
#define GROUP 128
#define CHUNK (WIDTH < 64 ? WIDTH : 64)
#define RUN (CHUNK / 16)

// Reads a slice of 32 positions of the depth into `to`, which is transposed. What lies beyond the edges is 0.
#define READ_SLICE(to, pitch, lines, WIDEN, from, operand, first_line, line_count)                          \
    _Pragma("unroll") for (int turn = 0; turn < (lines) / 4; ++turn) {                                      \
        const int line = id / 32 + 4 * turn;                                                                \
        const bool is_inside = (first_line) + line < (line_count) && slice + id % 32 < p.depth;             \
        (to)[id % 32 * (pitch) + line] = is_inside ? WIDEN(from[AT(operand, (first_line) + line, slice + id % 32)]) : 0; \
    }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    local float4 staged[64 * 64 / 4], powers[64 * 9], shares[16 * 9];
    local float* const own_queries = (local float*)staged;
    local float* const own_keys = own_queries + 32 * 36;
    const int id = get_local_id(0), down = id / 16, across = id % 16;
    const uint strips = (p.width + WIDTH - 1) / WIDTH, tiles = (p.queries + 31) / 32, group = get_group_id(0);
    const INDEX top = group % tiles * 32, first = group / tiles % strips * WIDTH;
    const INDEX part = group / tiles / strips % (uint)p.parts, batch = group / tiles / strips / (uint)p.parts;
    const Starts starts = starts_of(&p, batch);
    const INDEX end = min(min((part + 1) * p.part_length, p.keys), top + 32 + p.query_offset);

    float4 peaks = LOWEST, totals = 0, sums[WIDTH / 16];
#pragma unroll
    for (int j = 0; j < WIDTH / 16; ++j)
        sums[j] = 0;
    for (INDEX block = part * p.part_length; block < end; block += 64) {
        float4 scores[4] = {0, 0, 0, 0}; // of four queries, for each key
        for (INDEX slice = 0; slice < p.depth; slice += 32) {
            READ_SLICE(own_queries, 36, 32, WIDEN_QUERY, queries, 0, top, p.queries)
            READ_SLICE(own_keys, 68, 64, WIDEN_KEY, keys, 1, block, end)
            barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
            for (int e = 0; e < 32; ++e) {
                const float4 q = staged[e * 9 + down], k = staged[32 * 9 + e * 17 + across];
                scores[0] = QUICK_FMA(q, k.xxxx, scores[0]);
                scores[1] = QUICK_FMA(q, k.yyyy, scores[1]);
                scores[2] = QUICK_FMA(q, k.zzzz, scores[2]);
                scores[3] = QUICK_FMA(q, k.wwww, scores[3]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        float4 next = peaks;
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            const INDEX key = block + 4 * across + j;
#define SCORE(i, raw)                                                \
    (key < end && key <= top + 4 * down + i + p.query_offset         \
         ? masked(raw * scale, mask, AT(3, min(top + 4 * down + i, p.queries - 1), key)) \
         : -INFINITY)
            scores[j] = (float4)(SCORE(0, scores[j].x), SCORE(1, scores[j].y), SCORE(2, scores[j].z), SCORE(3, scores[j].w));
            next = fmax(next, scores[j]);
        }
        shares[across * 9 + down] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int other = 0; other < 16; ++other)
            next = fmax(next, shares[other * 9 + down]);
        const float4 shrinkage = exp(peaks - next);
        peaks = next;
        totals *= shrinkage;
        // The powers, and then the values, lie in an order of the keys that spreads these stores over the banks.
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            const float4 power = exp(scores[j] - peaks);
            totals += power;
            powers[(16 * j + across) * 9 + down] = power;
        }

#pragma unroll
        for (int chunk = 0; chunk < WIDTH / CHUNK; ++chunk) {
#pragma unroll 8
            for (int turn = 0; turn < 64 * CHUNK / GROUP; ++turn) {
                const int line = (turn * GROUP + id) / CHUNK, key = line % 16 * 4 + line / 16;
                const INDEX column = first + chunk * CHUNK + id % CHUNK;
                own_queries[turn * GROUP + id] =
                    block + key < end && column < p.width ? WIDEN_VALUE(values[AT(2, block + key, column)]) : 0;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            float4* const own = sums + chunk * RUN;
#pragma unroll
            for (int j = 0; j < RUN; ++j)
                own[j] = select(own[j] * shrinkage, (float4)0, shrinkage == 0);
#pragma unroll 8
            for (int line = 0; line < 64; ++line) {
                const float4 power = powers[line * 9 + down];
#pragma unroll
                for (int j = 0; j < RUN; ++j) {
                    const float value = own_queries[line * CHUNK + across * RUN + j];
                    own[j] = (float4)(WEIGH(power.x, value, own[j].x), WEIGH(power.y, value, own[j].y),
                                      WEIGH(power.z, value, own[j].z), WEIGH(power.w, value, own[j].w));
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    shares[across * 9 + down] = totals;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals = 0;
    for (int other = 0; other < 16; ++other)
        totals += shares[other * 9 + down];
#define FINISH_ROW(i, lane)                                        \
    if (top + 4 * down + i < p.queries && column < p.width) {      \
        FINISH(top + 4 * down + i, column, sums[j].lane, peaks.lane, totals.lane) \
    }
#pragma unroll
    for (int j = 0; j < WIDTH / 16; ++j) {
        const INDEX column = first + j / RUN * CHUNK + across * RUN + j % RUN;
        FINISH_ROW(0, x)
        FINISH_ROW(1, y)
        FINISH_ROW(2, z)
        FINISH_ROW(3, w)
    }
}
