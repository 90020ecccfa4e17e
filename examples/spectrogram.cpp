// Draws the log-mel spectrogram of a sound, which is what most networks for speech take as their input.
//
//     spectrogram [SOUND.wav [OUTPUT]]
//
// Without a sound, it draws a tone that rises, with its overtones.

#include <weft/fft.hpp>
#include <weft/image_io.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numbers>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace wf = weft;

namespace {

struct Sound {
    wf::Tensor<float> samples;
    double rate = 0;
};

std::uint32_t little_endian(std::string_view bytes, std::size_t at, std::size_t size) {
    std::uint32_t number = 0;
    while (size-- > 0)
        number = number << 8U | static_cast<std::uint8_t>(bytes.at(at + size));
    return number;
}

// Takes integers of 8 to 32 bits, or floats, and gives the mean of the channels.
Sound decode(std::string_view format, std::string_view data) {
    constexpr std::uint32_t integers = 1;
    constexpr std::uint32_t floats = 3;
    constexpr std::uint32_t extensible = 0xfffe;
    if (format.size() < 16)
        throw std::runtime_error("the sound has no format");
    const bool is_extended = little_endian(format, 0, 2) == extensible && format.size() >= 26;
    const std::uint32_t coding = little_endian(format, is_extended ? 24 : 0, 2);
    const std::uint32_t channels = little_endian(format, 2, 2);
    const std::uint32_t rate = little_endian(format, 4, 4);
    const std::uint32_t size = (little_endian(format, 14, 2) + 7) / 8;
    if (channels == 0 || rate < 1000 || rate > 1'000'000 ||
        !(coding == integers ? size >= 1 && size <= 4 : coding == floats && size == 4))
        throw std::runtime_error("the sound is not PCM of 8 to 32 bits, at 1 kHz to 1 MHz");
    wf::Tensor<float> frames = wf::empty<float>({data.size() / size / channels, channels});
    std::size_t at = 0;
    for (float& sample : frames) {
        const std::uint32_t bits = little_endian(data, at, size) << (32 - 8 * size) ^ (size == 1 ? 0x80000000U : 0U);
        sample = coding == floats ? std::bit_cast<float>(bits)
                                  : static_cast<float>(std::bit_cast<std::int32_t>(bits)) * 0x1p-31F;
        at += size;
    }
    return {mean(frames, 1), static_cast<double>(rate)};
}

Sound load_wav(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    const std::string contents{std::istreambuf_iterator<char>(file), {}};
    std::string_view rest = contents;
    if (rest.size() < 12 || !rest.starts_with("RIFF") || rest.substr(8, 4) != "WAVE")
        throw std::runtime_error("cannot read \"" + path + "\" as a WAV file");
    std::string_view format;
    for (rest.remove_prefix(12); rest.size() >= 8;) {
        const std::string_view chunk = rest.substr(8, little_endian(rest, 4, 4));
        if (rest.starts_with("data"))
            return decode(format, chunk);
        format = rest.starts_with("fmt ") ? chunk : format;
        rest.remove_prefix(std::min(rest.size(), 8 + chunk.size() + chunk.size() % 2));
    }
    throw std::runtime_error("\"" + path + "\" holds no samples");
}

Sound rising_tone() {
    constexpr double rate = 16000;
    const auto time = wf::arange(64000) / rate;
    const auto phase = 2 * std::numbers::pi * (100 * time + 250 * time * time + 3 * sin(8 * time));
    return {wf::cast<float>(sin(phase) + 0.3 * sin(2 * phase) + 0.1 * sin(3 * phase)), rate};
}

// Triangles over the frequencies of a spectrum, one in each column, whose corners are evenly spaced in mels.
wf::Tensor<float> mel_filters(std::int64_t points, double rate, std::int64_t bands) {
    const wf::Tensor<float> corners = 700 * expm1(wf::linspace(0.0, std::log1p(rate / 2 / 700), bands + 2));
    const wf::Tensor<float> hertz = expand_dims(wf::fft::rfftfreq(points, 1 / rate), 1);
    const auto low = slice(corners, wf::range(0, bands));
    const auto peak = slice(corners, wf::range(1, bands + 1));
    const auto high = slice(corners, wf::range(2, bands + 2));
    return maximum(minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)), 0);
}

// In decibels, with a row for each 10 ms.
wf::Tensor<float> log_mel(const Sound& sound) {
    const std::int64_t width = std::llround(0.032 * sound.rate);
    const auto spectra = wf::fft::stft(sound.samples, wf::fft::hann(width), {.hop = std::llround(0.01 * sound.rate)});
    // The window, the transform and the power are one pass, and the filters and the logarithm another.
    const auto power = real(spectra) * real(spectra) + imag(spectra) * imag(spectra);
    return 10 * log10(maximum(matmul(power, mel_filters(width, sound.rate, 80)), 1e-10F));
}

// Time runs to the right and pitch upward. The loudest 80 dB go from black through red and yellow to white.
wf::Tensor<std::uint8_t> draw(const wf::Tensor<float>& decibels) {
    const wf::Tensor<float> level = repeat(flip(transpose(decibels - max(decibels)), 0), 3, 0) / 80 + 1;
    const wf::Tensor<float> onset = {0, 1, 2};
    return wf::saturate_cast<std::uint8_t>(255 * (3 * expand_dims(level, 2) - onset));
}

} // namespace

int main(int argc, char** argv) try {
    if (argc > 3) {
        std::fputs("usage: spectrogram [SOUND.wav [OUTPUT]]\n", stderr);
        return 2;
    }
    const char* output = argc == 3 ? argv[2] : "spectrogram.png";
    if (std::error_code absent; argc > 1 && std::filesystem::equivalent(argv[1], output, absent))
        throw std::runtime_error("the picture would overwrite the sound");
    const wf::Tensor<float> decibels = log_mel(argc > 1 ? load_wav(argv[1]) : rising_tone());
    wf::save_image(output, draw(decibels));
    std::printf("Wrote %s, with %" PRId64 " frames of %" PRId64 " bands\n", output, decibels.shape()[0],
                decibels.shape()[1]);
} catch (const std::exception& error) {
    std::fprintf(stderr, "spectrogram: %s\n", error.what());
    return 1;
}
