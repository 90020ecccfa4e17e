// Gets one file as the examples do, and prints its path. downloads.py runs this against a faulty server.

#include "../../examples/models/hub.hpp"

#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <stdexcept>

int main(int argc, char** argv) try {
    if (argc != 3)
        throw std::invalid_argument("usage: download OWNER/NAME FILE");
    const auto check = [](const std::filesystem::path& path) {
        if (std::ifstream(path).get() == '<')
            throw std::runtime_error("the file is a web page");
    };
    std::puts(models::model_file(argv[1], argv[2], check).c_str());
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
