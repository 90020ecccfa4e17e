// The table in Eigen's arrays and in its tensors.

#include "rows.hpp"

#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/Tensor>

#include <cstdint>

namespace table {
namespace {

using Eigen::Index;

template <class T>
using Array = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Aligned64>;

template <class T, int Rank = 2>
using Tensor = Eigen::TensorMap<Eigen::Tensor<T, Rank, Eigen::RowMajor>, Eigen::Aligned>;

void run_arrays(Row row, const Data& data) {
    const Index h = data.rows;
    const Index w = data.columns;
    const auto floats = [](void* memory, Index rows, Index columns) {
        return Array<float>(static_cast<float*>(memory), rows, columns);
    };
    const auto bytes = [&](void* memory) { return Array<std::uint8_t>(static_cast<std::uint8_t*>(memory), h, w); };
    const auto line = [&](void* memory) {
        return Eigen::Map<Eigen::Array<float, 1, Eigen::Dynamic>>(static_cast<float*>(memory), w);
    };
    const Array<float> a = floats(data.a, h, w);
    const Array<float> b = floats(data.b, h, w);
    Array<float> out = floats(data.out, h, w);
    switch (row) {
    case Row::multiply_add:
        out = a * b + floats(data.c, h, w);
        break;
    case Row::gelu:
        out = 0.5F * a * (1 + (0.79788456F * (a + 0.044715F * a * a * a)).tanh());
        break;
    case Row::column_broadcast:
        out = a.colwise() + Eigen::Map<Eigen::ArrayXf>(static_cast<float*>(data.b), h);
        break;
    case Row::slices:
        floats(data.out, h - 1, w - 1) = a.bottomRightCorner(h - 1, w - 1) + b.topLeftCorner(h - 1, w - 1);
        break;
    case Row::transposed_add:
        out = a + b.transpose();
        break;
    case Row::column_sums:
        line(data.out) = a.colwise().sum();
        break;
    case Row::softmax: {
        // Without `eval`, Eigen would repeat a reduction for every element.
        out = (a.colwise() - a.rowwise().maxCoeff().eval()).exp();
        out.colwise() /= out.rowwise().sum().eval();
        break;
    }
    case Row::layer_norm: {
        out = a.colwise() - a.rowwise().mean().eval();
        const Eigen::ArrayXf spread = (out.square().rowwise().mean() + epsilon).sqrt();
        out = ((out.colwise() / spread).rowwise() * line(data.b)).rowwise() + line(data.c);
        break;
    }
    case Row::saturating_add:
        bytes(data.out) = (bytes(data.a).cast<std::int16_t>() + bytes(data.b).cast<std::int16_t>())
                              .min(std::int16_t{255})
                              .cast<std::uint8_t>();
    }
}

void run_tensors(Row row, const Data& data) {
    using Pair = Eigen::array<Index, 2>;
    const Index h = data.rows;
    const Index w = data.columns;
    const auto floats = [](void* memory, Index rows, Index columns) {
        return Tensor<float>(static_cast<float*>(memory), rows, columns);
    };
    const auto bytes = [&](void* memory) { return Tensor<std::uint8_t>(static_cast<std::uint8_t*>(memory), h, w); };
    const auto spread = [&](const auto& column) { return column.eval().reshape(Pair{h, 1}).broadcast(Pair{1, w}); };
    const Eigen::IndexList<Eigen::type2index<1>> along;
    const Tensor<float> a = floats(data.a, h, w);
    const Tensor<float> b = floats(data.b, h, w);
    Tensor<float> out = floats(data.out, h, w);
    switch (row) {
    case Row::multiply_add:
        out = a * b + floats(data.c, h, w);
        break;
    case Row::gelu:
        out = 0.5F * a * (1.0F + (0.79788456F * (a + 0.044715F * a * a * a)).tanh());
        break;
    case Row::column_broadcast:
        out = a + floats(data.b, h, 1).broadcast(Pair{1, w});
        break;
    case Row::slices:
        floats(data.out, h - 1, w - 1) =
            a.slice(Pair{1, 1}, Pair{h - 1, w - 1}) + b.slice(Pair{0, 0}, Pair{h - 1, w - 1});
        break;
    case Row::transposed_add:
        out = a + b.shuffle(Pair{1, 0});
        break;
    case Row::column_sums:
        Tensor<float, 1>(static_cast<float*>(data.out), w) = a.sum(Eigen::IndexList<Eigen::type2index<0>>());
        break;
    case Row::softmax:
        out = (a - spread(a.maximum(along))).exp() / spread((a - spread(a.maximum(along))).exp().sum(along));
        break;
    case Row::layer_norm:
        out = (a - spread(a.mean(along))) /
                  spread(((a - spread(a.mean(along))).square().mean(along) + epsilon).sqrt()) *
                  floats(data.b, 1, w).broadcast(Pair{h, 1}) +
              floats(data.c, 1, w).broadcast(Pair{h, 1});
        break;
    case Row::saturating_add:
        bytes(data.out) = (bytes(data.a).cast<std::int16_t>() + bytes(data.b).cast<std::int16_t>())
                              .cwiseMin(std::int16_t{255})
                              .cast<std::uint8_t>();
    }
}

} // namespace

Statement with_eigen_array(Row row, const Data& data) {
    return [row, data] { run_arrays(row, data); };
}

Statement with_eigen_tensor(Row row, const Data& data) {
    return [row, data] { run_tensors(row, data); };
}

} // namespace table
