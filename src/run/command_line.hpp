#pragma once

// The options of the programs that run models, and how those programs report a failure.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace program {

struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Each call removes the words that it has used.
class CommandLine {
public:
    explicit CommandLine(std::vector<std::string> words) : words_(std::move(words)) {}

    bool flag(const std::string& option) { return std::erase(words_, option) > 0; }

    /// The word after each `option`.
    std::vector<std::string> values(const std::string& option) {
        std::vector<std::string> found;
        for (auto at = std::ranges::find(words_, option); at != words_.end(); at = std::ranges::find(words_, option)) {
            if (at + 1 == words_.end() || at[1].starts_with("--"))
                throw UsageError(option + " needs a value");
            found.push_back(at[1]);
            words_.erase(at, at + 2);
        }
        return found;
    }

    /// The word after the last `option`.
    std::string value(const std::string& option, const std::string& otherwise) {
        const std::vector<std::string> found = values(option);
        return found.empty() ? otherwise : found.back();
    }

    /// What is left after the options, which must be something.
    [[nodiscard]] const std::vector<std::string>& operands() const {
        for (const std::string& word : words_)
            if (word.starts_with("--"))
                throw UsageError("there is no option " + word);
        if (words_.empty())
            throw UsageError("there is no input");
        return words_;
    }

private:
    std::vector<std::string> words_;
};

/// Returns the program's exit status. A failure is one line.
inline int run_program(const char* name, const char* usage, const std::vector<std::string>& words,
                       void (*run)(CommandLine&)) {
    try {
        CommandLine line(words);
        if (line.flag("--help") || line.flag("-h"))
            std::fputs(usage, stdout);
        else
            run(line);
        return 0;
    } catch (const UsageError& error) {
        std::fprintf(stderr, "%s: %s; see --help\n", name, error.what());
        return 2;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", name, error.what());
        return 1;
    }
}

} // namespace program
