// The benchmarks that the driver cannot express. Each prints its figures, and throws if a result is wrong.
#pragma once

#include <string>
#include <vector>

namespace speed {

using Arguments = std::vector<std::string>;

void peaks();
void reorders();
void rows();
void decoding();
void tokens();
void formats();
void experts();
void runtime_rows();
void forms(const Arguments& driver_arguments);
void programs();
void layers();
void creation(const Arguments& driver_arguments);
void bridge();
void default_clblast();
void tuned_clblast(const Arguments& files);

}  // namespace speed
