#pragma once

// Generated from kernels_cl/bilateral.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* bilateral_cl = R"cl(
// The bilateral filter of CHANNELS padded planes of PIXEL. Each work-item has one pixel.

kernel void weft(global const PIXEL* planes, long offset, long rows, long pitch, int radius, float spatial, float range,
                 global PIXEL* target, long target_offset, long height, long width) {
    const long pixel = get_global_id(0);
    if (pixel >= height * width)
        return;
    global const PIXEL* centre = planes + offset + (pixel / width + radius) * pitch + pixel % width + radius;
    float own[CHANNELS];
    float sums[CHANNELS];
    for (int c = 0; c < CHANNELS; ++c) {
        own[c] = centre[c * rows * pitch];
        sums[c] = 0;
    }
    float total = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            const int squared = dy * dy + dx * dx;
            if (squared > radius * radius)
                continue;
            float change[CHANNELS];
            float distance = 0;
            for (int c = 0; c < CHANNELS; ++c) {
                change[c] = centre[(c * rows + dy) * pitch + dx] - own[c];
                distance += fabs(change[c]);
            }
            const float weight = exp2(distance * range * distance + squared * spatial);
            for (int c = 0; c < CHANNELS; ++c)
                sums[c] += weight * change[c];
            total += weight;
        }
    }
    for (int c = 0; c < CHANNELS; ++c) {
        const float mean = own[c] + sums[c] / total;
        target[target_offset + c * height * width + pixel] = (PIXEL)(sizeof(PIXEL) == 1 ? mean + 0.5f : mean);
    }
}
)cl";

} // namespace weft::detail::embedded
