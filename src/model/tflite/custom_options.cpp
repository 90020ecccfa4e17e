// FlexBuffers are read here with a check at every step. The library's verifier lets unterminated keys and maps with too
// few keys pass, and its reader needs the compiled library.

#include <model/tflite/parts.hpp>

#include <optional>
#include <span>

namespace weft::detail::model::tflite {
namespace {

namespace flex {
enum : std::uint8_t {
    signed_integer = 1,
    unsigned_integer,
    real,
    key,
    string,
    indirect_signed,
    indirect_real = 8,
    map,
    vector,
    vector_of_signed,
    vector_of_keys = 14,
    pair_of_signed = 16,
    quadruple_of_reals = 24,
    boolean = 26,
    vector_of_booleans = 36,
};
}

class FlexMap {
public:
    FlexMap(FlatFile& file, std::string_view bytes) : file_(&file), bytes_(bytes) {}

    /// Nothing if the bytes are not a map. An entry that is neither a number, a text nor a list of those has an empty
    /// attribute.
    [[nodiscard]] std::optional<std::map<std::string, Attribute, std::less<>>> attributes() {
        const std::uint64_t end = bytes_.size();
        const std::uint64_t root_width = number(end - 1, 1);
        const Value root = value(end - 2 - root_width, root_width, end - 2);
        if (root.type != flex::map)
            return std::nullopt;
        const std::uint64_t values = follow(root.at, root.width);
        const std::uint64_t width = root.child_width;
        const std::uint64_t count = number(values - width, width);
        const std::uint64_t key_width = number(values - 2 * width, width);
        const std::uint64_t keys = follow(values - 3 * width, width);
        if (count > end || number(keys - key_width, key_width) != count)
            return std::nullopt;
        std::map<std::string, Attribute, std::less<>> all;
        for (std::uint64_t i = 0; i < count && !is_damaged_; ++i) {
            file_->charge(1, sizeof(Attribute));
            append(all[terminated(follow(keys + i * key_width, key_width))],
                   value(values + i * width, width, values + count * width + i), false);
        }
        return is_damaged_ ? std::nullopt : std::optional(std::move(all));
    }

private:
    struct Value {
        std::uint64_t at;
        std::uint64_t width;
        std::uint64_t type;
        std::uint64_t child_width = 1; ///< of what it points to
    };

    /// A position that has wrapped below 0 is out of range too.
    [[nodiscard]] std::uint64_t number(std::uint64_t at, std::uint64_t width) {
        is_damaged_ =
            is_damaged_ || !std::has_single_bit(width) || width > 8 || at > bytes_.size() || width > bytes_.size() - at;
        if (is_damaged_)
            return 0;
        std::uint64_t bits = 0;
        std::memcpy(&bits, bytes_.data() + at, static_cast<std::size_t>(width));
        return bits;
    }

    [[nodiscard]] std::uint64_t follow(std::uint64_t at, std::uint64_t width) { return at - number(at, width); }

    [[nodiscard]] Value value(std::uint64_t at, std::uint64_t width, std::uint64_t type_at) {
        const std::uint64_t packed = number(type_at, 1);
        return {at, width, packed >> 2U, std::uint64_t{1} << (packed & 3U)};
    }

    [[nodiscard]] std::string terminated(std::uint64_t at) {
        const std::string_view rest = at < bytes_.size() ? bytes_.substr(static_cast<std::size_t>(at)) : "";
        const std::size_t size = rest.find('\0');
        is_damaged_ = is_damaged_ || size == std::string_view::npos;
        if (is_damaged_)
            return {};
        file_->charge(size + sizeof(std::string), 1);
        return std::string(rest.substr(0, size));
    }

    void append(Attribute& attribute, const Value& v, bool is_item) {
        file_->charge(1, sizeof(Index));
        const std::uint64_t bits = number(v.at, v.width);
        if (is_damaged_)
            return;
        const std::uint64_t target = v.at - bits;
        if (v.type == flex::signed_integer) {
            const std::uint64_t spare = 64 - 8 * v.width;
            attribute.integers.push_back(static_cast<Index>(bits << spare) >> spare);
        } else if (v.type == flex::unsigned_integer || v.type == flex::boolean) {
            attribute.integers.push_back(static_cast<Index>(bits));
        } else if (v.type == flex::real) {
            attribute.reals.push_back(v.width == 8 ? std::bit_cast<double>(bits)
                                                   : std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
        } else if (v.type == flex::key || v.type == flex::string) {
            attribute.texts.push_back(terminated(target));
        } else if (v.type >= flex::indirect_signed && v.type <= flex::indirect_real) {
            append(attribute, {target, v.child_width, v.type - flex::indirect_signed + flex::signed_integer}, true);
        } else if (!is_item) {
            append_items(attribute, v.type, target, v.child_width);
        }
    }

    void append_items(Attribute& attribute, std::uint64_t type, std::uint64_t at, std::uint64_t width) {
        const bool is_tuple = type >= flex::pair_of_signed && type <= flex::quadruple_of_reals;
        if (!is_tuple && type != flex::vector_of_booleans && (type < flex::vector || type > flex::vector_of_keys))
            return;
        const std::uint64_t count = is_tuple ? (type - flex::pair_of_signed) / 3 + 2 : number(at - width, width);
        const std::uint64_t item = is_tuple ? (type - flex::pair_of_signed) % 3 + 1 : type - flex::vector;
        for (std::uint64_t i = 0; i < count && !is_damaged_; ++i) {
            const Value typed{at + i * width, width, item};
            append(attribute, type == flex::vector ? value(typed.at, width, at + count * width + i) : typed, true);
        }
    }

    FlatFile* file_;
    std::string_view bytes_;
    bool is_damaged_ = false; // once it is set, every number reads as 0
};

} // namespace

void read_custom_options(FlatFile& file, std::string_view bytes, Operation& operation) {
    if (bytes.empty())
        return;
    if (auto attributes = FlexMap(file, bytes).attributes()) {
        operation.attributes = std::move(*attributes);
    } else {
        file.charge(bytes.size(), 1);
        operation.attributes["custom_options"].tensor =
            constant(DType::u8, Shape(bytes.size()), std::as_bytes(std::span(bytes)));
    }
}

} // namespace weft::detail::model::tflite
