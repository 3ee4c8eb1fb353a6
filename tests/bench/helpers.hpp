// Running the driver, or only its parser, from a line of text.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "bench/parse/batch_file.hpp"
#include "bench/parse/command_line.hpp"
#include "bench/run.hpp"

namespace epifuse::bench {

inline std::vector<std::string> words_of(const std::string& line) {
    std::vector<std::string> words;
    for (const Token& token : tokenize(line)) words.push_back(token.text);
    return words;
}

inline std::vector<Case> cases_of(const std::string& line) {
    std::vector<Case> cases;
    for (const Request& request : read_command_line(words_of(line))) {
        request.for_each_case([&](const Case& found) { cases.push_back(found); });
    }
    return cases;
}

inline Problem problem_of(const std::string& line) { return cases_of(line).at(0).problem; }

struct Result {
    int status;
    std::string output;

    testing::AssertionResult says(const std::string& text) const {
        if (output.find(text) != std::string::npos) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "no '" << text << "' in:\n" << output;
    }
};

inline Result run_words(const std::vector<std::string>& words) {
    std::ostringstream out;
    const int status = run(words, out);
    return {status, out.str()};
}

inline Result run_line(const std::string& line) { return run_words(words_of(line)); }

/// A folder of the test's own, removed with it.
class Folder {
public:
    Folder() {
        std::string name = std::filesystem::temp_directory_path() / "epifuse-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
        path_ = name;
    }
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    /// Returns the file's path.
    std::string write(const std::string& name, const std::string& content) const {
        const std::filesystem::path file = path_ / name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file, std::ios::binary) << content;
        return file;
    }

private:
    std::filesystem::path path_;
};

}  // namespace epifuse::bench
