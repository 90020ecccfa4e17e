// One level of Lucas-Kanade, with the steps and the rounding of cpu/image/tracker.hpp. It follows border.cl, and PLACE(i, n)
// is the border rule. A group takes one point: its work-items share the window's pixels, add up their exact
// sums, and then all take the same step.

typedef struct {
    global const uchar* pixels;
    int height;
    int width;
    int outside; // the value of a constant border, or -1
} Image;

bool holds(Image image, int y, int x) {
    return y >= 0 && y < image.height && x >= 0 && x < image.width;
}

int pixel(Image image, int y, int x) {
    if (holds(image, y, x))
        return image.pixels[(long)y * image.width + x];
    if (image.outside >= 0)
        return image.outside;
    return image.pixels[(long)PLACE(y, image.height) * image.width + PLACE(x, image.width)];
}

// The pixel, and Scharr's gradients there.
int4 differentiate(Image image, int y, int x) {
    int4 result = (int4)(pixel(image, y, x), 0, 0, 0);
    for (int i = 0; i < 9 && holds(image, y, x); ++i) {
        const int dy = i / 3 - 1;
        const int dx = i % 3 - 1;
        result.yz += (int2)(dx, dy) * (dx * dy == 0 ? 10 : 3) * pixel(image, y + dy, x + dx);
    }
    return result;
}

int4 bilinear_weights(float2 corner) {
    const float2 f = corner - floor(corner);
    const int3 w = convert_int3_rte((float3)(1 - f.x, f.x, 1 - f.x) * (float3)(1 - f.y, 1 - f.y, f.y) * 16384);
    return (int4)(w, 16384 - w.x - w.y - w.z);
}

// The sums over the group, times 2^-20.
float4 sum_group(long4 own, local long4* sums) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    long4 total = 0;
    for (int i = 0; i < get_local_size(0); ++i)
        total += sums[i];
    return convert_float4(total) * 0x1p-20f;
}

// False for NaN too.
bool is_near(float2 corner, Image image, int side, int overhang) {
    const float2 end = convert_float2((int2)(image.width, image.height) - side + overhang);
    return all(corner >= (float)-overhang & corner < end);
}

// `states` are rows of TrackState. `templates` has room for a window for each group.
kernel void weft(global const uchar* previous_pixels, long previous_offset, global const uchar* next_pixels,
                 long next_offset, int height, int width, int outside, global float* states, long first,
                 float scale, int side, int iterations, float least_step, float least_eigenvalue,
                 float least_determinant, int overhang, global short4* templates, local long4* sums) {
    const Image previous = {previous_pixels + previous_offset, height, width, outside};
    const Image next = {next_pixels + next_offset, height, width, outside};
    global float* state = states + 5 * (first + get_group_id(0));
    global short4* window = templates + get_group_id(0) * side * side;
    const float half_side = (side - 1) * 0.5f;
    const float2 from = vload2(0, state) * scale - half_side;
    float2 estimate = vload2(1, state) * 2;
    bool found = is_near(from, previous, side, overhang);

    long4 own = 0;
    for (int i = get_local_id(0); found && i < side * side; i += get_local_size(0)) {
        const int2 at = convert_int2(floor(from)) + (int2)(i % side, i / side);
        int4 weights = bilinear_weights(from);
        int4 sum = (int4)(1 << 8, 1 << 13, 1 << 13, 0);
        for (int tap = 0; tap < 4; ++tap, weights = weights.yzwx)
            sum += weights.x * differentiate(previous, at.y + tap / 2, at.x + tap % 2);
        sum >>= (int4)(9, 14, 14, 0);
        window[i] = convert_short4(sum);
        own += convert_long4(sum.yyzw * sum.yzzw);
    }
    const float4 moments = sum_group(own, sums);
    const float xx = moments.x;
    const float xy = moments.y;
    const float yy = moments.z;
    const float determinant = xx * yy - xy * xy;
    const float spread = sqrt((xx - yy) * (xx - yy) + 4 * xy * xy);
    found = found && (xx + yy - spread) / (2 * side * side) >= least_eigenvalue && determinant >= least_determinant;

    const float inverse = 1 / determinant;
    float2 to = estimate - half_side;
    float2 last_step = 0;
    bool moves = found;
    for (int iteration = 0; iteration < iterations && moves; ++iteration) {
        found = is_near(to, next, side, overhang);
        own = 0;
        for (int i = get_local_id(0); found && i < side * side; i += get_local_size(0)) {
            const int2 at = convert_int2(floor(to)) + (int2)(i % side, i / side);
            int4 weights = bilinear_weights(to);
            int sum = 1 << 8;
            for (int tap = 0; tap < 4; ++tap, weights = weights.yzwx)
                sum += weights.x * pixel(next, at.y + tap / 2, at.x + tap % 2);
            const int4 known = convert_int4(window[i]);
            own.xy += convert_long2(((sum >> 9) - known.x) * known.yz);
        }
        const float4 b = sum_group(own, sums);
        const float2 step = (float2)(xy * b.y - yy * b.x, xy * b.x - xx * b.y) * inverse;
        const bool is_short = step.x * step.x + step.y * step.y <= least_step;
        const bool swings = !is_short && iteration > 0 && all(fabs(step + last_step) < 0.01f);
        to += step;
        if (found)
            estimate = swings ? to + half_side - step * 0.5f : to + half_side;
        moves = found && !is_short && !swings;
        last_step = step;
    }

    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        vstore2(estimate, 1, state);
        state[4] = found && is_near(estimate - half_side, next, side, overhang) ? 1 : 0;
    }
}
