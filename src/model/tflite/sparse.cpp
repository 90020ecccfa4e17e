// A sparse tensor is a tree with one level for each axis, and one more for each axis that is cut into blocks. A level
// is dense, or lists the positions that each of its parents has, as the rows of a CSR matrix do.

#include <model/tflite/parts.hpp>

namespace weft::detail::model::tflite {
namespace {

namespace sparsity_field {
enum : std::uint8_t { traversal_order, block_map, levels };
}
namespace level_field {
enum : std::uint8_t { format, dense_size, segments_type, segments, indices_type, indices };
}

struct Level {
    Index extent = 0;
    Index stride = 0; ///< in the dense tensor
    bool is_dense = true;
    std::vector<Index> segments{};
    std::vector<Index> indices{};
};

/// A SparseIndexVector, whose type is in the field before it.
std::vector<Index> read_index_vector(const FlatTable& level, int field) {
    const FlatTable vector = level.table(field);
    switch (level.number<std::uint8_t>(field - 1)) {
    case 1:
        return vector.numbers<std::int32_t>(0);
    case 2:
        return vector.numbers<std::uint16_t>(0);
    case 3:
        return vector.numbers<std::uint8_t>(0);
    default:
        fail<ValueError>("a sparse axis lacks its segments or indices");
    }
}

/// In the order of traversal.
std::vector<Level> read_levels(const FlatTable& sparsity, const Shape& shape) {
    const std::vector<Index> order = sparsity.numbers<std::int32_t>(sparsity_field::traversal_order);
    const std::vector<Index> blocked = sparsity.numbers<std::int32_t>(sparsity_field::block_map);
    const std::vector<FlatTable> tables = sparsity.tables(sparsity_field::levels);
    const std::size_t count = shape.size() + blocked.size();
    if (blocked.size() > shape.size() || order.size() != count || tables.size() != count)
        fail<ValueError>("a sparse tensor with ", shape.size(), " axes and ", blocked.size(),
                         " block axes cannot have ", tables.size(), " levels and a traversal of ", order.size());

    std::vector<std::size_t> level_of(count, count);
    for (std::size_t i = 0; i < count; ++i) {
        std::size_t& level = level_of[checked_index("sparse axis", order[i], count)];
        if (level != count)
            fail<ValueError>("the traversal of a sparse tensor has axis ", order[i], " twice");
        level = i;
    }

    std::vector<Level> levels(count);
    Index stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
        levels[level_of[axis]] = {shape[axis], stride};
    for (std::size_t i = 0; i < blocked.size(); ++i) {
        Level& outer = levels[level_of[checked_index("blocked axis", blocked[i], shape.size())]];
        const std::size_t inner = level_of[shape.size() + i];
        const Index block = tables[inner].number<std::int32_t>(level_field::dense_size);
        if (block <= 0 || outer.extent % block != 0)
            fail<ValueError>("blocks of ", block, " do not divide a sparse axis of ", outer.extent);
        levels[inner] = {block, outer.stride};
        outer = {outer.extent / block, outer.stride * block};
    }
    for (std::size_t i = 0; i < count; ++i) {
        levels[i].is_dense = tables[i].number<std::uint8_t>(level_field::format) == 0;
        if (!levels[i].is_dense) {
            levels[i].segments = read_index_vector(tables[i], level_field::segments);
            levels[i].indices = read_index_vector(tables[i], level_field::indices);
        }
    }
    return levels;
}

struct Densifier {
    std::vector<Level> levels;
    std::string_view stored;
    std::size_t size;
    std::string dense;

    /// `node` counts the nodes of its level, so at the leaves it is the position among the stored elements.
    void visit(std::size_t depth, Index node, Index offset) {
        if (depth == levels.size()) {
            const std::size_t from = checked_index("stored element", node, stored.size() / size);
            std::memcpy(&dense[static_cast<std::size_t>(offset) * size], &stored[from * size], size);
            return;
        }
        const Level& level = levels[depth];
        if (level.is_dense) {
            for (Index i = 0; i < level.extent; ++i)
                visit(depth + 1, node * level.extent + i, offset + i * level.stride);
            return;
        }
        const std::size_t next = checked_index("sparse segment", node + 1, level.segments.size());
        const Index begin = level.segments[next - 1];
        const Index end = level.segments[next];
        // That bounds the walk by the size of the dense tensor.
        if (end < begin || end - begin > level.extent)
            fail<ValueError>("a sparse segment from ", begin, " to ", end, " does not fit an axis of ", level.extent);
        for (Index i = begin; i < end; ++i) {
            const Index position = level.indices[checked_index("sparse index", i, level.indices.size())];
            checked_index("sparse position", position, static_cast<std::size_t>(level.extent));
            visit(depth + 1, i, offset + position * level.stride);
        }
    }
};

} // namespace

std::string densify(const FlatTable& sparsity, const Shape& shape, std::string_view stored, std::size_t size) {
    const std::size_t count = static_cast<std::size_t>(element_count(shape));
    if (count == 0)
        return {};
    Densifier densifier{read_levels(sparsity, shape), stored, size, std::string(count * size, '\0')};
    densifier.visit(0, 0, 0);
    return std::move(densifier.dense);
}

} // namespace weft::detail::model::tflite
