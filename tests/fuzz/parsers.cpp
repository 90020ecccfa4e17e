// libFuzzer targets for the parsers that weft wrote. WEFT_FUZZ_TARGET picks one. A refusal is the only way in which a
// parser may fail: any other exception, a broken promise or a sanitizer's report is a finding.

#include <weft/weft.hpp>

#include <weft/io/exif.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz_file.hpp>
#include <weft/io/pnm.hpp>
#include <weft/io/safetensors_file.hpp>
#include <weft/io/text_load.hpp>
#include <weft/ops/subscripts.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace {

using namespace weft;
using namespace weft::detail;

constexpr LoadArrayOptions array_options{.complex_as_pairs = true};

void promise(bool kept) {
    if (!kept)
        std::abort();
}

template <class Refusal = IoError, class Action>
void attempt(const Action& action) {
    try {
        action();
    } catch (const Refusal& refusal) {
        promise(*refusal.what() != '\0');
    }
}

/// Whatever a header claims, no more elements are allocated than the input can encode.
void promise_at_most(const Source& array, std::uint64_t elements) {
    promise(std::cmp_less_equal(element_count(array.shape()), elements));
}

void fuzz_npy(std::string_view bytes) {
    InputFile file("fuzz", FileContents{bytes});
    promise_at_most(read_npy<double>("fuzz", file, array_options), bytes.size());
}

void fuzz_npz(std::string_view bytes) {
    OpenNpz archive(FileContents{bytes}, array_options);
    for (const auto& [name, entry] : archive.entries)
        attempt([&] { promise_at_most(archive.read<double>(name), best_deflate_ratio * bytes.size()); });
}

void fuzz_safetensors(std::string_view bytes) {
    OpenSafetensors weights(FileContents{bytes}, array_options);
    for (const auto& [name, entry] : weights.header.entries)
        attempt([&] { promise_at_most(weights.read<double>(name), bytes.size()); });
}

void fuzz_pnm(std::string_view bytes) {
    const InputFile file("fuzz", FileContents{bytes});
    if (is_pnm(bytes))
        promise_at_most(decode_pnm(file, bytes, {bytes.size() % 2 == 0, bytes.size() % 3 == 0}, Index{1} << 28U).pixels,
                        8 * bytes.size());
}

/// The length picks the options, so that every fixture is a sound seed.
void fuzz_text(std::string_view bytes) {
    const std::size_t choice = bytes.size();
    LoadTextOptions options;
    options.delimiter = choice % 11 < text_delimiters.size() ? text_delimiters[choice % 11] : '\0';
    options.decimal = choice % 7 < 2 ? ".,"[choice % 7] : '\0';
    options.skip_lines = choice % 13 == 0 ? 1 : 0;
    if (choice % 17 == 0)
        options.max_rows = 2;
    if (choice % 5 == 0)
        options.columns = {1, choice % 4 == 0 ? "x" : "z"};
    if (choice % 5 == 1)
        options.columns = {1};
    if (choice % 2 == 0)
        options.missing = -1;
    if (choice % 19 < 2)
        options.comments = choice % 19 == 0;
    if (choice % 23 < 3)
        options.header_lines = choice % 23;
    if (choice % 29 < 4)
        options.skip_blank_rows = choice % 29 < 2;
    if (choice % 31 == 0)
        options.encoding = "Windows-1252";
    InputFile file("fuzz", FileContents{bytes});
    const std::array readers{read_text<double>, read_text<half>, read_text<std::int64_t>};
    promise_at_most(readers[choice % readers.size()](file, options), 2 * bytes.size());
}

void fuzz_exif(std::string_view bytes) {
    const int orientation = exif_orientation(bytes);
    promise(orientation >= 1 && orientation <= 8);
}

/// Up to three shapes, each as digits and a space, and then the subscripts: "23 34 4 ij,jk,k->i".
void fuzz_einsum(std::string_view bytes) {
    std::array<Shape, 3> shapes;
    std::array<Shape, 3> labels;
    std::size_t count = 0;
    for (; count < shapes.size() && !bytes.empty() && (is_digit(bytes[0]) || bytes[0] == ' '); bytes.remove_prefix(1)) {
        if (bytes[0] == ' ')
            ++count;
        else if (shapes[count].size() < max_rank)
            shapes[count].push_back(bytes[0] - '0');
    }
    if (count == 0)
        return;
    attempt<Error>([&] {
        const Subscripts subscripts(bytes, {shapes.data(), count}, labels);
        for (std::size_t i = 0; i < count; ++i) {
            const Shape extents = subscripts.shape_of(labels[i]);
            promise(extents.size() == shapes[i].size());
            for (std::size_t axis = 0; axis < extents.size(); ++axis)
                promise(shapes[i][axis] == 1 || shapes[i][axis] == extents[axis]);
        }
        promise(subscripts.shape_of(subscripts.output()).size() <= max_rank);
    });
}

using Target = void (*)(std::string_view);

Target chosen_target() {
    const char* chosen = std::getenv("WEFT_FUZZ_TARGET");
    for (const auto& [name, target] : {std::pair<std::string_view, Target>{"npy", fuzz_npy},
                                       {"npz", fuzz_npz},
                                       {"safetensors", fuzz_safetensors},
                                       {"pnm", fuzz_pnm},
                                       {"text", fuzz_text},
                                       {"exif", fuzz_exif},
                                       {"einsum", fuzz_einsum}}) {
        if (chosen != nullptr && name == chosen)
            return target;
    }
    std::fputs("WEFT_FUZZ_TARGET must be npy, npz, safetensors, pnm, text, exif or einsum\n", stderr);
    std::_Exit(2);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Target target = chosen_target();
    attempt([&] { target({reinterpret_cast<const char*>(data), size}); });
    return 0;
}
