#pragma once

// A node that is put together box by box. Each box is one map of the backend, straight into the result.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/routine.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// An expression whose type is erased.
struct Piece {
    std::shared_ptr<const Program> program; ///< null for a copy of the one source
    List<Source> sources;                   ///< each has the shape
    Shape shape;

    Piece(std::shared_ptr<const Program> formula, std::span<const Source> inputs, const Shape& extents)
        : program(std::move(formula)), shape(extents) {
        for (const Source& input : inputs)
            sources.push_back({input.origin, input.layout.broadcast(shape), input.type});
    }
};

/// A piece that gives elements of type `T` on the backend `B`.
template <class T, class B, Argument E>
Piece make_piece(const E& value, const Shape& shape) {
    using Formula = decltype(storing_formula<T>(value));
    std::shared_ptr<const Program> program;
    if constexpr (!is_input<Formula>)
        program = make_recycled<const typename Engine<B>::template Compiled<Formula>>(storing_formula<T>(value));
    return {std::move(program), Parts::sources(value), shape};
}

template <class B>
class Interleaver {
public:
    static bool run(Index /*rows*/, std::span<const Source> /*inputs*/, const Source& /*target*/) { return false; }
};

/// The boxes of a result, in the order in which they are written. Their layouts are over its row-major elements.
class Assembly {
public:
    struct Box {
        Layout place;
        std::shared_ptr<const Program> program;
        std::size_t inputs = 0;
        bool is_echo = false;
        Layout original; ///< what an echo copies
    };

    Assembly() = default;

    /// For boxes that lie side by side, in order, when the result is seen as this many rows.
    explicit Assembly(Index rows) : rows_(rows) {}

    /// Writes a piece, after applying `select`, a function from Layout to Layout, to each of its sources.
    template <class Select>
    void write(const Layout& place, const Piece& piece, const Select& select) {
        if (place.dense_size() == 0)
            return;
        rows_ = piece.program == nullptr ? rows_ : 0;
        boxes_.push_back({place, piece.program, piece.sources.size(), false, {}});
        for (const Source& source : piece.sources)
            inputs_.push_back({source.origin, select(source.layout), source.type});
    }

    void write(const Layout& place, const Piece& piece) {
        write(place, piece, [](const Layout& layout) { return layout; });
    }

    /// Copies elements of the result that earlier boxes have written.
    void echo(const Layout& place, const Layout& original) {
        if (place.dense_size() != 0)
            boxes_.push_back({place, nullptr, 0, true, original});
    }

    template <class B>
    Source finish_node(const char* operation, DType type, const Shape& shape) && {
        return make_routine_node(operation, type, shape, Writer<B>{std::move(boxes_), rows_}, std::move(inputs_));
    }

    template <class T, class B>
    Leaf<canonical_t<T>, B, true> finish(const char* operation, const Shape& shape) && {
        return {{}, shape, std::move(*this).finish_node<B>(operation, dtype_of<T>, shape)};
    }

private:
    template <class B>
    struct Writer {
        List<Box> boxes;
        Index rows;

        WEFT_PLANNING void run(std::span<const Source> inputs, const Source& target) const {
            if (rows > 0 && Interleaver<B>::run(rows, inputs, target))
                return;
            const auto part = [&](const Layout& layout) {
                return Source{target.origin,
                              Layout(layout.shape(), layout.strides(), target.layout.offset() + layout.offset()),
                              target.type};
            };
            for (const Box& box : boxes) {
                Source place = part(box.place);
                const Source original = box.is_echo ? part(box.original) : Source{};
                Engine<B>::template run_map<all_sizes>(make_job(
                    box.program.get(), box.is_echo ? std::span(&original, 1) : inputs.first(box.inputs), {&place, 1}));
                inputs = inputs.subspan(box.inputs);
            }
        }

        [[nodiscard]] std::string method() const {
            return text("assembled from ", boxes.size(), boxes.size() == 1 ? " box" : " boxes");
        }
    };

    List<Box> boxes_;
    List<Source> inputs_;
    Index rows_ = 0; // or 0, unless the boxes are copies that lie side by side
};

} // namespace WEFT_ABI
} // namespace weft::detail
