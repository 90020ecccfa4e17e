// Decides which functions are fused into one formula, and in which order its node lies in memory.

#include <weft/ops/rearrange.hpp>

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/plan/recorder.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace weft::detail::model {
namespace {

struct MapNode : Node {
    std::shared_ptr<const Program> own_program;
    mutable std::vector<Source> sources;

    MapNode(const Step& step, DType result, std::shared_ptr<const Program> compiled, std::vector<Source> read)
        : Node(step, result), own_program(std::move(compiled)), sources(std::move(read)) {
        program = own_program.get();
        inputs = sources;
    }
    MapNode(const MapNode&) = delete;
    MapNode& operator=(const MapNode&) = delete;
    ~MapNode() { release_inputs(*this); }
};

std::size_t number_of(const Signature& function) {
    return static_cast<std::size_t>(&function - signatures().data());
}

bool is_one_element(const Layout& layout) {
    return footprint(layout).size() == 1;
}

/// A conversion costs less to repeat than to store.
bool is_worth_repeating(const Expr& expr) {
    const Function function = expr.function->function;
    return (function == Function::cast || function == Function::dequantize) &&
           std::all_of(expr.operands.begin(), expr.operands.end(), [](const ExprPtr& e) { return e->is_source(); });
}

/// The functions under `root` that something outside it will also read, each after those that it reads. Fusing one
/// would compute it twice. An array is dropped after its last reader, so its count of owners tells.
std::vector<ExprPtr> shared_functions(const Expr& root) {
    struct Inner {
        const ExprPtr* expr;
        long readers;
    };
    std::vector<Inner> inner;
    const auto visit = [&](const auto& self, const Expr& expr) -> void {
        for (const ExprPtr& operand : expr.operands) {
            if (operand->is_source())
                continue;
            const auto seen =
                std::find_if(inner.begin(), inner.end(), [&](const Inner& other) { return *other.expr == operand; });
            if (seen != inner.end()) {
                ++seen->readers;
                continue;
            }
            self(self, *operand);
            inner.push_back({&operand, 1});
        }
    };
    visit(visit, root);
    std::vector<ExprPtr> shared;
    for (const Inner& function : inner) {
        if (function.expr->use_count() > function.readers && !is_worth_repeating(**function.expr))
            shared.push_back(*function.expr);
    }
    return shared;
}

class FormulaBuilder {
public:
    FormulaBuilder(const Expr& root, const Shape& order) : root_(&root), order_(order) { add(root); }

    Formula formula;
    std::vector<Source> inputs;
    std::string names;

private:
    using Argument = Formula::Argument;

    Argument add(const Expr& expr) {
        for (const auto& [earlier, argument] : added_) {
            if (earlier == &expr)
                return argument;
        }
        const Argument argument = expr.is_source() ? add_source(expr) : add_call(expr);
        added_.emplace_back(&expr, argument);
        return argument;
    }

    Argument add_source(const Expr& expr) {
        if (expr.recorder == nullptr && is_one_element(expr.source.layout)) {
            Formula::Scalar& scalar = formula.scalars.emplace_back(Formula::Scalar{expr.type, {}});
            std::memcpy(scalar.bytes.data(), expr.source.host_address(), size_of(expr.type));
            return {Argument::Kind::scalar, formula.scalars.size() - 1};
        }
        Source source = expr.recorder == nullptr ? root_->recorder->upload(expr.source) : expr.source;
        source.layout = transpose_layout(source.layout.broadcast(root_->shape), order_);
        inputs.push_back(std::move(source));
        formula.inputs.push_back(expr.type);
        return {Argument::Kind::input, inputs.size() - 1};
    }

    Argument add_call(const Expr& expr) {
        Formula::Call call{number_of(*expr.function)};
        for (std::size_t i = 0; i < expr.operands.size(); ++i)
            call.arguments[i] = add(*expr.operands[i]);
        formula.calls.push_back(call);
        names.append(names.empty() ? "" : ", ").append(expr.function->name);
        return {Argument::Kind::result, formula.calls.size() - 1};
    }

    const Expr* root_;
    Shape order_;
    std::vector<std::pair<const Expr*, Argument>> added_;
};

constexpr int product_claim = 4;

/// How much a source's order matters to a map of `size` elements. A product's counts most, since the map is its
/// epilogue.
int claim_of(const Expr& expr, Index size) {
    if (element_count(expr.shape) != size || footprint(expr.source.layout).size() < size)
        return 0;
    if (!expr.source.is_node())
        return expr.recorder == nullptr ? 1 : 2;
    return node_of(expr.source).kind == StepKind::product ? product_claim : 3;
}

void find_leader(const Expr& expr, Index size, const Expr*& leader, int& claim) {
    if (const int own = expr.is_source() ? claim_of(expr, size) : 0; own > claim) {
        leader = &expr;
        claim = own;
    }
    for (const ExprPtr& operand : expr.operands)
        find_leader(*operand, size, leader, claim);
}

bool reads(const Expr& expr, const std::function<bool(const Expr&)>& is_wanted) {
    return is_wanted(expr) || std::any_of(expr.operands.begin(), expr.operands.end(),
                                          [&](const ExprPtr& operand) { return reads(*operand, is_wanted); });
}

/// A map is the epilogue of only one product, so the parts of it that read only other products become their epilogues.
void split_epilogues(const Expr& expr, const Expr& product) {
    const Index size = element_count(product.shape);
    for (const ExprPtr& operand : expr.operands) {
        if (reads(*operand, [&](const Expr& part) { return &part == &product; }))
            split_epilogues(*operand, product);
        else if (reads(*operand,
                       [&](const Expr& part) { return part.is_source() && claim_of(part, size) == product_claim; }))
            make_node(operand);
    }
}

ExprPtr evaluate_known(const Signature& function, const std::vector<ExprPtr>& operands, const Shape& shape) {
    Formula formula{{}, {}, {{number_of(function)}}};
    std::vector<Source> inputs;
    for (const ExprPtr& operand : operands) {
        formula.inputs.push_back(operand->type);
        inputs.push_back(operand->source);
    }
    const Source result = allocate_constant(function.result, shape);
    if (result.layout.dense_size() != 0)
        Device::host().evaluate(compile_for_cpu(formula).get(), inputs, result);
    return make_source(nullptr, result);
}

} // namespace

void check_size(const Shape& shape) {
    check_shape("shape", shape);
    // Counting an empty axis as 1 keeps every extent small enough to compute with.
    Index count = 1;
    for (const Index extent : shape)
        count *= std::max<Index>(extent, 1);
    if (count > most_elements)
        fail<ShapeError>("shape ", shape, " has more than the limit of 2^32 elements");
}

Shape row_major_order(std::size_t rank) {
    Shape order;
    while (order.size() < rank)
        order.push_back(static_cast<Index>(order.size()));
    return order;
}

Shape memory_order(const Layout& layout) {
    const Shape& shape = layout.shape();
    Shape order = row_major_order(shape.size());
    if (layout.dense_size() >= 0)
        return order;
    const auto stride = [&](std::size_t place) {
        return local::abs(layout.strides()[static_cast<std::size_t>(order[place])]);
    };
    for (std::size_t first = 0; first < shape.size(); ++first) {
        if (shape[first] != 1 && layout.strides()[first] == 0)
            return row_major_order(shape.size());
        for (std::size_t later = first + 1; shape[first] != 1 && later < shape.size(); ++later) {
            if (shape[later] != 1 && stride(later) > stride(first))
                std::swap(order[first], order[later]);
        }
    }
    return order;
}

Shape memory_order(const Expr& expr) {
    const Expr* leader = nullptr;
    int claim = 0;
    find_leader(expr, element_count(expr.shape), leader, claim);
    return memory_order(leader != nullptr ? leader->source.layout.broadcast(expr.shape) : Layout(expr.shape));
}

Shape inverse_order(const Shape& order) {
    Shape inverse = order;
    for (std::size_t place = 0; place < order.size(); ++place)
        inverse[static_cast<std::size_t>(order[place])] = static_cast<Index>(place);
    return inverse;
}

Shape permuted(const Shape& values, const Shape& order) {
    Shape result;
    for (const Index axis : order)
        result.push_back(values[static_cast<std::size_t>(axis)]);
    return result;
}

ExprPtr make_source(Recorder* recorder, const Source& source) {
    check_size(source.shape());
    const ExprPtr expr = std::make_shared<Expr>(Expr{recorder, source.type, source.shape(), source});
    if (source.layout.dense_size() == 0) {
        *expr = {nullptr, source.type, source.shape(), {nullptr, Layout(source.shape()), source.type}};
    } else if (recorder != nullptr) {
        recorder->track(expr);
    } else if (source.is_node()) {
        const Source whole{source.origin, Layout(node_of(source).shape), node_of(source).type};
        const Source memory = allocate_constant(whole.type, whole.shape());
        Device::host().evaluate(nullptr, {&whole, 1}, memory);
        expr->source.origin = memory.origin;
    }
    return expr;
}

ExprPtr make_call(const Signature& function, std::vector<ExprPtr> operands) {
    Expr call{nullptr, function.result, operands[0]->shape, {}, &function};
    for (const ExprPtr& operand : operands) {
        call.recorder = operand->recorder != nullptr ? operand->recorder : call.recorder;
        if (operand->shape != call.shape)
            call.shape = broadcast_shapes(function.name, call.shape, operand->shape);
    }
    if (call.recorder == nullptr || element_count(call.shape) == 0)
        return evaluate_known(function, operands, call.shape);
    check_size(call.shape);
    call.weight = 1;
    for (const ExprPtr& operand : operands) {
        // A function that is broadcast would be computed again for each repetition.
        if (element_count(operand->shape) < element_count(call.shape) ||
            call.weight + operand->weight >= Formula::most_calls)
            make_node(operand);
        call.weight += operand->weight;
    }
    call.operands = std::move(operands);
    call.origin = call.recorder->operation;
    return std::make_shared<Expr>(std::move(call));
}

const Source& make_node(const ExprPtr& expr, const Shape* order) {
    if (expr->is_source())
        return expr->source;
    for (const ExprPtr& shared : shared_functions(*expr))
        make_node(shared);
    const Expr* leader = nullptr;
    int claim = 0;
    find_leader(*expr, element_count(expr->shape), leader, claim);
    if (claim == product_claim)
        split_epilogues(*expr, *leader);
    const Shape axes = order != nullptr ? *order : memory_order(*expr);
    FormulaBuilder builder(*expr, axes);
    Step step;
    step.shape = permuted(expr->shape, axes);
    const std::shared_ptr<const MapNode> node = std::make_shared<const MapNode>(
        step, expr->type, expr->recorder->device().compile(builder.formula), std::move(builder.inputs));
    expr->recorder->describe(node, expr->origin, std::move(builder.names));
    *expr = {expr->recorder,
             expr->type,
             expr->shape,
             {node, transpose_layout(Layout(step.shape), inverse_order(axes)), expr->type}};
    expr->recorder->track(expr);
    return expr->source;
}

Source make_half_node(const ExprPtr& expr, const Shape& order) {
    const ExprPtr narrowed = convert(std::make_shared<Expr>(std::move(*expr)), DType::f16);
    make_node(narrowed, &order);
    *expr = *convert(narrowed, DType::f32);
    return narrowed->source;
}

const Expr* narrow_source(const Expr& expr) {
    const bool widens = !expr.is_source() && expr.function->function == Function::cast &&
                        is_short_float(expr.operands[0]->type) && expr.operands[0]->is_source();
    return widens ? expr.operands[0].get() : nullptr;
}

bool is_on_host(const Array& x) {
    return Site{x}.device().is_host();
}

Site::Site(std::span<const Array> operands) {
    for (const Array& operand : operands) {
        if (operand && operand.expr()->recorder != nullptr)
            recorder_ = operand.expr()->recorder;
    }
}

const Device& Site::device() const {
    return recorder_ != nullptr ? recorder_->device() : Device::host();
}

Source Site::source(const Array& x, const Shape* order) const {
    const Source& own = make_node(x.expr(), order);
    if (recorder_ == nullptr)
        Budget::spend(static_cast<double>(x.size()));
    return x.is_known() && recorder_ != nullptr ? recorder_->upload(own) : own;
}

Source Site::contiguous(const Array& x) const {
    const Shape order = row_major_order(x.shape().size());
    const Source own = source(x, &order);
    return own.layout.dense_size() < 0 ? make_copy_node("copy", own) : own;
}

Array Site::result(const Source& source, DType type) const {
    if (recorder_ != nullptr && source.is_node())
        recorder_->describe(source.origin, recorder_->operation, {});
    return {convert(make_source(recorder_, source), held_type(type)), type};
}

} // namespace weft::detail::model
