// Runs ONNX's node tests on both backends, and fails unless the outcome is the one in expected.txt.
//
//     weft_onnx CASES EXPECTED FAMILY
//
// The family `others` counts the cases that no family has an operator for.

#include "onnx/case.hpp"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <string>

namespace conformance {
namespace {

/// The lines `name: text` of a file.
std::map<std::string, std::string> read_expectations(const std::string& path) {
    std::ifstream file(path);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    std::map<std::string, std::string> result;
    for (std::string line; std::getline(file, line);) {
        if (const std::size_t colon = line.find(": "); colon != std::string::npos && !line.starts_with('#'))
            result[line.substr(0, colon)] = line.substr(colon + 2);
    }
    return result;
}

/// Empty if the case passes.
std::string failure_of(Operator run, const std::string& folder) {
    try {
        const Case data = read_case(folder);
        return mismatch(data.node, run(data.node), data.expected);
    } catch (const std::exception& error) {
        return error.what();
    }
}

class Runner {
public:
    Runner(const std::string& cases, const std::string& expected) : expected_(read_expectations(expected)) {
        for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(cases))
            cases_[entry.path().filename().string()] = {entry.path().string(), operation_of(entry.path().string())};
    }

    void run_family(const std::string& name) {
        if (name == "others") {
            count_others();
            return;
        }
        if (!families_.contains(name))
            throw std::runtime_error("there is no family " + name);
        run_operators(name, "Cpu", families_.at(name).cpu);
        run_operators(name, "OpenCL", families_.at(name).opencl);
    }

    [[nodiscard]] bool is_as_expected() const { return is_as_expected_; }

private:
    struct Entry {
        std::string folder;
        std::string operation;
    };

    void run_operators(const std::string& family, const std::string& backend, const Operators& operators) {
        int passed = 0;
        int failed = 0;
        for (const auto& [name, entry] : cases_) {
            if (!operators.contains(entry.operation))
                continue;
            const std::string failure = failure_of(operators.at(entry.operation), entry.folder);
            ++(failure.empty() ? passed : failed);
            const bool is_surprise = failure != (expected_.contains(name) ? expected_.at(name) : "");
            is_as_expected_ = is_as_expected_ && !is_surprise;
            if (is_surprise || !failure.empty())
                std::cout << (is_surprise ? "UNEXPECTED " : "known difference ") << name << " on " << backend << ": "
                          << (failure.empty() ? "it passes" : failure) << '\n';
        }
        check_counts(family, " on " + backend,
                     std::to_string(passed) + " passed, " + std::to_string(failed) + " failed");
    }

    void count_others() {
        int graphs = 0;
        int count = 0;
        std::set<std::string> missing;
        for (const auto& [name, entry] : cases_) {
            const std::string& operation = entry.operation;
            if (operation.empty()) {
                ++graphs;
            } else if (std::ranges::none_of(
                           families_, [&](const auto& family) { return family.second.cpu.contains(operation); })) {
                ++count;
                missing.insert(operation);
            }
        }
        for (const std::string& operation : missing)
            std::cout << "weft has no " << operation << '\n';
        check_counts("others", "",
                     std::to_string(count) + " of other operators, " + std::to_string(graphs) + " graphs");
    }

    void check_counts(const std::string& family, const std::string& where, const std::string& counts) {
        std::cout << family << where << ": " << counts << '\n';
        if (counts != expected_[family]) {
            std::cout << "UNEXPECTED counts; they should be " << expected_[family] << '\n';
            is_as_expected_ = false;
        }
    }

    std::map<std::string, Family> families_{
        {"elementwise", elementwise_family()}, {"reductions", reduction_family()}, {"shapes", shape_family()},
        {"products", product_family()},        {"layers", layer_family()},         {"images", image_family()}};
    std::map<std::string, std::string> expected_;
    std::map<std::string, Entry> cases_;
    bool is_as_expected_ = true;
};

} // namespace
} // namespace conformance

int main(int count, char** arguments) {
    if (count != 4) {
        std::cerr << "usage: weft_onnx CASES EXPECTED FAMILY\n";
        return 2;
    }
    try {
        conformance::Runner runner(arguments[1], arguments[2]);
        runner.run_family(arguments[3]);
        return runner.is_as_expected() ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
