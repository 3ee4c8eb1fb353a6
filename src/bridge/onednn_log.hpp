// ONEDNN_VERBOSE's line for a call that oneDNN never sees, so that the log of a program stays whole.
#pragma once

#include <span>

#include "bridge/notebook.hpp"
#include "bridge/queries.hpp"

namespace epifuse::bridge {

/// Whether the environment has oneDNN log the executions of this request.
bool is_logged(const RequestQueries& request);

/// Prints the line, with "epifuse" for the implementation.
void log_execution(const RequestQueries& request, const Notes& notes, std::span<const dnnl_exec_arg_t> args,
                   double milliseconds);

}  // namespace epifuse::bridge
