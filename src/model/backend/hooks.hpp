#pragma once

// Instantiates weft's functions for the types that models use, on any backend.

#include <weft/fft.hpp>
#include <weft/nn.hpp>

#include <model/backend/detection.hpp>
#include <model/backend/device.hpp>
#include <model/selection.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::detail::model {

/// `use(T{}...)`, if the selection has the kernel of this name for the type, which is optional. `use` is generic, so
/// that it is not compiled otherwise.
template <Word Name, class... T, class Use>
Source use_kernel(const Use& use) {
    if constexpr (is_selected({"kernel", Name.text(), name_of(dtype_of<T>)...})) {
        note_use({"kernel", Name.text(), name_of(dtype_of<T>)...});
        return use(T{}...);
    } else {
        refuse_unselected({"kernel", Name.text(), name_of(dtype_of<T>)...});
    }
}

/// `use(T{})` for the one of the types that is `type`.
template <Word Name, class... Ts, class Use>
Source for_type(DType type, const Use& use) {
    Source result;
    const bool is_taken = ((type == dtype_of<Ts> && (result = use_kernel<Name, Ts>(use), true)) || ...);
    if (!is_taken)
        fail<ValueError>(Name.text(), ": does not take elements of type ", name_of(type));
    return result;
}

template <class B, std::shared_ptr<const Program> (*Compile)(const Formula&)>
class Hooks final : public Device {
public:
    [[nodiscard]] const char* name() const override { return Engine<B>::name; }

    [[nodiscard]] std::shared_ptr<const Storage> allocate(std::size_t bytes) const override {
        return Engine<B>::allocate(bytes);
    }

    void upload(const Source& device, const Source& host) const override { copy_across<B, Cpu>(device, host); }
    void download(const Source& host, const Source& device) const override { copy_across<Cpu, B>(host, device); }
    void synchronize() const override { Engine<B>::synchronize(); }
    [[nodiscard]] decltype(Action::wait) synchronizer() const override {
        return std::same_as<B, Cpu> ? nullptr : &Engine<B>::synchronize;
    }

    void evaluate(const Program* program, std::span<const Source> inputs, const Source& target) const override {
        if (program == nullptr)
            execute_one<B, true, all_sizes>(program, inputs, target);
        else
            execute_one<B, false, all_sizes>(program, inputs, target);
    }

    void schedule(const Job& job, const std::function<Source(const Node&)>& make_temporary,
                  const std::function<void(const Pass&)>& visit) const override {
        const std::span<const Job> jobs(&job, 1);
        Schedule<B>(jobs, find_nodes(jobs)).for_each_pass(make_temporary, visit);
    }

    void run(const Pass& pass) const override {
        const Evaluator* own = pass.evaluator();
        own != nullptr ? own->run(pass) : Engine<B>::run_pass(pass);
    }

    void build_ahead([[maybe_unused]] const std::string& source) const override {
        if constexpr (!std::same_as<B, Cpu>)
            Engine<B>::build_ahead(source);
    }

    [[nodiscard]] PreparedPass prepare(const Pass& pass) const override {
        const Evaluator* own = pass.evaluator();
        if constexpr (std::same_as<B, Cpu>)
            own = own != nullptr ? own : Engine<B>::map_evaluator();
        return own != nullptr && own->prepare != nullptr ? own->prepare(pass) : PreparedPass{};
    }

    [[nodiscard]] PassReport report(const Pass& pass) const override {
        const Evaluator* own = pass.evaluator();
        return own != nullptr ? own->report(pass) : Engine<B>::report(pass);
    }

    [[nodiscard]] std::shared_ptr<const Program> compile(const Formula& formula) const override {
        return Compile(formula);
    }

    [[nodiscard]] Source assemble(const char* operation, Assembly&& boxes, DType type,
                                  const Shape& shape) const override {
        return use_kernel<"assemble">([&](auto...) { return std::move(boxes).finish_node<B>(operation, type, shape); });
    }

    [[nodiscard]] Source reduce(Reducer reducer, const Source& x, const Shape& axes) const override {
        const auto fold = [&]<class R>(const char* operation, R /*reducer*/, const auto& elements) {
            return as_source<B>(Reducing(operation, x.shape(), axes, keepdims).with<R>({}, elements));
        };
        switch (reducer) {
        case Reducer::sum:
            return lazily<"sum", float, double, std::int32_t, Index>(x, [&]<class E>(const E& elements) {
                return fold("sum", guarded_t<Sum<element_t<E>>, B>{}, elements);
            });
        case Reducer::product:
            return lazily<"prod", float, double, Index>(x, [&](const auto& e) { return prod(e, axes, keepdims); });
        case Reducer::minimum:
            return lazily<"min", float, double, std::int32_t, Index>(x, [&]<class E>(const E& elements) {
                return fold("min", Extreme<Op::minimum, element_t<E>>{}, elements);
            });
        case Reducer::maximum:
            return lazily<"max", float, double, std::int32_t, Index>(x, [&]<class E>(const E& elements) {
                return fold("max", Extreme<Op::maximum, element_t<E>>{}, elements);
            });
        case Reducer::mean:
            return lazily<"mean", float, double>(x, [&](const auto& e) { return mean(e, axes, keepdims); });
        case Reducer::argmin:
            return lazily<"argmin", float, double, Index>(x, [&](const auto& e) { return argmin(e, axes, keepdims); });
        default:
            return lazily<"argmax", float, double, Index>(x, [&](const auto& e) { return argmax(e, axes, keepdims); });
        }
    }

    [[nodiscard]] Source scan(Reducer reducer, const Source& x, Index axis) const override {
        if (reducer == Reducer::sum)
            return lazily<"cumsum", float, double, Index>(x, [&](const auto& e) { return cumsum(e, axis); });
        return lazily<"cumprod", float, double, Index>(x, [&](const auto& e) { return cumprod(e, axis); });
    }

    [[nodiscard]] Source softmax(const Source& x, const Shape& axes, bool takes_log) const override {
        if (takes_log)
            return lazily<"log_softmax", float>(x, [&](const auto& e) { return nn::log_softmax(e, axes); });
        return lazily<"softmax", float>(x, [&](const auto& e) { return nn::softmax(e, axes); });
    }

    [[nodiscard]] Source standardize(const Source& x, const Shape& axes, double epsilon) const override {
        return lazily<"norm", float>(x,
                                     [&](const auto& e) { return detail::standardize<B>("norm", e, axes, epsilon); });
    }

    [[nodiscard]] Source argsort(const Source& x, Index keep, bool descending) const override {
        return use_kernel<"argsort">([&](auto...) {
            Shape shape = x.shape();
            shape[shape.size() - 1] = keep;
            return make_routine_node("argsort", DType::i64, shape, Ranking{descending}, list_of({x}));
        });
    }

    [[nodiscard]] Source gather(const Source& x, const Source& indices, Index axis, IndexMode mode,
                                bool by_lines) const override {
        const AxisIndexing indexing =
            (by_lines ? index_lines : index_slices)("gather", x.shape(), indices.shape(), axis, mode);
        if (indices.type == DType::u8) {
            return use_kernel<"look_up">([&](auto...) {
                return make_routine_node("look_up", x.type, indexing.shape,
                                         GatherRoutine<B, 1, std::uint8_t>{indexing, {}}, list_of({x, indices}));
            });
        }
        return for_type<"gather", std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
            integer_dtype(size_of(x.type), false), [&]<class T>(T) {
                return make_routine_node("gather", x.type, indexing.shape,
                                         GatherRoutine<B, sizeof(T), Index>{indexing, {}}, list_of({x, indices}));
            });
    }

    [[nodiscard]] Source multiply(const Source& a, const Source& b, const ProductExtras& extras) const override {
        if constexpr (Products<B>::reads_narrow_weights) {
            if (a.type == DType::f32 && size_of(b.type) < 4) {
                return for_type<"narrow_matmul", half, bfloat16, std::int8_t>(b.type, [&]<class T>(T) {
                    return multiply_matrices<ProductTypes<B, float, T>, B>("matmul", a, b, extras);
                });
            }
        }
        return for_factor<"matmul">(
            a, [&]<class T>(T) { return multiply_matrices<ProductTypes<B, T, T>, B>("matmul", a, b, extras); });
    }

    [[nodiscard]] Source convolve(const Source& images, const Source& weights, const Convolution& convolution,
                                  const ProductExtras& extras) const override {
        return for_factor<"conv2d">(images, [&]<class T>(T) {
            return make_convolution<ProductTypes<B, T, T>, B>("conv2d", images, weights, convolution, extras);
        });
    }

    [[nodiscard]] Source attend(const AttentionRule& rule, List<Source> inputs) const override {
        return for_type<"attention", float>(inputs[0].type,
                                            [&]<class T>(T) { return make_attention<B, T>(rule, std::move(inputs)); });
    }

    [[nodiscard]] Source pool(Pooler pooler, const Source& x, const SlidingWindows& windows,
                              const Shape& shape) const override {
        if (pooler == Pooler::maximum) {
            return lazily<"max_pool", float, std::int8_t, std::uint8_t, std::int32_t>(x, [&]<class E>(const E& e) {
                using T = element_t<E>;
                return make_window_fold<Extreme<Op::maximum, T>, WindowState<T>>("max_pool", e, windows, shape);
            });
        }
        if (pooler == Pooler::sum) {
            return lazily<"sum_pool", float, std::int8_t, std::uint8_t, std::int32_t>(x, [&]<class E>(const E& e) {
                using T = std::conditional_t<std::integral<element_t<E>>, std::int32_t, float>;
                return make_window_fold<Sum<T>, WindowState<T>>("sum_pool", e, windows, shape);
            });
        }
        return lazily<"avg_pool", float>(
            x, [&](const auto& e) { return make_window_fold<Sum<float>, WindowMean>("avg_pool", e, windows, shape); });
    }

    [[nodiscard]] Source resample(const Source& image, ResamplingTables&& tables, const Shape& shape) const override {
        return use_kernel<"resample">([&](auto...) {
            return as_source<B>(make_resampling<B>("resize", FloatResampling<float>{Rounding::half_even},
                                                   std::move(tables), image, shape));
        });
    }

    [[nodiscard]] Source transform(const Source& x, const fourier::Transforms& transforms) const override {
        return for_type<"fft", float, double>(part_dtype(x.type), [&]<class T>(T /*type*/) {
            return fourier::transform_source<T, B>("fft", transforms, x);
        });
    }

    [[nodiscard]] Source nonzero(const Source& mask) const override {
        return use_kernel<"nonzero">([&](auto...) { return Access::source(positions_in_mask<B>("nonzero", mask)); });
    }

    [[nodiscard]] Source last_updates(const Source& slices, Index count) const override {
        return use_kernel<"last_updates">([&](auto...) {
            if constexpr (std::same_as<B, Cpu>) {
                // One thread that writes in order needs no sort.
                Tensor<Index> last = weft::full<Index>({count}, -1);
                const Index* const named = reinterpret_cast<const Index*>(slices.host_address());
                Index* const positions = last.data();
                for (Index update = 0, total = slices.layout.dense_size(); update < total; ++update)
                    positions[named[update]] = update;
                return Access::source(last);
            } else {
                const SortedUpdates<B> sorted(stored<Index>(slices));
                return Access::source(sorted.last(count, sorted.order));
            }
        });
    }

    [[nodiscard]] Source scatter(const Source& x, const Source& slices, const Source& updates,
                                 Update update) const override {
        return for_type<"scatter", float, Index>(x.type, [&]<class T>(T) {
            Tensor<T, B> result = stored<T>(x);
            scatter_slices<T, B>(result, stored<Index>(slices), stored<T>(updates),
                                 static_cast<nn::ScatterReduction>(update));
            return Access::source(result);
        });
    }

    [[nodiscard]] Source draw(bool is_normal, const Shape& shape, const std::uint64_t* seed,
                              std::uint64_t stream) const override {
        return use_kernel<"draw">([&](auto...) {
            const random::Options options = seed != nullptr ? random::Options{*seed, stream} : random::Options{};
            return is_normal ? evaluate_new<float, B>(random::normal<float, B>(shape, options))
                             : evaluate_new<float, B>(random::uniform<float, B>(shape, options));
        });
    }

    [[nodiscard]] Source suppress_boxes(const Source& boxes, const Source& scores,
                                        const BoxSuppression& options) const override {
        return use_kernel<"suppress_boxes">([&](auto...) { return suppress_boxes_on<B>(boxes, scores, options); });
    }

    [[nodiscard]] Source pool_regions(const Source& images, const Source& boxes,
                                      const RegionPooling& options) const override {
        return use_kernel<"pool_regions">([&](auto...) { return pool_regions_on<B>(images, boxes, options); });
    }

private:
    struct Ranking {
        bool descending;

        static const char* method() { return "a stable sort of each row"; }

        void run(std::span<const Source> inputs, const Source& target) const {
            const Index keep = target.shape().back();
            const SortRows rows{inputs[0], target.layout.dense_size() / keep, inputs[0].shape().back()};
            if (size_of(inputs[0].type) == 4)
                Sorter<B>::template rank<std::uint32_t>(rows, keep, descending, target, nullptr);
            else
                Sorter<B>::template rank<std::uint64_t>(rows, keep, descending, target, nullptr);
        }
    };

    template <class To, class From>
    static void copy_across(const Source& target, const Source& source) {
        if constexpr (std::same_as<To, From>)
            execute_one<Cpu, false, all_sizes>(nullptr, {&source, 1}, target);
        else
            transfer<To, From>(target, source).wait();
    }

    template <class T>
    static View<const T, B> stored(const Source& memory) {
        return Access::make<View<const T, B>>(memory);
    }

    static List<Source> list_of(std::initializer_list<Source> sources) {
        List<Source> list(sources.size());
        for (const Source& source : sources)
            list.push_back(source);
        return list;
    }

    /// The source of `function(x)`, where `x` is an expression of one of the types.
    template <Word Name, class... Ts, class Make>
    static Source lazily(const Source& x, const Make& function) {
        return for_type<Name, Ts...>(x.type, [&]<class T>(T) {
            auto result = function(Leaf<T, B, true>({}, x.shape(), x));
            if constexpr (Expression<decltype(result)>)
                return as_source<B>(result);
            else
                return result;
        });
    }

    /// One product serves both kinds of byte, and one both `float` and `half` operands.
    template <Word Name, class Use>
    static Source for_factor(const Source& left, const Use& use) {
        const DType factor = size_of(left.type) == 1 ? DType::u8 : left.type == DType::f16 ? DType::f32 : left.type;
        return for_type<Name, float, double, std::uint8_t, std::int32_t, Index>(factor, use);
    }
};

} // namespace weft::detail::model
