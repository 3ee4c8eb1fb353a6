// The parts of a matmul's request that grouped memory brings.
#pragma once

#include "request/primitives.hpp"

namespace epifuse::request {

/// Plain or gated, for a dst of grouped memory.
Request grouped_matmul(const Setting& setting, const Tensors& tensors);

/// Makes each input that has a row for each expert a table, which is read through the group of each row.
void read_by_expert(Program& program, Dim experts, const Layout& dst);

}  // namespace epifuse::request
