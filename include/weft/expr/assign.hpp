#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/strided.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/execute.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/promotion.hpp>
#include <weft/expr/schedule.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The formula that stores `value` into elements of type `T`.
template <class T, class E>
auto storing_formula(const E& value) {
    using Stored = canonical_t<T>;
    if constexpr (Plain<E>) {
        return make_call<Cast<Stored>>("assign", Scalar<Stored>{checked_number<Stored>("assign", value)});
    } else if constexpr (Promoted<E>) {
        static_assert(Float<part_t<T>>,
                      "weft: this assignment would narrow the element type; say wf::cast<T> or wf::saturate_cast<T>");
        // The cast stays even for a `double` target, which a device without doubles must refuse.
        return Parts::formula(call_on<Cast<Stored>>(precise(value)));
    } else if constexpr (Complex<element_t<E>> && !Complex<T>) {
        static_assert(always_false<T>, "weft: a real tensor cannot take complex elements; say wf::real or wf::abs");
        return cast_formula<Stored>(Parts::formula(value));
    } else {
        static_assert(assignable(dtype_of<element_t<E>>, dtype_of<T>),
                      "weft: this assignment would narrow the element type; say wf::cast<T> or wf::saturate_cast<T>");
        return cast_formula<Stored>(Parts::formula(value));
    }
}

/// Writes `value`, which broadcasts to the shape of `target`.
template <class T, class B, class E>
[[gnu::noinline]] void store(const Source& target, const E& value) {
    using Formula = decltype(storing_formula<T>(value));
    using Device = Engine<shared_backend_t<B, E>>;
    const typename Device::template Compiled<Formula> program(storing_formula<T>(value));
    if (target.layout.dense_size() == 0)
        return;
    if constexpr (!has_nodes<E>) {
        if (current_observer == nullptr && Device::run_unplanned(program, Parts::sources(value), target))
            return;
    } else if constexpr (requires { &Device::run_unscheduled; }) {
        if (current_observer == nullptr &&
            Device::run_unscheduled(is_input<Formula> ? nullptr : &program, Parts::sources(value), target))
            return;
    }
    execute_one<B, has_nodes<E>, Formula::sizes | sizeof(T)>(is_input<Formula> ? nullptr : &program,
                                                             Parts::sources(value), target);
}

template <class T, class B, class E>
WEFT_PLANNING Source evaluate_new(const E& expression) {
    Source result = allocate<B>("assign", dtype_of<T>, expression.shape());
    store<T, B>(result, expression);
    return result;
}

template <class Target>
constexpr void check_writable() {
    static_assert(Writable<Target>, "weft: the target is read-only: const tensors, broadcasts, reshaped views and lazy "
                                    "expressions cannot be assigned; evaluate into a wf::Tensor first");
}

/// Whether assigning `value` gives the target new storage. Throws if the target cannot take its shape.
template <class Target, class E>
bool needs_new_storage(const Target& target, const E& value) {
    if constexpr (Plain<E>) {
        return false;
    } else if constexpr (IsTensor<Target>) {
        return target.shape() != value.shape();
    } else {
        check_broadcast("assign", value.shape(), target.shape());
        return false;
    }
}

WEFT_PLANNING inline void replace_storage(Source& target, const Source& memory) {
    if (target.origin != memory.origin)
        note_exchange(target.origin.get(), memory.origin.get());
    target = memory;
}

template <class Target, class E>
void assign_one(Target& target, const E& value) {
    check_writable<Target>();
    using T = element_t<Target>;
    using B = backend_t<Target>;
    const bool replace = needs_new_storage(target, value);
    if constexpr (IsTensor<Target> && !Plain<E>) {
        if (replace) {
            replace_storage(Access::source(target), evaluate_new<T, B>(value));
            return;
        }
    }
    store<T, B>(Access::source(target), value);
}

/// Writes the elements of a tensor or a view, whose shape and storage stay as they are.
template <class Target, class E>
void write_elements(const char* operation, Target& target, const E& value) {
    check_writable<Target>();
    check_broadcast(operation, value.shape(), target.shape());
    if constexpr (InMemory<Target>)
        store<element_t<Target>, backend_t<Target>>(Access::source(target), value);
}

/// The memory that receives `value`: the target's own, or what will replace it.
template <class Target, class E>
Source destination(Target& target, const E& value) {
    check_writable<Target>();
    const bool replace = needs_new_storage(target, value);
    if constexpr (!Plain<E>) {
        if (replace)
            return allocate<backend_t<Target>>("assign", dtype_of<element_t<Target>>, value.shape());
    }
    return Access::source(target);
}

/// Stores each value into its target: in one loop if the shapes are equal, and otherwise in one loop each.
template <class B, class... Ts, std::size_t... Is, class... Es>
void store_all(Sources<sizeof...(Es)> targets, std::index_sequence<Is...> /*positions*/, const Es&... values) {
    constexpr std::size_t sizes = ((formula_t<Es>::sizes | sizeof(Ts)) | ...);
    if (((targets[Is].shape() == targets[0].shape()) && ...)) {
        using Together = typename Engine<B>::template Compiled<decltype(storing_formula<Ts>(values))...>;
        const Together program(storing_formula<Ts>(values)...);
        const auto inputs = all_sources(values...);
        const Job job = make_job(&program, inputs, targets);
        if (element_count(job.shape) > 0)
            execute<B, has_nodes<Es...>, sizes>({&job, 1});
        return;
    }
    const std::tuple<typename Engine<B>::template Compiled<decltype(storing_formula<Ts>(values))>...> programs(
        storing_formula<Ts>(values)...);
    std::array<Job, sizeof...(Es)> jobs;
    std::size_t count = 0;
    for (const Job& job : {make_job(&std::get<Is>(programs), Parts::sources(values), {&targets[Is], 1})...}) {
        if (element_count(job.shape) > 0)
            jobs[count++] = job;
    }
    execute<B, has_nodes<Es...>, sizes>({jobs.data(), count});
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Evaluates an expression into a new tensor on its own backend.
template <Expression E>
[[nodiscard]] detail::tensor_t<E> eval(const E& expression) {
    return Tensor<value_type_t<E>, backend_t<E>>(detail::precise(expression));
}

/// Several assignments as one statement: `assign(std::tie(u, v), e1, e2)`. Every right side is evaluated before any
/// target changes, and a stencil that they share is computed once. If one is refused, no target changes.
template <Expression... Targets, detail::Argument... Es>
    requires(sizeof...(Targets) > 0)
void assign(std::tuple<Targets...> targets, const Es&... values) {
    static_assert(sizeof...(Targets) == sizeof...(Es), "weft: assign takes one value for each target");
    using B = detail::shared_backend_t<detail::AnyBackend, Targets..., Es...>;
    [&]<std::size_t... Is>(std::index_sequence<Is...> positions) {
        const detail::Sources<sizeof...(Is)> results{detail::destination(std::get<Is>(targets), values)...};
        detail::store_all<B, detail::element_t<Targets>...>(results, positions, values...);
        const auto adopt = []<class Target>(Target& target, const detail::Source& result) {
            if constexpr (detail::IsTensor<Target>)
                detail::replace_storage(detail::Access::source(target), result);
        };
        (adopt(std::get<Is>(targets), results[Is]), ...);
    }(std::index_sequence_for<Es...>());
}

} // namespace WEFT_ABI
} // namespace weft
