// Shares the Gray-Scott grid among MPI ranks, a strip of rows each, and writes the last `v` as a .npy file. Any number
// of ranks gives the same bytes.
//
//     mpirun -n 4 reaction_diffusion_mpi [OUTPUT [STEPS]]

#include "gray_scott.hpp"

#include <weft/io.hpp>
#include <weft/weft.hpp>

#include <mpi.h>

#include <charconv>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>
#include <system_error>
#include <vector>

namespace wf = weft;
using gray_scott::side;

namespace {

// The grid wraps, so the ranks form a ring.
struct Ring {
    int rank = 0;
    int size = 1;

    [[nodiscard]] int above() const { return (rank + size - 1) % size; }
    [[nodiscard]] int below() const { return (rank + 1) % size; }
    [[nodiscard]] int first_row_of(int other) const { return side * other / size; }
};

// A row of a tensor is contiguous, so MPI reads and writes it in place.
void pass_row(const wf::View<const float>& row, int to, const wf::View<float>& halo, int from) {
    MPI_Sendrecv(row.data(), side, MPI_FLOAT, to, 0, halo.data(), side, MPI_FLOAT, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

// The first and last rows of a strip are halos: copies of the neighbours' nearest rows.
void exchange_halos(wf::Tensor<float>& strip, const Ring& ring) {
    pass_row(wf::slice(strip, 1), ring.above(), wf::slice(strip, -1), ring.below());
    pass_row(wf::slice(strip, -2), ring.below(), wf::slice(strip, 0), ring.above());
}

// Returns the whole grid on rank 0, and an empty tensor on the others.
wf::Tensor<float> gather_rows(const wf::View<const float>& rows, const Ring& ring) {
    std::vector<int> starts;
    std::vector<int> counts;
    for (int rank = 0; rank < ring.size; ++rank) {
        starts.push_back(ring.first_row_of(rank) * side);
        counts.push_back(ring.first_row_of(rank + 1) * side - starts.back());
    }
    wf::Tensor<float> whole = wf::empty<float>({ring.rank == 0 ? side : 0, side});
    MPI_Gatherv(rows.data(), static_cast<int>(rows.size()), MPI_FLOAT, whole.data(), counts.data(), starts.data(),
                MPI_FLOAT, 0, MPI_COMM_WORLD);
    return whole;
}

wf::Tensor<float> simulate(int steps, const Ring& ring) {
    const int first = ring.first_row_of(ring.rank);
    const int end = ring.first_row_of(ring.rank + 1);
    const auto inside = wf::range(1, -1);

    wf::Tensor<float> first_v = wf::zeros<float>({end - first + 2, side});
    wf::slice(first_v, inside) = wf::slice(gray_scott::seeds<wf::Cpu>(), wf::range(first, end));
    gray_scott::Grid<wf::Cpu> strip(first_v);
    for (int step = 0; step < steps; ++step) {
        exchange_halos(strip.u, ring);
        exchange_halos(strip.v, ring);
        // This leaves wrong values in the halos only, which the next exchange replaces.
        strip.step();
    }
    return gather_rows(wf::slice(strip.v, inside), ring);
}

std::optional<int> parse_count(std::string_view text) {
    int count = 0;
    const std::from_chars_result result = std::from_chars(text.data(), text.data() + text.size(), count);
    if (result.ec != std::errc() || result.ptr != text.data() + text.size() || count < 0)
        return std::nullopt;
    return count;
}

int run(int argc, char** argv) {
    Ring ring;
    MPI_Comm_rank(MPI_COMM_WORLD, &ring.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ring.size);
    const char* output = argc > 1 ? argv[1] : "reaction_diffusion.npy";
    const std::optional<int> steps = argc > 2 ? parse_count(argv[2]) : gray_scott::default_steps;
    if (argc > 3 || !steps || ring.size > side) {
        if (ring.rank == 0)
            std::fprintf(stderr, "usage: mpirun -n 1..%d reaction_diffusion_mpi [OUTPUT [STEPS]]\n", side);
        return 2;
    }

    const wf::Tensor<float> v = simulate(*steps, ring);
    if (ring.rank == 0) {
        wf::save_npy(output, v);
        std::printf("Wrote %s after %d steps on %d rank%s\n", output, *steps, ring.size, ring.size == 1 ? "" : "s");
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    // weft may start threads, but they never call MPI.
    int thread_support = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    int status = 1;
    try {
        if (thread_support < MPI_THREAD_FUNNELED)
            wf::set_num_threads(1);
        status = run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        // The other ranks may be waiting for this one.
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    MPI_Finalize();
    return status;
}
