#pragma once

#include <functional>
#include <optional>
#include <string>

namespace epifuse::bench {

/// Runs `work` in a copy of this process, and returns its text, or nothing if it crashed or threw.
std::optional<std::string> run_in_child_process(const std::function<std::string()>& work);

}  // namespace epifuse::bench
