// From one execution in oneDNN's log to the driver's command line.
#pragma once

#include "bench/parse/text.hpp"

namespace epifuse::bench {

/// The fields of its line.
struct LoggedCall {
    std::string_view engine;
    std::string_view primitive;
    std::string_view direction;
    std::string_view tensors;
    std::string_view attributes;
    std::string_view details;
    std::string_view sizes;
};

/// Throws `NotCovered` with the reason. The driver's parser has the last word on the values.
std::vector<std::string> command_for(const LoggedCall& call);

}  // namespace epifuse::bench
