// Runs the integer model of tests/model/data, from the folder that it is given, and compares the bytes.

#include <weft/io.hpp>
#include <weft/model.hpp>

#include <cstdint>
#include <filesystem>
#include <iostream>

int main(int /*count*/, char** arguments) {
    namespace wf = weft;
    const std::filesystem::path folder = arguments[1];
    const wf::Model<> model(folder / "integers.tflite");
    const wf::Tensor<std::int8_t> bytes = model(wf::load_npy<float>(folder / "integers_input.npy")).get<std::int8_t>(0);
    std::cout << wf::cpu_features() << '\n';
    return wf::item(all(bytes == wf::load_npy<std::int8_t>(folder / "integers_output.npy"))) ? 0 : 1;
}
