#pragma once

// Models as they are saved: parameters in safetensors, and settings in JSON.

#include "weights.hpp"

#include <weft/safetensors.hpp>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace models {

inline Weights saved_weights(const std::filesystem::path& path) {
    return [path, file = wf::SafetensorsFile(path)](const std::string& name, const wf::Shape& shape) {
        if (file.shape(name) != shape) {
            std::ostringstream message;
            message << path << " is of another model: " << name << " is " << file.shape(name) << ", not " << shape;
            throw wf::IoError(message.str());
        }
        return file.load<float>(name);
    };
}

inline void check_json(const std::filesystem::path& path) {
    if (!nlohmann::json::accept(std::ifstream(path)))
        throw wf::IoError("the file is not JSON");
}

/// Gives a JSON file to `use`, and names the file if it is not what that expects.
template <class Use>
auto read_config(const std::filesystem::path& path, const Use& use) {
    std::ifstream file(path);
    if (!file)
        throw wf::IoError("cannot read \"" + path.string() + "\"");
    try {
        return use(nlohmann::json::parse(file));
    } catch (const nlohmann::json::exception& error) {
        throw wf::IoError("cannot understand \"" + path.string() + "\": " + error.what());
    }
}

} // namespace models
