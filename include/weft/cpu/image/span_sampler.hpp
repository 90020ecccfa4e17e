#pragma once

// The inner loop of sampling. Pixels are gathered as words of four bytes, which hold several channels, or the two
// neighbours of a small pixel.

#include <weft/core/config.hpp>
#include <weft/cpu/image/word_image.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/expr/image/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Adjacent pixels of the result. Each array has room for whole packs, and `pixels` for one register more.
struct SampledSpan {
    static constexpr std::size_t most = 256;

    const float* u;
    const float* v;
    Index count;
    std::byte* pixels;
    Index ahead; ///< how many bytes further on in the image a later row is likely to read
};

/// Samples a span of pixels. `IsGray` is for one channel.
template <class R, bool IsGray>
class SpanSampler {
    using T = typename R::Pixel;
    using Ints = WordImage::Ints;
    using Words = WordImage::Words;
    static constexpr std::size_t lanes = WordImage::lanes;
    using Domain = simd::PackDomain<lanes>;
    using Samples = simd::Pack<sample_t<T>, lanes>;
    using Floats = simd::Pack<float, lanes>;
    static constexpr std::size_t side = R::side;
    static constexpr std::size_t taps = side * side;
    static constexpr std::int32_t size = sizeof(T);
    static constexpr std::int32_t words = size == 8 ? 2 : 1;                 // that an element takes
    static constexpr std::int32_t group = IsGray || size > 4 ? 1 : 4 / size; // channels that are gathered together
    static constexpr bool shares_word = IsGray && side * size <= 4;
    using Group = std::array<Words, words>;

    /// What is fetched for a pack of pixels.
    struct Fetched {
        std::array<Group, taps> window;
        simd::Vector<float> du;
        simd::Vector<float> dv;
    };

public:
    /// Fetching and blending are two loops. One would have a dependency chain too long for its iterations to overlap.
    static void run(const void* recipe, const WordImage& image, const SampledSpan& span) {
        std::array<Fetched, SampledSpan::most / lanes> fetched;
        for (std::int32_t byte = 0; byte < image.pixel_bytes; byte += group * size) {
            fetch(*static_cast<const R*>(recipe), image, span, byte, fetched.data());
            finish(*static_cast<const R*>(recipe), fetched.data(), span, image.pixel_bytes, byte);
        }
    }

private:
    /// Fetches the group of channels that starts at `byte`. Arguments are copied so that they stay in registers.
    [[gnu::flatten, gnu::noinline]] static void fetch(const R recipe, const WordImage& shared_image,
                                                      const SampledSpan span, std::int32_t byte, Fetched* to) {
        const WordImage image = shared_image;
        const std::int32_t pixel_bytes = IsGray ? size : image.pixel_bytes;
        const bool is_paired = !shares_word && side == 2 && pixel_bytes <= 4; // two neighbours fit eight bytes
        // Windows that start before these need no border, and their words end inside the row.
        const std::int32_t spare = shares_word ? 4
                                   : is_paired ? 8
                                               : static_cast<std::int32_t>(side) * pixel_bytes + (-pixel_bytes & 3);
        const std::int32_t columns =
            image.is_far || image.row_bytes < spare ? 0 : (image.row_bytes - spare) / pixel_bytes + 1;
        const std::int32_t rows = image.height - static_cast<std::int32_t>(side) + 1;

        for (Index first = 0; first < span.count; first += Index{lanes}, ++to) {
            const Cell<Domain> across = find_cell(recipe, load_floats(span.u + first));
            const Cell<Domain> down = find_cell(recipe, load_floats(span.v + first));
            to->du = across.fraction.registers[0];
            to->dv = down.fraction.registers[0];
            const Ints x = across.start.registers[0];
            const Ints y = down.start.registers[0];
            if (WordImage::any_outside(x, columns, y, rows)) {
                if (image.sees_only_constant(x, y, side))
                    fill(*to, byte,
                         [&](std::size_t, std::size_t, std::int32_t at) { return image.constant_words(at); });
                else
                    fetch_at_border(shared_image, x, y, byte, *to);
                continue;
            }
            const Ints corner = y * static_cast<std::int32_t>(image.pitch) + x * pixel_bytes;
            image.prefetch(corner[0] + span.ahead);
            if constexpr (shares_word) {
                const std::array<Words, side> starts = image.column_of_words<side, sizeof(T)>(x, y, corner);
                fill(*to, 0,
                     [&](std::size_t dy, std::size_t dx, std::int32_t) { return starts[dy] >> (8 * sizeof(T) * dx); });
            } else if (is_paired) {
                for (std::size_t dy = 0; dy < side; ++dy)
                    simd::pick_word_pairs(image.data + static_cast<Index>(dy) * image.pitch, corner, pixel_bytes,
                                          to->window[dy * side][0], to->window[dy * side + side - 1][0]);
            } else {
                fill(*to, byte, [&](std::size_t dy, std::size_t dx, std::int32_t at) {
                    const Index offset = static_cast<Index>(dy) * image.pitch + static_cast<Index>(dx) * pixel_bytes;
                    return simd::pick_words(image.data + offset + at, corner);
                });
            }
        }
    }

    [[gnu::noinline]] static void fetch_at_border(const WordImage& image, Ints x, Ints y, std::int32_t byte,
                                                  Fetched& to) {
        const WordImage::Window<side> window(image, x, y);
        fill(to, byte, [&](std::size_t dy, std::size_t dx, std::int32_t at) { return window.at(dy, dx, at); });
    }

    template <class WordAt>
    WEFT_INLINE static void fill(Fetched& to, std::int32_t byte, const WordAt& word_at) {
#pragma GCC unroll 4
        for (std::size_t tap = 0; tap < taps; ++tap) {
            for (std::size_t word = 0; word < words; ++word)
                to.window[tap][word] = word_at(tap / side, tap % side, byte + 4 * static_cast<std::int32_t>(word));
        }
    }

    [[gnu::flatten, gnu::noinline]] static void finish(const R recipe, const Fetched* from, const SampledSpan span,
                                                       std::int32_t any_pixel_bytes, std::int32_t byte) {
        const std::int32_t pixel_bytes = IsGray ? size : any_pixel_bytes;
        const std::int32_t left = IsGray ? size : pixel_bytes - byte;
        for (Index first = 0; first < span.count; first += Index{lanes}, ++from)
            store(blend(recipe, from->window, {{}, {{from->du}}}, {{}, {{from->dv}}}, left),
                  span.pixels + first * pixel_bytes + byte, pixel_bytes, left);
    }

    WEFT_INLINE static Floats load_floats(const float* from) {
        return Domain::template load<float>(reinterpret_cast<const std::byte*>(from));
    }

    WEFT_INLINE static Samples unpack(const Group& bits, std::int32_t channel) {
        if constexpr (words == 1) {
            return {{}, {{simd::from_low_bits<T, sample_t<T>>(bits[0] >> (8 * size * channel))}}};
        } else {
            using Long = std::uint64_t;
            const auto whole = [](Words half) { return simd::Pack<std::uint32_t, lanes>{{}, {{half}}}; };
            return reinterpret_as<T>(
                primitive<Op::bit_or, Long>(whole(bits[0]), primitive<Op::shift_left_all, Long>(whole(bits[1]), 32)));
        }
    }

    WEFT_INLINE static Group pack(const Samples& samples) {
        if constexpr (words == 2) {
            const simd::Pack<std::uint64_t, lanes> bits = reinterpret_as<std::uint64_t>(samples);
            return {convert<std::uint32_t>(bits).registers[0],
                    convert<std::uint32_t>(primitive<Op::shift_right_all, std::uint64_t>(bits, 32)).registers[0]};
        } else if constexpr (ShortFloat<T>) {
            return {convert<std::uint32_t>(reinterpret_as<std::uint16_t>(convert<T>(samples))).registers[0]};
        } else {
            const Words bits = simd::bits_as<std::uint32_t>(samples.registers[0]);
            return {std::is_same_v<T, std::int16_t> ? bits & 0xffffU : bits};
        }
    }

    /// Blends the channels in the first `bytes` of a group.
    WEFT_INLINE static Group blend(const R& recipe, const std::array<Group, taps>& window, const Floats& du,
                                   const Floats& dv, std::int32_t bytes) {
        Group result{};
#pragma GCC unroll 4
        for (std::int32_t channel = 0; channel < group; ++channel) {
            if (channel * size >= bytes)
                break;
            const auto all = [&]<std::size_t... I>(std::index_sequence<I...>) {
                return std::array<Samples, taps>{unpack(window[I], channel)...};
            };
            const Group bits = pack(recipe.blend(all(std::make_index_sequence<taps>()), du, dv));
            for (std::size_t word = 0; word < words; ++word)
                result[word] |= bits[word] << (8 * size * channel);
        }
        return result;
    }

    WEFT_INLINE static void store(const Group& bits, std::byte* to, std::int32_t pixel_bytes, std::int32_t bytes) {
        if (size == 1 && pixel_bytes == 1)
            return simd::store_low_bytes<1>(to, bits[0]);
        if (size <= 2 && pixel_bytes == 2)
            return simd::store_low_bytes<2>(to, bits[0]);
        if (size == 1 && pixel_bytes == 3)
            return simd::store_low_bytes<3>(to, bits[0]);
        if (pixel_bytes == 4)
            return simd::store_low_bytes<4>(to, bits[0]);
        for (std::size_t lane = 0; lane < lanes; ++lane, to += pixel_bytes) {
            for (std::size_t word = 0; word < words && bytes >= 4; ++word)
                simd::store(to + 4 * word, bits[word][lane]);
            for (std::int32_t byte = 0; bytes < 4 && byte < bytes; ++byte)
                to[byte] = static_cast<std::byte>(bits[0][lane] >> (8 * byte));
        }
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
