// Follows index_loop.cl and atomic_sum.cl. Adds floats as integers, which is exact, and so the same in any order.
//
// The exponents from the highest among the terms down are divided into bands of `width`. Each band has a plane of
// 64-bit sums, one for each of the `size` elements that the target spans, and a term goes to the plane of its own band.
// There is room for `planes` of them, so a round of adding and flushing takes the bands from `first_band` on.
//
// A trial is made before the indices have been checked. It is refused, with the target unchanged, if one is out of
// range or if a term would have to be added at once.

// As ExactScatter::Step.
enum { step_reset, step_survey, step_clear, step_add, step_flush };

// What `state` holds.
enum { highest_exponent, lowest_exponent, has_negative_zero, is_refused };

#define SIGN 0x80000000u
#define EACH(i, count) for (ulong i = get_global_id(0); i < (count); i += get_global_size(0))

// Denormals have the unit of the lowest normal numbers.
int exponent_of(uint bits) {
    return max((int)(bits >> 23 & 255), 1);
}

bool has_digits(uint bits) {
    return (bits & ~SIGN) != 0 && exponent_of(bits) != 255;
}

// For zeros, infinities and NaNs, whose order does not matter. They change a sum at most three times.
void add_at_once(global float* sum, float term) {
    for (uint expected = 0;;) {
        const float next = as_float(expected) + term;
        const uint found = atomic_cmpxchg((volatile global uint*)sum, expected, isnan(next) ? ~SIGN : as_uint(next));
        if (found == expected)
            return;
        expected = found;
    }
}

// One element's sums, which lie `size` apart. The first is that of the band from exponent `top` down.
float add_planes(global const long* sums, ulong size, int planes, int width, int top) {
    float sum = 0;
    for (int plane = planes - 1; plane >= 0; --plane)
        sum += ldexp(convert_float(sums[plane * size]), top - (plane + 1) * width + 1 - 150);
    return sum;
}

kernel void weft(global float* target, long lowest, long first, ulong size, global const INDEX* restrict indices,
                 long index_offset, global const uint* restrict values, long value_offset, ulong count, long extent,
                 long stride, int mode, global int* state, global long* sums, int width, int planes, int is_trial,
                 ulong dense_count, int first_band, int step EACH_AXIS(AXIS_PARAMETERS)) {
    const Axis axes[] = {EACH_AXIS(AXIS_VALUE)};
    local int range[2];
    if (get_local_id(0) == 0) {
        range[0] = 0;
        range[1] = 255;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step == step_survey) {
        int high = 0, low = 255;
        const ulong end = dense_count != 0 ? dense_count : count;
        for (ulong i = get_global_id(0); i < end; i += 8 * get_global_size(0)) {
            uint batch[8];
#pragma unroll
            for (int n = 0; n < 8; ++n) {
                const ulong own = min(i + n * get_global_size(0), end - 1);
                batch[n] = values[value_offset + (dense_count != 0 ? (long)own : locate(axes, RANK, own).value)];
            }
#pragma unroll
            for (int n = 0; n < 8; ++n) {
                high = max(high, has_digits(batch[n]) ? exponent_of(batch[n]) : 0);
                low = min(low, has_digits(batch[n]) ? exponent_of(batch[n]) : 255);
            }
        }
        atomic_max(range, high);
        atomic_min(range + 1, low);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step <= step_survey) {
        if (get_local_id(0) == 0 && step == step_reset) {
            state[highest_exponent] = state[has_negative_zero] = state[is_refused] = 0;
            state[lowest_exponent] = 255;
        } else if (get_local_id(0) == 0) {
            atomic_max(state + highest_exponent, range[0]);
            atomic_min(state + lowest_exponent, range[1]);
        }
        return;
    }

    const int top = state[highest_exponent] - first_band * width;
    const int left = top < state[lowest_exponent] ? 0 : (top - state[lowest_exponent]) / width + 1;
    const int used = min(left, planes);
    if (step == step_clear) {
        EACH(i, size) {
            for (int plane = 0; plane < used; ++plane)
                sums[plane * size + i] = 0;
            if (as_uint(target[lowest + i]) == SIGN)
                atomic_or(state + has_negative_zero, 1);
        }
    } else if (step == step_add && (first_band == 0 || used > 0)) {
        const bool clears_signs = state[has_negative_zero] != 0;
        bool refuses = false;
        EACH(i, count) {
            const Place place = locate(axes, RANK, i);
            const uint bits = values[value_offset + place.value];
            const long position = resolve(indices[index_offset + place.index], extent, mode);
            const long at = first + place.base + position * stride;
            const int exponent = exponent_of(bits);
            const bool is_special = exponent == 255 || (clears_signs && bits != SIGN);
            if (position < 0 || (is_trial && is_special)) {
                refuses = is_trial;
                continue;
            }
            if (first_band == 0 && is_special)
                add_at_once(target + lowest + at, exponent == 255 ? as_float(bits) : 0.0f);
            const uint depth = top - exponent;
            if (!has_digits(bits) || depth >= used * width)
                continue;
            const uint plane = depth / width;
            const long digits = (long)((bits & 0x7fffff) | ((bits & 0x7f800000) != 0 ? 0x800000 : 0))
                                << (width - 1 - (depth - plane * width));
            add_wide((global ulong*)sums + (plane * size + at), bits & SIGN ? -digits : digits);
        }
        if (refuses)
            atomic_or(state + is_refused, 1);
    } else if (step == step_flush && used > 0 && !state[is_refused]) {
        EACH(i, size) {
            const float sum = add_planes(sums + i, size, used, width, top);
            global float* const total = target + lowest + i;
            // The terms may overflow, and yet not with the target.
            if (!isfinite(sum) && isfinite(*total))
                *total = ldexp(ldexp(*total, -64) + add_planes(sums + i, size, used, width, top - 64), 64);
            else if (sum != 0 && isfinite(*total))
                *total += sum;
            for (int plane = 0; left > planes && plane < used; ++plane)
                sums[plane * size + i] = 0;
        }
    }
}
