#pragma once

// Sampling at computed coordinates. Pixels are gathered as words of four bytes, which hold several channels, or the two
// neighbours of a small pixel.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/cpu/kernel.hpp>
#include <weft/cpu/memory.hpp>
#include <weft/cpu/resampler.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/cpu/threads.hpp>
#include <weft/cpu/word_image.hpp>
#include <weft/expr/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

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

public:
    /// `to` has room for whole packs, and for one register more.
    [[gnu::flatten, gnu::noinline]] static void run(const R& shared_recipe, const WordImage& shared_image,
                                                    const float* u, const float* v, Index count, std::byte* to) {
        const R recipe = shared_recipe;
        const WordImage image = shared_image;
        const std::int32_t pixel_bytes = IsGray ? size : image.pixel_bytes;
        // Windows that start before these need no border, and their words end inside the row.
        const std::int32_t spare = shares_word ? 4 : static_cast<std::int32_t>(side) * pixel_bytes + (-pixel_bytes & 3);
        const std::int32_t columns =
            image.is_far || image.row_bytes < spare ? 0 : (image.row_bytes - spare) / pixel_bytes + 1;
        const std::int32_t rows = image.height - static_cast<std::int32_t>(side) + 1;

        for (Index first = 0; first < count; first += Index{lanes}, to += Index{lanes} * pixel_bytes) {
            const Cell<Domain> across = find_cell(recipe, load_floats(u + first));
            const Cell<Domain> down = find_cell(recipe, load_floats(v + first));
            const Ints x = across.start.registers[0];
            const Ints y = down.start.registers[0];
            const auto sample = [&](const auto& tap) {
                for (std::int32_t byte = 0; byte < pixel_bytes; byte += group * size) {
                    const auto all = [&]<std::size_t... I>(std::index_sequence<I...>) {
                        return std::array<Group, taps>{group_at(tap, I / side, I % side, byte)...};
                    };
                    store(blend(recipe, all(std::make_index_sequence<taps>()), across.fraction, down.fraction,
                                pixel_bytes - byte),
                          to + byte, pixel_bytes, pixel_bytes - byte);
                }
            };
            if (!WordImage::any_outside(x, columns, y, rows)) {
                const Ints corner = y * static_cast<std::int32_t>(image.pitch) + x * pixel_bytes;
                std::array<Words, side> shared{};
                for (std::size_t dy = 0; shares_word && dy < side; ++dy)
                    shared[dy] = simd::pick_words(image.data + static_cast<Index>(dy) * image.pitch, corner);
                sample([&](std::size_t dy, std::size_t dx, std::int32_t byte) {
                    const Index offset = static_cast<Index>(dy) * image.pitch + static_cast<Index>(dx) * pixel_bytes;
                    return shares_word ? shared[dy] >> (8 * sizeof(T) * dx)
                                       : simd::pick_words(image.data + offset + byte, corner);
                });
            } else if (image.sees_only_constant(x, y, side)) {
                for (std::size_t byte = 0; byte < lanes * static_cast<std::size_t>(pixel_bytes); byte += sizeof(Words))
                    simd::store(to + byte, simd::splat(image.constant));
            } else {
                const WordImage::Window<side> window(shared_image, x, y);
                sample([&](std::size_t dy, std::size_t dx, std::int32_t byte) { return window.at(dy, dx, byte); });
            }
        }
    }

private:
    WEFT_INLINE static Floats load_floats(const float* from) {
        return Domain::template load<float>(reinterpret_cast<const std::byte*>(from));
    }

    template <class Tap>
    WEFT_INLINE static Group group_at(const Tap& tap, std::size_t dy, std::size_t dx, std::int32_t byte) {
        if constexpr (words == 1)
            return {tap(dy, dx, byte)};
        else
            return {tap(dy, dx, byte), tap(dy, dx, byte + 4)};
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
        for (std::int32_t channel = 0; channel < group && channel * size < bytes; ++channel) {
            const auto all = [&]<std::size_t... I>(std::index_sequence<I...>) {
                return std::array<Samples, taps>{unpack(window[I], channel)...};
            };
            const Group bits = pack(recipe.blend(all(std::make_index_sequence<taps>()), du, dv));
            for (std::size_t word = 0; word < words; ++word)
                result[word] |= bits[word] << (8 * size * channel);
        }
        return result;
    }

    /// Stores the first `Bytes` of each word side by side.
    template <std::size_t Bytes, std::size_t... I>
    WEFT_INLINE static void store_dense(Words bits, std::byte* to, std::index_sequence<I...> /*bytes*/) {
        const simd::Vector<std::uint8_t> bytes = simd::bits_as<std::uint8_t>(bits);
        if constexpr (Bytes == 3)
            simd::store(to, __builtin_shufflevector(bytes, bytes, (I / 3 * 4 + I % 3) % sizeof...(I)...));
        else
            simd::store(to, __builtin_convertvector(bits, simd::Vector<unsigned_t<Bytes>, Bytes * lanes>));
    }

    WEFT_INLINE static void store(const Group& bits, std::byte* to, std::int32_t pixel_bytes, std::int32_t bytes) {
        constexpr std::make_index_sequence<simd::register_bytes> all;
        if (size == 1 && pixel_bytes == 1)
            return store_dense<1>(bits[0], to, all);
        if (size <= 2 && pixel_bytes == 2)
            return store_dense<2>(bits[0], to, all);
        if (size == 1 && pixel_bytes == 3)
            return store_dense<3>(bits[0], to, all);
        if (pixel_bytes == 4)
            return store_dense<4>(bits[0], to, all);
        for (std::size_t lane = 0; lane < lanes; ++lane, to += pixel_bytes) {
            for (std::size_t word = 0; word < words && bytes >= 4; ++word)
                simd::store(to + 4 * word, bits[word][lane]);
            for (std::int32_t byte = 0; bytes < 4 && byte < bytes; ++byte)
                to[byte] = static_cast<std::byte>(bits[0][lane] >> (8 * byte));
        }
    }
};

/// Visits the result in tiles, whose windows stay in cache however they are turned, and finds their coordinates.
class SamplingLoop {
public:
    static constexpr Index tile_width = 256;
    static constexpr Index tile_height = 32;
    using Span = void (*)(const void* recipe, const WordImage& image, const float* u, const float* v, Index count,
                          std::byte* to);

    SamplingLoop(const Sampling& sampling, std::span<const Source> inputs, const Source& target, const WordImage& image)
        : coordinates_(static_cast<const Kernel*>(sampling.coordinates.get())), inputs_(inputs), target_(&target),
          image_(&image) {}

    void run(Span span, const void* recipe) const {
        const Index height = target_->shape()[0];
        const Index width = target_->shape()[1];
        const Index across = divide_up(width, tile_width);
        const Index bands = divide_up(height, tile_height);
        const int threads = threads_for(height * width, 16 * Index{image_->pixel_bytes}, bands * across);
        const Index span_bytes = round_up(width < tile_width ? width : tile_width, 16) * image_->pixel_bytes;
        const Index room = round_up(span_bytes + 64, Pool::granule);
        const HostBuffer scratch(static_cast<std::size_t>(threads * room));
        // Tiles side by side share cache lines of the result, so a thread takes whole bands if there are enough.
        const Index tiles = bands >= 4 * threads ? across : 1;
        parallel_for(bands * across / tiles, threads, [&](Index task, int thread) {
            for (Index tile = task * tiles; tile < (task + 1) * tiles; ++tile) {
                const Index y = tile / across * tile_height;
                const Index x = tile % across * tile_width;
                run_tile(span, recipe, {y, y + tile_height < height ? y + tile_height : height},
                         {x, x + tile_width < width ? x + tile_width : width}, scratch.data() + thread * room);
            }
        });
    }

private:
    struct alignas(64) Line : std::array<float, tile_width> {
        std::byte* port() { return reinterpret_cast<std::byte*>(data()); }
    };

    void run_tile(Span span, const void* recipe, Interval rows, Interval columns, std::byte* pixels) const {
        Line x;
        Line y;
        Line u{};
        Line v{};
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = static_cast<float>(static_cast<std::int32_t>(columns.begin) + static_cast<std::int32_t>(i));
        const std::array<std::byte*, 6> ports{x.port(), y.port(), x.port(), y.port(), u.port(), v.port()};
        for (Index row = rows.begin; row < rows.end; ++row) {
            if (coordinates_ != nullptr) {
                for (std::size_t byte = 0; byte < sizeof(y); byte += simd::register_bytes)
                    simd::store(y.port() + byte, simd::splat(static_cast<float>(row)));
                coordinates_->loop(*coordinates_, ports.data(), round_up(columns.size(), coordinates_->lanes));
            } else {
                read_coordinates(inputs_[1], row, columns, u);
                read_coordinates(inputs_[2], row, columns, v);
            }
            span(recipe, *image_, u.data(), v.data(), columns.size(), pixels);
            std::memcpy(target_->host_address() + (row * target_->shape()[1] + columns.begin) * image_->pixel_bytes,
                        pixels, static_cast<std::size_t>(columns.size() * image_->pixel_bytes));
        }
    }

    static void read_coordinates(const Source& map, Index row, Interval columns, Line& to) {
        ImageLayout part(map.layout);
        part.width = columns.size();
        const Index first = row * part.row_stride + columns.begin * part.column_stride;
        copy_image_row<sizeof(float)>(part, map.host_address() + first * Index{sizeof(float)}, to.port());
    }

    const Kernel* coordinates_;
    std::span<const Source> inputs_;
    const Source* target_;
    const WordImage* image_;
};

} // namespace cpu

template <>
struct Sampler<Cpu> {
    template <class R>
    static void run(const R& recipe, const Sampling& sampling, std::span<const Source> inputs, const Source& target) {
        constexpr std::size_t size = sizeof(typename R::Pixel);
        const Source rows = cpu::with_word_rows<size>(inputs[0]);
        const cpu::WordImage image(rows, sampling);
        cpu::SamplingLoop(sampling, inputs, target, image)
            .run(image.pixel_bytes == size ? &span<R, true> : &span<R, false>, &recipe);
    }

private:
    template <class R, bool IsGray>
    static void span(const void* recipe, const cpu::WordImage& image, const float* u, const float* v, Index count,
                     std::byte* to) {
        cpu::SpanSampler<R, IsGray>::run(*static_cast<const R*>(recipe), image, u, v, count, to);
    }
};

} // namespace weft::detail::inline WEFT_ISA
