#pragma once

// Reads the subscripts of `einsum`.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A label is a number: first the eight axes that an ellipsis can cover, then A to Z, then a to z. That is also their
/// order in an implicit output. A set has a bit for each.
using LabelSet = std::uint64_t;

inline constexpr Index first_capital_label = max_rank;
inline constexpr Index first_lower_label = first_capital_label + 26;
inline constexpr Index label_count = first_lower_label + 26;

constexpr LabelSet only_label(Index label) {
    return LabelSet{1} << static_cast<unsigned>(label);
}

constexpr LabelSet label_set(const Shape& labels) {
    LabelSet set = 0;
    for (const Index label : labels)
        set |= only_label(label);
    return set;
}

/// Subscripts that have been checked against the shapes of the operands.
class Subscripts {
public:
    /// Fills `labels` with the label of each axis of each operand.
    WEFT_PLANNING Subscripts(std::string_view subscripts, std::span<const Shape> shapes, std::span<Shape> labels)
        : text_(subscripts) {
        const std::size_t arrow = text_.find("->");
        std::string_view rest = text_.substr(0, arrow);
        for (std::size_t operand = 0; operand < shapes.size(); ++operand) {
            const std::size_t comma = rest.find(',');
            if ((comma == std::string_view::npos) != (operand + 1 == shapes.size()))
                fail<ValueError>("einsum: \"", text_, "\" must have one term for each of the ", shapes.size(),
                                 " operands");
            labels[operand] = read_operand(rest.substr(0, comma), shapes[operand]);
            rest.remove_prefix(comma + 1);
        }
        if (arrow == std::string_view::npos)
            infer_output();
        else
            read_output(text_.substr(arrow + 2));
    }

    [[nodiscard]] const Shape& output() const { return output_; }
    [[nodiscard]] bool has_empty_axis() const { return has_empty_axis_; }

    /// The extent of each label, after broadcasting.
    [[nodiscard]] WEFT_PLANNING Shape shape_of(const Shape& labels) const {
        Shape shape;
        for (const Index label : labels)
            shape.push_back(extents_[static_cast<std::size_t>(label)]);
        return shape;
    }

    /// How many elements a set of labels spans.
    [[nodiscard]] WEFT_PLANNING double volume_of(LabelSet labels) const {
        double volume = 1;
        for (std::size_t label = 0; label < extents_.size(); ++label)
            volume *= ((labels >> label) & 1U) != 0 ? static_cast<double>(extents_[label]) : 1;
        return volume;
    }

private:
    /// The labels of a term, whose ellipsis, if there is one, covers what its letters leave of `rank` axes.
    [[nodiscard]] WEFT_PLANNING Shape read_term(std::string_view term, Index rank) const {
        Shape labels;
        const auto add = [&](Index label) {
            if (labels.size() == max_rank)
                fail<ShapeError>("einsum: a tensor has at most ", max_rank, " axes, but \"", term, "\" has more");
            labels.push_back(label);
        };
        const std::size_t ellipsis = term.find("...");
        for (std::size_t i = 0; i < term.size(); ++i) {
            if (i == ellipsis) {
                for (Index covered = rank - letters_in(term); covered > 0; --covered)
                    add(first_capital_label - covered);
                i += 2;
            } else if (label_of(term[i]) >= 0) {
                add(label_of(term[i]));
            } else if (term[i] != ' ') {
                fail<ValueError>(R"(einsum: a term has letters and at most one "...", but ")", text_, "\" has '",
                                 term.substr(i, 1), "' in \"", term, "\"");
            }
        }
        return labels;
    }

    WEFT_PLANNING Shape read_operand(std::string_view term, const Shape& shape) {
        const Shape labels = read_term(term, static_cast<Index>(shape.size()));
        if (labels.size() != shape.size())
            fail<ShapeError>("einsum: the term \"", term, "\" does not name each axis of shape ", shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            for (std::size_t earlier = 0; earlier < axis; ++earlier) {
                if (labels[earlier] == labels[axis] && shape[earlier] != shape[axis])
                    fail<ShapeError>("einsum: the diagonal \"", term, "\" needs equal extents, but the shape is ",
                                     shape);
            }
            const LabelSet label = only_label(labels[axis]);
            Index& extent = extents_[static_cast<std::size_t>(labels[axis])];
            if ((used_ & label) == 0 || extent == 1)
                extent = shape[axis];
            else if (shape[axis] != extent && shape[axis] != 1)
                fail<ShapeError>("einsum: in \"", text_, "\", axis ", axis, " of shape ", shape,
                                 " cannot broadcast with an earlier extent of ", extent);
            repeated_ |= used_ & label;
            used_ |= label;
            has_empty_axis_ = has_empty_axis_ || shape[axis] == 0;
        }
        return labels;
    }

    WEFT_PLANNING void infer_output() {
        const LabelSet kept = (used_ & ~repeated_) | (used_ & ellipsis_labels);
        if (__builtin_popcountll(kept) > int{max_rank})
            fail<ShapeError>("einsum: a tensor has at most ", max_rank, " axes, but \"", text_, "\" gives more");
        for (Index label = 0; label < label_count; ++label) {
            if ((kept & only_label(label)) != 0)
                output_.push_back(label);
        }
    }

    WEFT_PLANNING void read_output(std::string_view term) {
        output_ = read_term(term, letters_in(term) + __builtin_popcountll(used_ & ellipsis_labels));
        const LabelSet named = label_set(output_);
        if (__builtin_popcountll(named) != static_cast<int>(output_.size()))
            fail<ValueError>("einsum: the output of \"", text_, "\" has a label twice");
        if ((named & ~used_) != 0)
            fail<ValueError>("einsum: the output of \"", text_, "\" has a label that no operand has");
        if ((used_ & ellipsis_labels & ~named) != 0)
            fail<ValueError>("einsum: the output of \"", text_, R"(" needs "..." for the axes that have no label)");
    }

    static constexpr Index label_of(char letter) {
        if (letter >= 'A' && letter <= 'Z')
            return first_capital_label + (letter - 'A');
        return letter >= 'a' && letter <= 'z' ? first_lower_label + (letter - 'a') : -1;
    }

    static constexpr Index letters_in(std::string_view term) {
        Index count = 0;
        for (const char letter : term)
            count += label_of(letter) >= 0 ? 1 : 0;
        return count;
    }

    static constexpr LabelSet ellipsis_labels = only_label(first_capital_label) - 1;

    std::string_view text_;
    std::array<Index, label_count> extents_{};
    Shape output_;
    LabelSet used_ = 0;
    LabelSet repeated_ = 0;
    bool has_empty_axis_ = false;
};

} // namespace WEFT_ABI
} // namespace weft::detail
