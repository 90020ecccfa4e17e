#pragma once

// Writes the kernel of a pass with pixel nodes. A work-item computes one pixel of the target, or a few of one column.
// Each stage loops over its taps, with the code of the stages before it inside that loop.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/embedded/border.hpp>
#include <weft/opencl/image/pixel_spec.hpp>
#include <weft/opencl/kernel/code_writer.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_BEGIN_COLD

class PixelSource {
public:
    PixelSource(const PixelSpec& spec, bool unrolls) : spec_(&spec), code_(unrolls) {}

    [[nodiscard]] std::string source() {
        const PixelSpec::Frame& frame = spec_->frame;
        const PixelStageSpec& root = spec_->stages.back();
        code_.program(*spec_, embedded::border_cl, [&] {
            code_.line("const INDEX item = get_global_id(0);");
            code_.line("if (item >= p", frame.items, ") return;");
            if (frame.channel_count != none && root.work == static_cast<Field>(PixelWork::resampling))
                code_.line("const INDEX pixel = item / p", frame.channel_count, ", channel = item - pixel * p",
                           frame.channel_count, ";");
            else
                code_.line("const INDEX pixel = item;");
            code_.line("const INDEX y = pixel / p", frame.target.width, ", x = pixel - y * p", frame.target.width, ";");
            const auto write_pixel = [&](const std::string& y) {
                compute(root, y, "x", [&](const Names& values) {
                    for (std::size_t c = 0; c < values.size(); ++c)
                        code_.line(element(frame.target, y, "x", channel(c)), " = ", values[c], ";");
                });
            };
            if (frame.item_rows == 1)
                return write_pixel("y");
            // The last row is written again in place of those beyond it.
            code_.loop("row", 0, frame.item_rows, [&] {
                write_pixel(
                    define("INDEX", "y", text("min(y * ", frame.item_rows, " + row, p", frame.target.height, " - 1)")));
            });
        });
        return code_.take();
    }

private:
    using Names = std::vector<std::string>;
    /// Writes what is done with the channels of a pixel.
    using Use = std::function<void(const Names&)>;

    static const char* type_of(Field type) { return c_type(static_cast<DType>(type)); }

    [[nodiscard]] std::string channel(std::size_t number) const {
        return spec_->frame.channel_count != none ? "channel" : text(number);
    }

    [[nodiscard]] const ImageSpec& image_of(const PixelStageSpec& stage, Field number) const {
        return spec_->images[static_cast<std::size_t>(stage.first_image) + static_cast<std::size_t>(number)];
    }

    /// A name that no other variable has.
    std::string fresh(const char* word) { return text(word, names_++); }

    std::string define(const char* type, const char* word, const std::string& value) {
        std::string name = fresh(word);
        code_.line("const ", type, " ", name, " = ", value, ";");
        return name;
    }

    /// Declares variables, each of which ends with `suffix`.
    Names declare(Field type, Field count, const char* word, const std::string& suffix = "") {
        Names names;
        for (Field i = 0; i < count; ++i)
            code_.line(type_of(type), " ", names.emplace_back(fresh(word)), suffix, ";");
        return names;
    }

    /// Gives each of the `results` its value by one of a stage's traces.
    void apply(const PixelStageSpec& stage, std::size_t part, const Names& results, const Names& inputs) {
        const Trace* const trace = spec_->traces[static_cast<std::size_t>(stage.first_trace) + part];
        code_.block("", [&] {
            const Names values = trace == nullptr ? inputs
                                                  : code_.values(*trace, stage.first_scalars[part],
                                                                 [&](std::size_t number) { return inputs[number]; });
            for (std::size_t i = 0; i < results.size(); ++i)
                code_.line(results[i], " = ", values[i], ";");
        });
    }

    static std::string element(const ImageSpec& image, const std::string& y, const std::string& x,
                               const std::string& channel) {
        const auto term = [](const std::string& position, Field shift, Field stride) {
            return stride == none ? ""
                                  : text(" + ", shift == 0 ? position : text("(", position, " >> 1)"), " * p", stride);
        };
        if (image.is_dense != 0)
            return text("(p", image.buffer, " + (p", image.offset, term(y, image.row_shift, image.row_stride), " + ", x,
                        " * ", image.channels, "))[", channel, "]");
        const std::string place =
            text("p", image.offset, term(y, image.row_shift, image.row_stride),
                 term(x, image.column_shift, image.column_stride), term(channel, 0, image.channel_stride));
        return image.buffer == none ? text("(", type_of(image.type), ")(", place, ")")
                                    : text("p", image.buffer, "[", place, "]");
    }

    /// Stores the channels of a pixel of an image in `to`. If it has a constant, that stands at negative positions.
    void read(const ImageSpec& image, const std::string& y, const std::string& x, const Names& to, bool is_guarded) {
        const Use store = [&](const Names& values) {
            for (std::size_t c = 0; c < to.size(); ++c)
                code_.line(to[c], " = ", values[c], ";");
        };
        const auto moved = [&](const std::string& position, Field corner) {
            return corner == none ? position : define("INDEX", "cropped", text(position, " + p", corner));
        };
        if (is_guarded)
            store(Names(to.size(), text("p", image.constant)));
        code_.block(is_guarded ? text("if ((", y, " | ", x, ") >= 0)") : "", [&] {
            if (image.stage != none) {
                const std::string row = moved(y, image.top);
                return compute(spec_->stages[static_cast<std::size_t>(image.stage)], row, moved(x, image.left), store);
            }
            for (std::size_t c = 0; c < to.size(); ++c)
                code_.line(to[c], " = ", element(image, y, x, channel(c)), ";");
        });
    }

    /// The position that stands in for another, which is negative in a constant border.
    std::string bordered(BorderMode mode, const std::string& given, Field extent) {
        std::string position = define("INDEX", "at", given);
        if (mode == BorderMode::valid)
            return position;
        if (mode == BorderMode::replicate)
            return define("INDEX", "at", text("clamp(", position, ", (INDEX)0, p", extent, " - 1)"));
        const char* rule = mode == BorderMode::wrap ? "wrap" : mode == BorderMode::reflect ? "reflect" : "mirror";
        return define("INDEX", "at",
                      text(position, " >= 0 && ", position, " < p", extent, " ? ", position, " : ",
                           mode == BorderMode::constant ? "-1" : text(rule, "(", position, ", p", extent, ")")));
    }

    /// Reads a stage's window of an image into a row-major array for each channel.
    Names read_window(const PixelStageSpec& stage, const ImageSpec& image, const std::string& top,
                      const std::string& left) {
        const BorderMode mode = static_cast<BorderMode>(stage.border);
        const Field width = image.has_taps != 0 ? stage.sides[1] : 1;
        const Field taps = image.has_taps != 0 ? stage.sides[0] * width : 1;
        Names arrays = declare(image.type, image.channels, "taps", text("[", taps, "]"));
        const std::string tap = fresh("tap");
        const auto read_tap = [&](const std::string& number) {
            const std::string y = bordered(mode, text(top, " + ", number, " / ", width), image_of(stage, 0).height);
            const std::string x = bordered(mode, text(left, " + ", number, " % ", width), image_of(stage, 0).width);
            Names places;
            for (const std::string& array : arrays)
                places.push_back(text(array, "[", number, "]"));
            read(image, y, x, places, mode == BorderMode::constant);
        };
        taps == 1 ? read_tap("0") : code_.loop(tap, 0, taps, [&] { read_tap(tap); });
        return arrays;
    }

    void compute(const PixelStageSpec& stage, const std::string& y, const std::string& x, const Use& use) {
        if (stage.work == static_cast<Field>(PixelWork::formula))
            run_formula(stage, y, x, use);
        else if (stage.work == static_cast<Field>(PixelWork::resampling))
            resample(stage, y, x, use);
        else
            sample(stage, y, x, use);
    }

    void run_formula(const PixelStageSpec& stage, const std::string& y, const std::string& x, const Use& use) {
        const auto start = [&](const std::string& position, Field side, Field extent) {
            if (stage.margin != 0)
                return define("INDEX", "start",
                              text("clamp(", position, " - ", stage.margin, ", (INDEX)0, p", extent, " - ", side, ")"));
            return stage.border == static_cast<Field>(BorderMode::valid) ? position : text(position, " - ", side / 2);
        };
        std::vector<Names> windows;
        if (stage.images != 0) {
            const std::string top = start(y, stage.sides[0], image_of(stage, 0).height);
            const std::string left = start(x, stage.sides[1], image_of(stage, 0).width);
            for (Field number = 0; number < stage.images; ++number)
                windows.push_back(read_window(stage, image_of(stage, number), top, left));
        }
        const Names results = declare(stage.type, stage.channels, "result");
        for (Field call = 0; call < stage.calls; ++call) {
            Names taps;
            for (Field number = stage.first_input; number < stage.first_input + stage.inputs; ++number) {
                const InputSpec& input = spec_->inputs[static_cast<std::size_t>(number)];
                const Field own = input.channel + call * input.step;
                const Field count = image_of(stage, input.image).has_taps != 0 ? stage.sides[0] * stage.sides[1] : 1;
                for (Field tap = 0; tap < count; ++tap)
                    taps.push_back(text(windows[static_cast<std::size_t>(input.image)][static_cast<std::size_t>(own)],
                                        "[", tap, "]"));
            }
            apply(stage, 0, stage.calls == 1 ? results : Names{results[static_cast<std::size_t>(call)]}, taps);
        }
        use(results);
    }

    /// A tap of a position on one axis of a resampling. It holds a position and the bits of a weight.
    static std::string tap_of(const PixelStageSpec& stage, std::size_t axis, const std::string& position,
                              const std::string& number) {
        return text("((global const int2*)p", stage.table, ")[",
                    axis == 0 ? "" : text("p", stage.first_column_tap, " + "), position, " * ", tap_count(stage, axis),
                    " + ", number, "]");
    }

    static std::string tap_count(const PixelStageSpec& stage, std::size_t axis) {
        return stage.sides[axis] == 0 ? text("p", stage.counts[axis]) : text(stage.sides[axis]);
    }

    void for_each_tap(const PixelStageSpec& stage, std::size_t axis, const std::string& position,
                      const std::function<void(const std::string&)>& body) {
        const std::string i = fresh("i");
        code_.block(text("for (INDEX ", i, " = 0; ", i, " < ", tap_count(stage, axis), "; ++", i, ")"),
                    [&] { body(define("int2", "tap", tap_of(stage, axis, position, i))); });
    }

    static bool has_constant(const PixelStageSpec& stage) {
        return stage.border == static_cast<Field>(BorderMode::constant);
    }

    void resample(const PixelStageSpec& stage, const std::string& y, const std::string& x, const Use& use) {
        const Names results = declare(stage.type, stage.channels, "result", text(" = p", image_of(stage, 0).constant));
        const std::string is_inside =
            text("if (min(", tap_of(stage, 0, y, "0"), ".x, ", tap_of(stage, 1, x, "0"), ".x) != ", AxisTap::bar, ")");
        code_.block(has_constant(stage) ? is_inside : "", [&] { sum_taps(stage, y, x, results); });
        use(results);
    }

    void sum_taps(const PixelStageSpec& stage, const std::string& y, const std::string& x, const Names& results) {
        const auto weight = [](Field type, const std::string& tap) {
            return text("(", type_of(type), ")as_float(", tap, ".y)");
        };
        const Names sums = declare(stage.kept, stage.channels, "sum", " = 0");
        for_each_tap(stage, 0, y, [&](const std::string& row) {
            const Names row_sums = declare(stage.row_sum, stage.channels, "row_sum", " = 0");
            for_each_tap(stage, 1, x, [&](const std::string& column) {
                const Names pixel = declare(stage.type, stage.channels, "pixel");
                read(image_of(stage, 0), row + ".x", column + ".x", pixel, has_constant(stage));
                for (std::size_t c = 0; c < pixel.size(); ++c)
                    apply(stage, 0, {row_sums[c]}, {row_sums[c], weight(stage.row_sum, column), pixel[c]});
            });
            for (std::size_t c = 0; c < sums.size(); ++c)
                apply(stage, 1, {sums[c]}, {sums[c], weight(stage.kept, row), row_sums[c]});
        });
        for (std::size_t c = 0; c < sums.size(); ++c)
            apply(stage, 2, {results[c]}, {sums[c]});
    }

    void sample(const PixelStageSpec& stage, const std::string& y, const std::string& x, const Use& use) {
        const Names coordinates = declare(static_cast<Field>(DType::f32), 2, "coordinate");
        const Names fractions = declare(static_cast<Field>(DType::f32), 2, "fraction");
        const Names corner = declare(static_cast<Field>(DType::i32), 2, "corner");
        if (stage.images == 1)
            apply(stage, 0, coordinates, {"(float)" + x, "(float)" + y, "(float)" + x, "(float)" + y});
        for (std::size_t axis = 0; axis < 2; ++axis) {
            if (stage.images != 1)
                code_.line(coordinates[axis], " = ", element(image_of(stage, static_cast<Field>(axis) + 1), y, x, "0"),
                           ";");
            apply(stage, 1, {corner[axis], fractions[axis]}, {coordinates[axis]});
        }
        const Field count = spec_->frame.channel_count;
        code_.block(count == none ? "" : text("for (INDEX channel = 0; channel < p", count, "; ++channel)"), [&] {
            const Names windows = read_window(stage, image_of(stage, 0), corner[1], corner[0]);
            const Names results = declare(stage.type, stage.channels, "result");
            for (std::size_t c = 0; c < results.size(); ++c) {
                Names inputs = fractions;
                for (Field tap = 0; tap < stage.sides[0] * stage.sides[1]; ++tap)
                    inputs.push_back(text(windows[c], "[", tap, "]"));
                apply(stage, 2, {results[c]}, inputs);
            }
            use(results);
        });
    }

    const PixelSpec* spec_;
    CodeWriter code_;
    int names_ = 0;
};

WEFT_END_COLD

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
