#pragma once

// Moves elements between backends.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/promotion.hpp>

#include <concepts>
#include <memory>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// When the caller will wait for a transfer.
enum class Waiting : bool { at_once, later };

/// A transfer in flight. It keeps the host memory alive, and its destructor waits.
class Pending {
public:
    Pending() = default;
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    virtual ~Pending() = default;
    virtual void wait() = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// A copy that may still be running. Destroying it waits too, but only `wait` reports a failure.
class Event {
public:
    /// A copy that has finished.
    WEFT_TAGGED Event() = default;
    /// Internal.
    WEFT_TAGGED explicit Event(std::unique_ptr<detail::Pending> pending) : pending_(std::move(pending)) {}

    /// Returns once the copy has finished with host memory. Throws DeviceError if it failed.
    WEFT_TAGGED void wait() {
        const std::unique_ptr<detail::Pending> pending = std::move(pending_);
        if (pending != nullptr)
            pending->wait();
    }

private:
    std::unique_ptr<detail::Pending> pending_;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The elements of an expression in contiguous memory on its own backend, without a copy where they already are.
template <class E>
Source contiguous_source(const E& expression) {
    if constexpr (InMemory<E>) {
        if (Access::source(expression).layout.dense_size() >= 0)
            return Access::source(expression);
    }
    return evaluate_new<element_t<E>, backend_t<E>>(expression);
}

/// An expression on `B` whose elements are `element(0)`, `element(1)` and so on, which the host computes now.
template <class T, class B, class Function>
Leaf<T, B, false> tabulate(const char* operation, const Shape& shape, const Function& element) {
    const Source host = allocate<Cpu>(operation, dtype_of<T>, shape);
    T* elements = reinterpret_cast<T*>(host.host_address());
    for (Index i = 0; i < host.layout.dense_size(); ++i)
        elements[i] = element(i);
    if constexpr (std::same_as<B, Cpu>) {
        return {{}, shape, host};
    } else {
        const Source device = allocate<B>(operation, dtype_of<T>, shape);
        Engine<B>::upload(device, host).wait();
        return {{}, shape, device};
    }
}

/// Starts a copy between contiguous memory of equal size on the host and on a device.
template <class To, class From>
Event transfer(const Source& target, const Source& source, Waiting waiting = Waiting::at_once) {
    if constexpr (std::same_as<From, Cpu>)
        return Engine<To>::upload(target, source, waiting);
    else
        return Engine<From>::download(target, source, waiting);
}

template <class Target, class E>
Event start_copy(Target& target, const E& value, Waiting waiting) {
    using To = backend_t<Target>;
    using From = loose_backend_t<E>;
    if constexpr (std::same_as<To, From> || std::same_as<From, AnyBackend>) {
        write_elements("copy", target, value);
    } else if constexpr (Promoted<E> && std::same_as<part_t<element_t<Target>>, double>) {
        return start_copy<Target>(target, precise(value), waiting);
    } else if constexpr (Promoted<E>) {
        return start_copy<Target>(target, call_on<Cast<float>>(precise(value)), waiting);
    } else {
        check_writable<Target>();
        check_broadcast("copy", value.shape(), target.shape());
        const Source source = contiguous_source(value);
        const Source& memory = Access::source(target);
        if (memory.type == source.type && memory.layout.dense_size() == value.size())
            return transfer<To, From>(memory, source, waiting);
        const Source arrived = allocate<To>("copy", source.type, source.shape());
        transfer<To, From>(arrived, source).wait();
        write_elements("copy", target, Access::make<View<const element_t<E>, To>>(arrived));
    }
    return {};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Starts `copy(target, value)`. Until the event has been waited for, leave the host side of the copy alone.
template <Expression Target, Expression E>
[[nodiscard]] Event copy_async(Target&& target, const E& value) {
    return detail::start_copy<Target>(target, value, detail::Waiting::later);
}

/// Writes an expression from any backend into the existing elements of a tensor or a view on any backend.
/// The value broadcasts and promotes as in an assignment. Host memory is free to reuse on return.
template <Expression Target, Expression E>
void copy(Target&& target, const E& value) {
    detail::start_copy<Target>(target, value, detail::Waiting::at_once).wait();
}

/// A new tensor on the backend `B`, with the elements of an expression from any backend.
template <Backend B, Expression E>
[[nodiscard]] detail::tensor_t<E, B> to(const E& expression) {
    if constexpr (detail::Promoted<detail::tensor_t<E, B>> && !std::same_as<B, Cpu>) {
        // A device without doubles accepts none, but can hold promoted ones.
        if (!detail::Engine<B>::has_double())
            return Tensor<double, B>(
                detail::widened(weft::to<B>(detail::call_on<detail::Cast<float>>(detail::precise(expression)))));
    }
    using Result = Tensor<value_type_t<E>, B>;
    Result result =
        detail::Access::make<Result>(detail::allocate<B>("to", detail::dtype_of<value_type_t<E>>, expression.shape()));
    weft::copy(result, detail::precise(expression));
    return result;
}

/// The one element of an expression from any backend. Throws ShapeError if it has more or fewer.
template <Expression E>
[[nodiscard]] value_type_t<E> item(const E& expression) {
    if (expression.size() != 1)
        detail::fail<ShapeError>("item: needs exactly one element, but the shape is ", expression.shape());
    if constexpr (std::same_as<backend_t<E>, Cpu>) {
        if (detail::current_recorder() == nullptr) {
            value_type_t<E> value{};
            const detail::BorrowedStorage place(&value);
            // The source does not own the storage, so nothing is allocated or counted.
            detail::store<value_type_t<E>, Cpu>({{std::shared_ptr<const detail::Origin>(), &place},
                                                 detail::Layout(expression.shape()),
                                                 detail::dtype_of<value_type_t<E>>},
                                                detail::precise(expression));
            return value;
        }
    }
    return *to<Cpu>(expression).data();
}

/// Waits until the backend has finished all that was asked of it. Throws DeviceError if any of that failed.
template <Backend B>
void synchronize() {
    detail::Engine<B>::synchronize();
}

/// Gives the system back the idle buffers that a backend keeps for reuse.
template <Backend B = Cpu>
void release_memory() {
    detail::Engine<B>::release_memory();
}

} // namespace WEFT_ABI
} // namespace weft
