#pragma once

// Writes the kernel of a tap loop. Sizes, strides, the border and the taps are all arguments.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/signature.hpp>

#include <array>
#include <cstddef>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The traces are the rule and then the finish. A tap is a 64-bit word of the table: its row in the lowest 16 bits,
/// its column in the next, and its weight in the upper half, or in a second word if it is wider.
struct TapSpec : Signature {
    /// A work-item computes this many elements, one below the other, and so reads each tap once for all of them.
    static constexpr Field rows_per_item = 4;

    /// The names of the first parameters, which are indices.
    static constexpr std::array<const char*, 16> indices{
        "items",          "height",         "width", "channels", "input_height", "input_width",
        "window_rows",    "window_columns", "above", "before",   "row_stride",   "column_stride",
        "channel_stride", "border",         "taps",  "limit"};

    struct Layout {
        Field input = none;
        Field input_offset = none;
        Field target = none;
        Field target_offset = none;
        Field table = none;
        Field border_value = none;
        Field identity = none;
        Field first_scalar = none; ///< of the finish; the rule has none
        Field pixel_type = 0;
        Field sum_type = 0;
        Field factor_type = 0;
        Field searches = 0;
        Field unrolled = 0;
    } frame;

    [[nodiscard]] std::string key() const { return key_with('w', frame); }
};

class TapSource {
public:
    explicit TapSource(const TapSpec& spec) : spec_(&spec), frame_(spec.frame), out_(spec.frame.unrolled != 0) {}

    std::string source() && {
        out_.program(*spec_, embedded::border_cl, [&] {
            locate();
            out_.line(type(frame_.sum_type), " sum[", rows, "];");
            frame_.searches != 0 ? search() : sweep();
            for_each_row([&] {
                const std::string result = out_.values(*spec_->traces[1], frame_.first_scalar, [&](std::size_t) {
                    return frame_.searches != 0 ? "found[u]" : "sum[u]";
                })[0];
                out_.line("if (y + u < height) p", frame_.target, "[p", frame_.target_offset,
                          " + (y + u) * line + item % line] = ", result, ";");
            });
        });
        return out_.take();
    }

private:
    static constexpr Field rows = TapSpec::rows_per_item;

    static const char* type(Field number) { return c_type(static_cast<DType>(number)); }
    [[nodiscard]] std::size_t factor_size() const { return size_of(static_cast<DType>(frame_.factor_type)); }

    template <class Body>
    void for_each_row(const Body& body) {
        out_.loop("u", 0, rows, body);
    }

    void locate() {
        for (std::size_t i = 0; i < TapSpec::indices.size(); ++i)
            out_.line("const INDEX ", TapSpec::indices[i], " = p", i, ";");
        out_.line("const INDEX item = get_global_id(0), line = width * channels;");
        out_.line("if (item >= items) return;");
        out_.line("const INDEX y = item / line * ", rows, ";");
        out_.line("const INDEX top = y - above, left = item % line / channels - before;");
        out_.line("const INDEX start = p", frame_.input_offset, " + item % channels * channel_stride;");
        out_.line("const bool inside = top >= 0 && top + window_rows + ", rows - 1,
                  " <= input_height && left >= 0 && left + window_columns <= input_width;");
    }

    void search() {
        const char* factor = type(frame_.factor_type);
        const bool is_signed = is_signed_integer(static_cast<DType>(frame_.factor_type));
        const char* bits = c_type(integer_dtype(factor_size(), false));
        const std::string top_bit = text("(", bits, ")((", bits, ")1 << ", 8 * factor_size() - 1, ")");
        out_.line(factor, " found[", rows, "], trial[", rows, "];");
        for_each_row([&] { out_.line("found[u] = ", is_signed ? top_bit : "0", ";"); });
        out_.block(text("for (", bits, " bit = ", top_bit, "; bit != 0; bit /= 2)"), [&] {
            for_each_row([&] { out_.line("trial[u] = found[u] ^ bit;"); });
            sweep();
            for_each_row([&] { out_.line("found[u] = sum[u] <= limit ? trial[u] : found[u];"); });
        });
    }

    void sweep() {
        for_each_row([&] { out_.line("sum[u] = p", frame_.identity, ";"); });
        out_.block("if (inside)", [&] { for_each_tap(true); });
        out_.block("else", [&] { for_each_tap(false); });
    }

    static std::string resolved(const char* position, const char* extent) {
        const auto under = [&](BorderMode mode, const char* function) {
            return text("border == ", static_cast<int>(mode), " ? ", function, "(", position, ", ", extent, ") : ");
        };
        return text(position, " >= 0 && ", position, " < ", extent, " ? ", position, " : ",
                    under(BorderMode::mirror, "mirror"), under(BorderMode::reflect, "reflect"),
                    under(BorderMode::wrap, "wrap"), position, " < 0 ? 0 : ", extent, " - 1");
    }

    [[nodiscard]] std::string weight() const {
        const char* factor = type(frame_.factor_type);
        if (factor_size() == 8)
            return text("as_", factor, "(p", frame_.table, "[2 * t + 1])");
        return text("as_", factor, "((", c_type(integer_dtype(factor_size(), false)), ")(tap >> 32))");
    }

    void for_each_tap(bool is_inside) {
        out_.block("for (INDEX t = 0; t < taps; ++t)", [&] {
            out_.line("const ulong tap = p", frame_.table, factor_size() == 8 ? "[2 * t];" : "[t];");
            out_.line("const INDEX across = left + (INDEX)(tap >> 16 & 0xffff);");
            out_.line("const INDEX column = ", is_inside ? "across" : resolved("across", "input_width"), ";");
            for_each_row([&] {
                out_.line("const INDEX down = top + (INDEX)(tap & 0xffff) + u;");
                out_.line("const INDEX row = ", is_inside ? "down" : resolved("down", "input_height"), ";");
                out_.line(type(frame_.pixel_type), " pixel = p", frame_.input,
                          "[start + row * row_stride + column * column_stride];");
                if (!is_inside)
                    out_.line("if (border == ", static_cast<int>(BorderMode::constant),
                              " && (row != down || column != across)) pixel = p", frame_.border_value, ";");
                const std::array<std::string, 3> inputs{"sum[u]", "pixel",
                                                        frame_.searches != 0 ? "trial[u]" : weight()};
                const std::string next =
                    out_.values(*spec_->traces[0], none, [&](std::size_t input) { return inputs[input]; })[0];
                out_.line("sum[u] = ", next, ";");
            });
        });
    }

    const TapSpec* spec_;
    TapSpec::Layout frame_;
    CodeWriter out_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
