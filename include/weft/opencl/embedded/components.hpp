#pragma once

// Generated from kernels_cl/components.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* components_cl = R"cl(
// Connected components by union-find, after union_find.cl. The stages are one kernel, so that there is one build. In
// most of them a work-item has a segment of a row, of SEGMENT pixels. The pixel at position p is node p + 1.
//
// A root is the first pixel of its region, so counting the roots in raster order gives the labels. `starts` holds the
// number of labels, then the first label of each row, and then that of each segment, less its row's.

enum { START, JOIN, COUNT, SCAN_ROWS, SCAN_IMAGE, NUMBER, MEASURE, FINISH };

// Replaces counts by the sums of those before them and `first`, and returns the sum of all.
uint scan(global uint* counts, uint size, uint first) {
    for (uint i = 0; i < size; ++i) {
        const uint count = counts[i];
        counts[i] = first;
        first += count;
    }
    return first;
}

// Adds to a 64-bit sum with the atomics that every device has.
void add_long(volatile global uint* halves, ulong term) {
#if defined(__ENDIAN_LITTLE__)
    const int low = 0;
#else
    const int low = 1;
#endif
    const uint carry = (uint)((atomic_add(halves + low, (uint)term) + (ulong)(uint)term) >> 32) + (uint)(term >> 32);
    if (carry != 0)
        atomic_add(halves + 1 - low, carry);
}

void clear_row(global int* areas, global int* boxes, global uint* sums, size_t label) {
    areas[label] = 0;
    vstore4((int4)(INT_MAX, INT_MAX, 0, 0), label, boxes);
    vstore4((uint4)(0), label, sums);
}

kernel void weft(int stage, uint items, global const uchar* mask, long mask_offset, uint height, uint width,
                 int diagonals, global uint* parents, global uint* starts, global int* labels, global int* areas,
                 global int* boxes, global uint* sums) {
    if (get_global_id(0) >= items)
        return;
    const uint item = get_global_id(0);
    const uint across = (width + SEGMENT - 1) / SEGMENT;
    global uint* row_starts = starts + 1;
    global uint* segment_starts = row_starts + height;
    if (stage == SCAN_ROWS) {
        row_starts[item] = scan(segment_starts + item * across, across, 0);
        return;
    }
    if (stage == SCAN_IMAGE) {
        starts[0] = scan(row_starts, height, 1);
        return;
    }
    if (stage == FINISH) {
        const int4 box = vload4(item, boxes);
        vstore4(areas[item] == 0 ? (int4)(0) : (int4)(box.xy, box.zw - box.xy), item, boxes);
        return;
    }
    if (stage == NUMBER && item == 0)
        clear_row(areas, boxes, sums, 0);
    if (height == 0)
        return;

    const uint y = item / across;
    const uint left = item % across * SEGMENT;
    const uint right = min(left + SEGMENT, width);
    const uint row = y * width;
    global const uchar* line = mask + mask_offset + row;
    uint label = stage == NUMBER ? row_starts[y] + segment_starts[item] : 0;
    // Each turn takes a run of set pixels, or of background.
    for (uint begin = left, end = left; begin < right; begin = end) {
        const bool is_set = line[begin] != 0;
        while (end < right && (line[end] != 0) == is_set)
            ++end;
        const uint node = row + begin + 1;
        if (stage == MEASURE) {
            const uint root = is_set ? find_root(parents, node) : 0;
            const size_t own = is_set ? labels[root - 1] : 0;
            for (uint x = begin + (root == node); x < end; ++x)
                labels[row + x] = own;
            atomic_add(areas + own, (int)(end - begin));
            atomic_min(boxes + 4 * own, (int)begin);
            atomic_min(boxes + 4 * own + 1, (int)y);
            atomic_max(boxes + 4 * own + 2, (int)end);
            atomic_max(boxes + 4 * own + 3, (int)y + 1);
            add_long(sums + 4 * own, ((ulong)begin + end - 1) * (end - begin) / 2);
            add_long(sums + 4 * own + 2, (ulong)y * (end - begin));
        } else if (is_set && stage == START) {
            for (uint x = begin; x < end; ++x)
                parents[row + x + 1] = node;
        } else if (is_set && stage == JOIN) {
            if (begin > 0 && line[begin - 1] != 0)
                join(parents, node, node - 1);
            const uint first = begin - (diagonals && begin > 0);
            for (uint x = first; y > 0 && x < min(end + diagonals, width); ++x) {
                global const uchar* above = line - width + x;
                if (above[0] != 0 && (x == first || above[-1] == 0))
                    join(parents, node, row - width + x + 1);
            }
        } else if (is_set && parents[node] == node) {
            if (stage == NUMBER) {
                labels[node - 1] = label;
                clear_row(areas, boxes, sums, label);
            }
            ++label;
        }
    }
    if (stage == COUNT)
        segment_starts[item] = label;
}
)cl";

} // namespace weft::detail::embedded
