// Any bytes, as a batch file for any driver, give cases or a usage error.
#include <algorithm>

#include "bench/parse/batch_file.hpp"
#include "bench/parse/command_line.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace {

using namespace epifuse::bench;

/// Lists multiply to any number of cases.
struct Enough {};

void read_as(Driver driver, const std::vector<Token>& tokens) try {
    std::vector<std::string> words{"--" + std::string(driver_name(driver))};
    for (const Token& token : tokens) {
        // The first would open files, and the C library reads the second's value.
        const std::string lowered = lower_case(token.text);
        if (!lowered.starts_with("--batch") && !lowered.starts_with("--match")) words.push_back(token.text);
    }
    int cases = 0;
    for (const Request& request : read_command_line(words)) {
        request.for_each_case([&](const Case&) {
            if (++cases == 4) throw Enough();
        });
    }
} catch (const Enough&) {
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    read_as(all_drivers()[size % all_drivers().size()], tokenize(text));
    return 0;
} catch (const UsageError&) {
    return 0;
}
