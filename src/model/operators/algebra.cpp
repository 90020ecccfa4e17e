// Einsum, determinants and products with selected matrices.

#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::model {
namespace {

/// An array with a label for each axis. The axes of an ellipsis are labelled with digits, of which the last is '7'.
struct EinsumTerm {
    Array array;
    std::string labels;
};

constexpr std::string_view ellipsis_labels = "01234567";

bool has_label(std::string_view labels, char label) {
    return labels.find(label) != std::string_view::npos;
}

std::string expand_ellipsis(std::string term, std::size_t axes) {
    const std::size_t dots = term.find("...");
    if (dots != std::string::npos)
        term.replace(dots, 3, ellipsis_labels.substr(max_rank - std::min(axes, max_rank)));
    require(!has_label(term, '.') && !has_label(term, '-') && !has_label(term, '>') && !has_label(term, ','),
            "a term of the equation must be letters and at most one ellipsis");
    return term;
}

/// Takes diagonals for the labels that repeat.
EinsumTerm labelled_operand(Array x, const std::string& written) {
    std::string labels =
        expand_ellipsis(written, x.shape().size() + 3 - std::min(written.size(), x.shape().size() + 3));
    require(labels.size() == x.shape().size(), "the term ", quoted(written), " does not fit shape ", x.shape());
    for (std::size_t axis = labels.size(); axis-- > 0;) {
        const std::size_t first = labels.find(labels[axis]);
        if (first < axis) {
            x = diagonal(x, static_cast<Index>(first), static_cast<Index>(axis));
            labels.erase(axis, 1);
        }
    }
    return {x, labels};
}

Shape axes_labelled(const EinsumTerm& term, std::string_view labels) {
    Shape axes;
    for (const char label : labels)
        axes.push_back(static_cast<Index>(term.labels.find(label)));
    return axes;
}

Shape extents_labelled(const EinsumTerm& term, std::string_view labels) {
    Shape extents;
    for (const Index axis : axes_labelled(term, labels))
        extents.push_back(term.array.extent(axis));
    return extents;
}

/// Those of `labels` that are among `others`, or those that are not.
std::string filter_labels(std::string labels, std::string_view others, bool among) {
    std::erase_if(labels, [&](char label) { return has_label(others, label) != among; });
    return labels;
}

EinsumTerm sum_all_but(const EinsumTerm& term, std::string_view needed) {
    const Shape axes = axes_labelled(term, filter_labels(term.labels, needed, false));
    if (axes.empty())
        return term;
    return {squeeze(reduce(Reducer::sum, term.array, axes), axes), filter_labels(term.labels, needed, true)};
}

/// Stretches the axes of extent 1 to those with the same labels in another term.
EinsumTerm broadcast_like(const EinsumTerm& term, const EinsumTerm& other) {
    Shape shape = term.array.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] == 1 && has_label(other.labels, term.labels[axis]))
            shape[axis] = other.array.shape()[other.labels.find(term.labels[axis])];
    return {broadcast_to(term.array, shape), term.labels};
}

/// The product of two terms as one batch of matrix products, summed over the labels that are no longer needed.
EinsumTerm contract_terms(const EinsumTerm& first, const EinsumTerm& second, const std::string& needed) {
    const EinsumTerm a = broadcast_like(sum_all_but(first, needed + second.labels), second);
    const EinsumTerm b = broadcast_like(sum_all_but(second, needed + first.labels), first);
    const std::string shared = filter_labels(a.labels, b.labels, true);
    require(extents_labelled(a, shared) == extents_labelled(b, shared), "the labels ", quoted(shared), " have extents ",
            extents_labelled(a, shared), " in one term and ", extents_labelled(b, shared), " in another");
    const std::string batch = filter_labels(shared, needed, true);
    const std::string inner = filter_labels(shared, needed, false);
    const std::string rows = filter_labels(a.labels, shared, false);
    const std::string columns = filter_labels(b.labels, shared, false);
    const auto matrices = [&](const EinsumTerm& term, const std::string& down, const std::string& across) {
        const Shape matrix{element_count(extents_labelled(term, down)), element_count(extents_labelled(term, across))};
        return reshape(transpose(term.array, axes_labelled(term, batch + down + across)),
                       joined({extents_labelled(term, batch), matrix}));
    };
    const Array left = matrices(a, rows, inner);
    const Array right = matrices(b, inner, columns);
    const Array product = inner.empty() ? left * right : cast(matmul(left, right), left.type());
    return {reshape(product, joined({extents_labelled(a, batch + rows), extents_labelled(b, columns)})),
            batch + rows + columns};
}

/// Without an arrow, the result has the ellipsis and then the letters that appear once, in the order of ASCII.
std::string implicit_output(const std::string& operands) {
    std::string output = "...";
    for (char letter = 'A'; letter <= 'z'; ++letter)
        if (std::count(operands.begin(), operands.end(), letter) == 1)
            output += letter;
    return output;
}

Arrays onnx_einsum(const Context& op) {
    std::string equation(op.text("equation"));
    std::erase(equation, ' ');
    for (const char c : equation)
        require((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || has_label(".,->", c), "the equation ",
                quoted(equation), " has a character that is no label");
    const std::size_t arrow = equation.find("->");
    const std::string operands = equation.substr(0, arrow) + ',';
    constexpr std::size_t most_operands = 64;
    require(std::cmp_equal(std::count(operands.begin(), operands.end(), ','), op.inputs().size()) &&
                op.inputs().size() <= most_operands,
            "the equation ", quoted(equation), " must have one term for each of the ", op.inputs().size(),
            " inputs, and at most ", most_operands);

    std::vector<EinsumTerm> terms;
    std::string all_labels;
    for (std::size_t start = 0; start < operands.size(); start = operands.find(',', start) + 1) {
        terms.push_back(labelled_operand(op[terms.size()], operands.substr(start, operands.find(',', start) - start)));
        all_labels += terms.back().labels;
    }
    const std::string output =
        expand_ellipsis(arrow == std::string::npos ? implicit_output(operands) : equation.substr(arrow + 2),
                        filter_labels(std::string(ellipsis_labels), all_labels, true).size());
    require(filter_labels(output, all_labels, false).empty(), "the output of ", quoted(equation),
            " has a label that no input has");

    EinsumTerm result = terms[0];
    for (std::size_t next = 1; next < terms.size(); ++next) {
        std::string needed = output;
        for (std::size_t later = next + 1; later < terms.size(); ++later)
            needed += terms[later].labels;
        result = contract_terms(result, terms[next], needed);
    }
    result = sum_all_but(result, output);
    return transpose(result.array, axes_labelled(result, output));
}

/// Gaussian elimination with partial pivoting, of all matrices at once.
Arrays onnx_det(const Context& op) {
    const Shape batch = extents_of(op[0], 0, op[0].axis(-2));
    const Index order = op[0].extent(-1);
    require_shape("X", op[0], joined({batch, {order, order}}));
    require_unrollable("rows", order);
    Array rest = reshape(op[0], {element_count(batch), order, order});
    Array determinant = full(rest.type(), {rest.extent(0), 1, 1}, 1);
    for (Index size = order; size > 1; --size) {
        const Array chosen = reduce(Reducer::argmax, apply(Function::abs, {narrow(rest, 2, 0, 1)}), {1});
        const Array rows = positions_along(size, 1, 3);
        const Array exchanged = where(equal(rows, 0), chosen, where(equal(rows, chosen), 0, rows));
        rest = take_along_axis(rest, broadcast_to(exchanged, rest.shape()), 1, IndexMode::clip);
        const Array top = narrow(rest, 1, 0, 1);
        const Array below = narrow(rest, 1, 1, size - 1);
        const Array pivot = narrow(top, 2, 0, 1);
        determinant = determinant * where(equal(chosen, 0), pivot, -pivot);
        const Array factors = narrow(below, 2, 0, 1) / where(equal(pivot, 0), 1, pivot);
        rest = narrow(below, 2, 1, size - 1) - factors * narrow(top, 2, 1, size - 1);
    }
    return reshape(order == 0 ? determinant : determinant * rest, batch);
}

/// A few rows gather their matrices. Many are multiplied by every matrix, which needs no sizes from the device.
Arrays onnx_grouped_matmul(const Context& op) {
    const Array& x = op[0];
    const Array groups = cast(op[2], DType::i64);
    const bool is_transposed = op.flag("transB");
    require_shape("input", x, {-1, -1});
    require_shape("weights", op[1], is_transposed ? Shape{-1, -1, x.extent(1)} : Shape{-1, x.extent(1), -1});
    require_shape("group_indices", groups, {x.extent(0), -1});
    const auto oriented = [&](const Array& weights) { return is_transposed ? move_axis(weights, -1, -2) : weights; };
    Array products;
    if (groups.size() < op[1].extent(0)) {
        products = select(matmul(expand_dims(x, {1, 2}), oriented(take(op[1], groups, 0))), 2, 0);
    } else {
        const Array all = move_axis(matmul(x, oriented(op[1])), 0, 1);
        products = gather_nd(all, expand_dims(groups, {2}), 1);
    }
    if (!op.has(3))
        return products;
    require_shape("bias", op[3], {op[1].extent(0), products.extent(2)});
    return products + take(op[3], groups, 0);
}

} // namespace

Operators algebra_operators() {
    return {
        {"Det", onnx_det, Operator::Folding::never},
        {"Einsum", onnx_einsum, Operator::Folding::never},
        {"GroupedMatMul", onnx_grouped_matmul, Operator::Folding::never},
    };
}

} // namespace weft::detail::model
