// Statements on about 25 floats, beside Eigen's matrices of run-time size, in a process that has had a second thread.

#include "in_turn.hpp"
#include "workloads.hpp"

#include <Eigen/Core>

#include <cstdint>
#include <thread>

namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Matrix matrix_of(const wf::Tensor<float>& tensor) {
    return Eigen::Map<const Matrix>(tensor.data(), tensor.size() / tensor.shape()[tensor.rank() - 1],
                                    tensor.shape()[tensor.rank() - 1]);
}

/// Each function takes two square matrices, a row and a target.
template <class Own, class Peer>
void compare(benchmark::State& state, const Own& own, const Peer& peer) {
    // The C++ library counts references atomically only once there has been another thread.
    std::thread([] {}).join();
    const std::int64_t side = state.range(0);
    const wf::Tensor<float> a = bench::noise<float>({side, side}, 1);
    const wf::Tensor<float> b = bench::noise<float>({side, side}, 2);
    const wf::Tensor<float> row = bench::noise<float>({side}, 3);
    wf::Tensor<float> target = a;
    const Matrix peer_a = matrix_of(a);
    const Matrix peer_b = matrix_of(b);
    const Eigen::RowVectorXf peer_row = matrix_of(row);
    Matrix peer_target = peer_a;
    const auto statement = [&] { own(a, b, row, target); };
    statement();
    const wf::Recording recording = wf::record(statement);
    bench::time_in_turn(state, 2000, bench::on_host("weft", statement),
                        {bench::on_host("eigen", [&] { peer(peer_a, peer_b, peer_row, peer_target); }),
                         bench::on_host("weft_recorded", recording)});
    if (!matrix_of(target).isApprox(peer_target, 1e-5F))
        state.SkipWithError("weft and Eigen disagree");
}

template <class Own, class Peer>
void add(const char* name, Own own, Peer peer) {
    benchmark::RegisterBenchmark(name, [=](benchmark::State& state) { compare(state, own, peer); })
        ->Arg(5)
        ->UseManualTime()
        ->Iterations(100);
}

} // namespace

int main(int argc, char** argv) {
    add(
        "map", [](auto& a, auto& b, auto&, auto& c) { c = a * b + a; },
        [](auto& a, auto& b, auto&, auto& c) { c.array() = a.array() * b.array() + a.array(); });
    add(
        "broadcast", [](auto& a, auto&, auto& row, auto& c) { c = a + row; },
        [](auto& a, auto&, auto& row, auto& c) { c = a.rowwise() + row; });
    add(
        "product", [](auto& a, auto& b, auto&, auto& c) { c = matmul(a, b); },
        [](auto& a, auto& b, auto&, auto& c) { c.noalias() = a * b; });
    add(
        "reduction", [](auto& a, auto&, auto&, auto& c) { c = sum(a, 0); },
        [](auto& a, auto&, auto&, auto& c) { c = a.colwise().sum(); });
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
