// CLBlast with the parameters that its own tuners found.
#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <unordered_map>

#include "speed/race.hpp"

namespace speed {

/// The parameters of some of CLBlast's kernels, by the kernel's name.
using Tuning = std::map<std::string, std::unordered_map<std::string, std::size_t>>;

/// One for each of the best few GEMM kernels in each file, all with the best kernels that copy and transpose.
std::vector<Tuning> read_tunings(const std::vector<std::string>& files);

/// Leaves CLBlast with the tuning under which `work` is fastest.
void choose_fastest(cl_device_id device, const std::vector<Tuning>& tunings, const Work& work);

}  // namespace speed
