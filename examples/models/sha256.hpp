#pragma once

// SHA-256 (FIPS 180-4), by which Hugging Face identifies a large file.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace models {

class Sha256 {
public:
    /// The digest of a file, in lower-case hexadecimal.
    static std::string of(const std::filesystem::path& path) {
        Sha256 hash;
        std::ifstream file(path, std::ios::binary);
        Block block{};
        std::uint64_t size = 0;
        for (; file.read(block.data(), block_size); size += block_size)
            hash.add(block);
        const std::size_t rest = static_cast<std::size_t>(file.gcount());
        std::fill(block.begin() + rest, block.end(), '\0');
        block[rest] = '\x80';
        if (rest >= block_size - 8) {
            hash.add(block);
            block = {};
        }
        for (std::size_t i = 0; i < 8; ++i)
            block[block_size - 1 - i] = static_cast<char>(8 * (size + rest) >> 8 * i);
        hash.add(block);

        std::string digest;
        for (const Word word : hash.state_)
            for (int shift = 28; shift >= 0; shift -= 4)
                digest += "0123456789abcdef"[word >> shift & 15U];
        return digest;
    }

private:
    static constexpr std::size_t block_size = 64;
    using Block = std::array<char, block_size>;
    using Word = std::uint32_t;

    /// The constants are the first 32 bits of the fractions of the first primes' square and cube roots.
    Sha256() {
        const auto fraction = [](double root) { return static_cast<Word>(std::ldexp(root - std::floor(root), 32)); };
        std::size_t found = 0;
        for (int number = 2; found < constants_.size(); ++number) {
            int divisor = 2;
            while (number % divisor != 0)
                ++divisor;
            if (divisor < number)
                continue;
            if (found < state_.size())
                state_[found] = fraction(std::sqrt(number));
            constants_[found++] = fraction(std::cbrt(number));
        }
    }

    void add(const Block& block) {
        using std::rotr;
        std::array<Word, 64> w{};
        for (std::size_t i = 0; i < block_size; ++i)
            w[i / 4] = w[i / 4] << 8U | static_cast<unsigned char>(block[i]);
        for (std::size_t i = 16; i < w.size(); ++i)
            w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3U) + w[i - 7] +
                   (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10U);
        std::array<Word, 8> working = state_;
        for (std::size_t i = 0; i < w.size(); ++i) {
            const auto [a, b, c, d, e, f, g, h] = working;
            const Word first =
                h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants_[i] + w[i];
            const Word second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
            working = {first + second, a, b, c, d + first, e, f, g};
        }
        for (std::size_t i = 0; i < state_.size(); ++i)
            state_[i] += working[i];
    }

    std::array<Word, 8> state_{};
    std::array<Word, 64> constants_{};
};

} // namespace models
