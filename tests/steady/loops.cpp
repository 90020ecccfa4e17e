// Every kind of pass, and a model, in a steady loop: as statements, and recorded.

#include "model/onnx_writer.hpp"
#include "steady/counting.hpp"
#include "support/backends.hpp"
#include "support/workload.hpp"

#include <weft/model.hpp>

#include <set>
#include <string>
#include <thread>
#include <vector>

namespace {

/// A convolution with a ReLU, a pool and a softmax.
std::vector<char> small_model() {
    return test::onnx::Graph()
        .input("an input with a long name", {1, 8, 12, 12})
        .constant("w", test::noise({16, 8, 3, 3}, -1, 1))
        .add("Conv", {"an input with a long name", "w"}, {"c"})
        .add("Relu", {"c"}, {"r"})
        .add("MaxPool", {"r"}, {"p"}, {test::onnx::integers("kernel_shape", {2, 2})})
        .add("Softmax", {"p"}, {"y"})
        .outputs({"y", "c"})
        .model();
}

template <class B>
void change_elements(test::Frame<B>& frame) {
    frame.x = flip(frame.x, 1) + 3;
    frame.bytes = flip(frame.bytes, 0);
    frame.columns = flip(frame.columns, 0);
}

} // namespace

TEST_CASE("the counters see allocations and locks") {
    const steady::Calls calls = steady::calls_of([] {
        wf::release_memory();
        static_cast<void>(wf::empty<float>({3}));
    });
    CHECK(calls.allocations > 0);
    CHECK(calls.locks > 0);
}

TEST_CASE("a steady loop of statements allocates nothing") {
    // These fill a std::vector, or make a layer.
    const std::set<std::string> allocating{"join", "new Winograd layer", "tracking"};
    for (const int count : {1, 2}) {
        const test::Threads threads(count);
        const test::Frame<wf::Cpu> frame(count == 1 ? 16 : 256, 256);
        for (const auto& statement : test::workload<wf::Cpu>()) {
            CAPTURE(count, statement.name);
            wf::Tensor<float> y;
            const auto run = [&] { statement.run(frame, y); };
            for (int turn = 0; turn < 3; ++turn)
                run();
            // A worker warms up in whichever turn it first gets a task, which on a busy machine may be any.
            const int turns = count == 1 ? 1 : 8;
            int allocating_turns = 0;
            for (int turn = 0; turn < turns; ++turn)
                allocating_turns += steady::calls_of(run).allocations != 0 ? 1 : 0;
            if (allocating.contains(statement.name))
                CHECK(allocating_turns == turns);
            else
                CHECK(allocating_turns <= 2 * (count - 1));
        }
    }
}

BACKEND_TEST_CASE("a recording of each kind of pass follows its inputs, without an allocation or a lock") {
    const test::Threads threads(1);
    std::set<std::string> refused{"compaction", "new Winograd layer", "tracking"};
    if (!test::on_cpu<B>)
        refused.insert({"gather", "scatter"}); // the host checks their indices
    for (const auto& statement : test::workload<B>()) {
        CAPTURE(statement.name);
        test::Frame<B> frame(16, 24);
        wf::Tensor<float, B> y;
        const auto record = [&] { return wf::record<B>([&] { statement.run(frame, y); }); };
        if (refused.contains(statement.name)) {
            CHECK(test::message_of<wf::ValueError>(record).starts_with("record: the step cannot be repeated"));
            continue;
        }
        const wf::Recording step = record();
        for (int turn = 0; turn < 2; ++turn) {
            change_elements(frame);
            const wf::Tensor<float> expected = test::result_of(statement, frame);
            const steady::Calls calls = steady::calls_of(step);
            CHECK(test::same(wf::to<wf::Cpu>(y), expected));
            CHECK((!test::on_cpu<B> || (calls.allocations == 0 && calls.locks == 0)));
        }
    }
}

TEST_CASE("a run takes no lock to free small tensors that ended on another thread") {
    const test::Threads threads(1);
    const wf::Tensor<float> x = wf::ones<float>({20, 30});
    wf::Tensor<float> y = x;
    const wf::Recording step = wf::record([&] { y = flip(x, 0) + y; });
    std::vector<wf::Tensor<float>> others(300, wf::ones<float>({30}));
    for (const wf::Tensor<float>& other : others)
        y[0] = other * 2;
    std::thread([&] { others.clear(); }).join();
    CHECK(steady::calls_of(step).locks == 0);
    CHECK(steady::calls_of([&] { y = x + x; }).locks == 0);
}

TEST_CASE("a model states its memory, and then runs without an allocation or a lock") {
    const test::Threads threads(1);
    const wf::Model<> model(small_model());
    const std::int64_t stated = model.peak_bytes();
    CHECK(stated >= 4 * 16 * (2 * 10 * 10 + 9 * 9));
    const wf::Tensor<float> x = test::tensor<float>(test::noise({1, 8, 12, 12}, -3, 3));
    wf::ModelOutputs<> outputs = model(x);
    const auto run = [&] { outputs = model.run({{"an input with a long name", x}}); };
    run();
    run();
    const steady::Calls calls = steady::calls_of(run);
    CHECK(calls.allocations == 0);
    CHECK(calls.locks == 0);
    CHECK(model.peak_bytes() == stated);
}

BACKEND_TEST_CASE("a model gives each run its own results, alone or in a recording, and a profile lists its passes") {
    const wf::Model<B> model(small_model());
    wf::Tensor<float, B> x = test::tensor<float, B>(test::noise({1, 8, 12, 12}, -3, 3));
    wf::Tensor<float, B> y;
    const wf::Recording step = wf::record<B>([&] { y = model(x * 0.5F).template get<float>(0); });
    std::vector<wf::Tensor<float>> expected;
    std::vector<wf::ModelOutputs<B>> held;
    for (int turn = 0; turn < 4; ++turn) {
        x = flip(x, turn) + 1;
        // A model that has not run before plans every kernel anew.
        expected.push_back(wf::to<wf::Cpu>(wf::Model<B>(small_model())(x * 0.5F).template view<float>(0)));
        held.push_back(model(x * 0.5F));
        step();
        CHECK(test::same(wf::to<wf::Cpu>(y), expected.back()));
    }
    for (std::size_t turn = 0; turn < held.size(); ++turn)
        CHECK(test::same(wf::to<wf::Cpu>(held[turn].template view<float>(0)), expected[turn]));
    const wf::Profile profile = wf::profile([&] { model(x); });
    REQUIRE(profile.passes.size() >= 3);
    CHECK(test::contains(profile.passes[0].description, "Conv"));
}
