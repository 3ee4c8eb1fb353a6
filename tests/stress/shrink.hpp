// Makes a failing trial as plain as it can be.
#pragma once

#include <functional>

#include "trial.hpp"

namespace epifuse::stress {

/// Drops threads, options and their parts, and lowers sizes, for as long as `still_fails`. It works on the
/// text, so many of the trials that it offers are no valid request.
Trial shrink(Trial trial, const std::function<bool(const Trial&)>& still_fails);

}  // namespace epifuse::stress
