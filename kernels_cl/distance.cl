// The Euclidean distance transform, in two launches. First each work-item finds the distances along a column, which it
// leaves in the target as integers. Then each finds the lower envelope of parabolas along a row, as the CPU does.

// A column distance of at least this means that the column has no 0.
#define NONE (1 << 24)

long squared_distance(int2 vertex, long x) {
    return (x - vertex.x) * (x - vertex.x) + (long)vertex.y * vertex.y;
}

kernel void weft(int along_rows, global const uchar* mask, long mask_offset, long height, long width,
                 global int2* vertices, global int* target, long target_offset) {
    const long item = get_global_id(0);
    if (item >= (along_rows ? height : width))
        return;
    global int* cells = target + target_offset;
    if (!along_rows) {
        int distance = NONE;
        for (long at = item; at < height * width; at += width)
            cells[at] = distance = mask[mask_offset + at] != 0 ? distance + 1 : 0;
        for (long at = item + (height - 2) * width; at >= 0; at -= width)
            cells[at] = distance = min(cells[at], distance + 1);
        return;
    }
    global int* line = cells + item * width;
    global int2* hull = vertices + item * width;
    long count = 0;
    for (long x = 0; x < width; ++x) {
        const int2 next = (int2)((int)x, line[x]);
        if (next.y >= NONE)
            continue;
        for (; count >= 2; --count) {
            const int2 before = hull[count - 2];
            const int2 last = hull[count - 1];
            const long lifted = squared_distance(last, 0);
            if ((lifted - squared_distance(before, 0)) * (x - last.x) <
                (squared_distance(next, 0) - lifted) * (last.x - before.x))
                break;
        }
        hull[count++] = next;
    }
    for (long x = 0, vertex = 0; x < width; ++x) {
        while (vertex + 1 < count && squared_distance(hull[vertex + 1], x) <= squared_distance(hull[vertex], x))
            ++vertex;
        line[x] = as_int(count == 0 ? INFINITY : sqrt((float)squared_distance(hull[vertex], x)));
    }
}
