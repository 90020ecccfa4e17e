#pragma once

// Prints any expression as NumPy's `str` does.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/message.hpp>
#include <weft/core/number_text.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/transfer.hpp>

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace printing {

inline constexpr Index most_elements = 1000;
inline constexpr Index edge_items = 3;
inline constexpr std::size_t line_width = 75;

/// The elements that are shown: all of them, or of a large shape those near the ends of each axis.
class Excerpt {
public:
    WEFT_PLANNING explicit Excerpt(const Shape& shape) : shape_(shape) {
        // A cut axis becomes two: which end, and where in it. Those that eight axes have no room for are looped over.
        for (std::size_t room = max_rank; first_whole_ > 0;) {
            const std::size_t needed = is_cut(first_whole_ - 1) ? 2 : 1;
            if (needed > room)
                break;
            room -= needed;
            --first_whole_;
        }
    }

    [[nodiscard]] std::size_t rank() const { return shape_.size(); }
    [[nodiscard]] bool is_cut(std::size_t axis) const {
        return shape_[axis] > 2 * edge_items && element_count(shape_) > most_elements;
    }
    [[nodiscard]] Index extent(std::size_t axis) const { return is_cut(axis) ? 2 * edge_items : shape_[axis]; }

    /// How many layouts it takes to list the elements in order.
    [[nodiscard]] Index parts() const {
        Index count = 1;
        for (std::size_t axis = 0; axis < first_whole_; ++axis)
            count *= extent(axis);
        return count;
    }

    [[nodiscard]] WEFT_PLANNING Layout part(const Layout& layout, Index number) const {
        Index offset = layout.offset();
        for (std::size_t axis = first_whole_; axis-- > 0; number /= extent(axis)) {
            const Index shown = number % extent(axis);
            offset += (shown < edge_items ? shown : shown + shape_[axis] - extent(axis)) * layout.strides()[axis];
        }
        Shape shape;
        Shape strides;
        for (std::size_t axis = first_whole_; axis < rank(); ++axis) {
            if (is_cut(axis)) {
                shape.push_back(2);
                strides.push_back((shape_[axis] - edge_items) * layout.strides()[axis]);
            }
            shape.push_back(is_cut(axis) ? edge_items : shape_[axis]);
            strides.push_back(layout.strides()[axis]);
        }
        return {shape, strides, offset};
    }

private:
    Shape shape_;
    std::size_t first_whole_ = shape_.size();
};

/// Sets the texts of an excerpt's elements in nested brackets.
class Brackets {
public:
    WEFT_PLANNING Brackets(const Excerpt& excerpt, const List<std::string>& words, std::size_t least_width)
        : excerpt_(&excerpt), next_(words.begin()), width_(least_width) {
        for (const std::string& word : words)
            width_ = word.size() > width_ ? word.size() : width_;
        write_axis(0);
    }

    [[nodiscard]] const std::string& result() const { return text_; }

private:
    WEFT_PLANNING void write_axis(std::size_t axis) {
        text_ += '[';
        for (Index i = 0; i < excerpt_->extent(axis); ++i) {
            if (i == edge_items && excerpt_->is_cut(axis)) {
                separate(axis, 3);
                text_ += "...";
            }
            if (i > 0)
                separate(axis, width_);
            if (axis + 1 < excerpt_->rank()) {
                write_axis(axis + 1);
            } else {
                text_.append(width_ - next_->size(), ' ');
                text_ += *next_++;
            }
        }
        text_ += ']';
    }

    /// What goes between two items of an axis. A line keeps room for every closing bracket.
    WEFT_PLANNING void separate(std::size_t axis, std::size_t next_width) {
        const std::size_t inner_axes = excerpt_->rank() - 1 - axis;
        if (inner_axes == 0 && text_.size() - line_start_ + 1 + next_width + excerpt_->rank() <= line_width) {
            text_ += ' ';
            return;
        }
        text_.resize(text_.find_last_not_of(' ') + 1);
        text_.append(inner_axes == 0 ? 1 : inner_axes, '\n');
        line_start_ = text_.size();
        text_.append(axis + 1, ' ');
    }

    const Excerpt* excerpt_;
    const std::string* next_;
    std::size_t width_;
    std::string text_;
    std::size_t line_start_ = 0;
};

/// Collects elements of one type, in order, and prints them.
class Printer {
public:
    template <class T>
    WEFT_PLANNING void add(const Tensor<T>& part) {
        type_ = dtype_of<T>;
        for (const T element : part) {
            if constexpr (Float<T>)
                floats_.push_back(number_as<double>(element));
            else if constexpr (std::same_as<T, bool>)
                words_.push_back(element ? "True" : "False");
            else
                words_.push_back(text(element));
        }
    }

    WEFT_PLANNING std::string finish(const Excerpt& excerpt) {
        if (excerpt.rank() == 0)
            return is_float(type_) ? scalar_text(type_, floats_[0]) : words_[0];
        const FloatColumn column(type_, floats_);
        for (const double x : floats_)
            words_.push_back(column.text_of(x));
        return Brackets(excerpt, words_, type_ == DType::boolean ? 5 : 0).result();
    }

private:
    DType type_ = DType::boolean;
    List<double> floats_;
    List<std::string> words_;
};

/// The same for complex elements, whose real and imaginary parts each line up among themselves.
template <Complex Z>
class ComplexPrinter {
public:
    WEFT_PLANNING void add(const Tensor<Z>& part) {
        for (const Z element : part) {
            real_.push_back(element.real());
            imaginary_.push_back(element.imag());
        }
    }

    WEFT_PLANNING std::string finish(const Excerpt& excerpt) const {
        if (excerpt.rank() == 0) {
            const std::string real = alone(real_[0]);
            return real == "0" ? alone(imaginary_[0]) + "j" : text("(", real, with_sign(alone(imaginary_[0])), "j)");
        }
        List<std::string> words = column(real_, false);
        const List<std::string> endings = column(imaginary_, true);
        for (std::size_t i = 0; i < words.size(); ++i) {
            words[i] += endings[i];
            words[i].insert(words[i].find_last_not_of(' ') + 1, 1, 'j');
        }
        return Brackets(excerpt, words, 0).result();
    }

private:
    static constexpr DType type = dtype_of<part_t<Z>>;

    static std::string with_sign(const std::string& number) {
        return number.starts_with('-') ? number : text("+", number);
    }

    static std::string alone(double x) {
        const std::string number = scalar_text(type, x);
        return number.ends_with(".0") ? number.substr(0, number.size() - 2) : number;
    }

    WEFT_PLANNING static List<std::string> column(const List<double>& values, bool has_signs) {
        const FloatColumn format(type, values);
        List<std::string> words;
        std::size_t width = 0;
        for (const double x : values)
            width =
                local::max(width, words.push_back(has_signs ? with_sign(format.text_of(x)) : format.text_of(x)).size());
        for (std::string& word : words)
            word.insert(0, width - word.size(), ' ');
        return words;
    }

    List<double> real_;
    List<double> imaginary_;
};

template <class T>
struct PrinterOf : Printer {};

template <Complex Z>
struct PrinterOf<Z> : ComplexPrinter<Z> {};

template <class E>
std::string text_of(const E& x) {
    if (x.size() == 0)
        return "[]";
    const Excerpt excerpt(x.shape());
    PrinterOf<element_t<E>> printer;
    const auto add_parts = [&]<class Whole>(const Whole& whole) {
        for (Index number = 0; number < excerpt.parts(); ++number)
            printer.add(to<Cpu>(reindex(whole, [&](const Layout& layout) { return excerpt.part(layout, number); })));
    };
    // Each part would compute the nodes again, in full.
    if constexpr (has_nodes<E>)
        excerpt.parts() > 1 ? add_parts(weft::eval(x)) : add_parts(x);
    else
        add_parts(x);
    return printer.finish(excerpt);
}

} // namespace printing
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Prints an expression from any backend as NumPy's `str` does. Above 1000 elements, it shows and fetches only the
/// first and last three along each axis.
template <class Traits, Expression E>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const E& x) {
    return stream << detail::printing::text_of(x);
}

} // namespace WEFT_ABI
} // namespace weft
