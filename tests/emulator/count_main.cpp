#include <fmt/core.h>

#include "bench/parse/command_line.hpp"
#include "bench/problem/errors.hpp"
#include "bench/report/comparison_table.hpp"
#include "count_case.hpp"

namespace {

constexpr const char* usage = R"(Usage: epifuse-count DRIVER_ARGUMENT...

Runs each case once on an emulated processor with AMX, and prints what it executed:
  products    Tile products
  /least      Over the fewest that one term on each side could take
  loads       Tile loads for each product
  misaligned  Tile loads with a row that crosses a cache line
  configs     Tile configurations
  inside      Vector instructions while tiles hold unfinished sums, where the two overlap
  outside     All other vector instructions
  calls       Calls of generated code
)";

template <class... Cells>
void print_row(const Cells&... cells) {
    fmt::print("{:>9} {:>6} {:>6} {:>10} {:>7} {:>9} {:>9} {:>6}  {}\n", cells...);
}

std::string quotient(std::int64_t over, std::int64_t under) {
    return over == 0 || under == 0
               ? "-"
               : fmt::format("{:.2f}", static_cast<double>(over) / static_cast<double>(under));
}

}  // namespace

int main(int argc, char** argv) try {
    using namespace epifuse;
    const std::vector<bench::Request> requests =
        bench::read_command_line(std::vector<std::string>(argv + 1, argv + argc));
    if (requests.empty()) throw bench::UsageError("no cases to count");
    print_row("products", "/least", "loads", "misaligned", "configs", "inside", "outside", "calls",
              "problem");
    for (const bench::Request& request : requests)
        request.for_each_case([](const bench::Case& counted) {
            const emulator::Counts c = emulator::count_case(counted);
            print_row(c.tile_products, quotient(c.tile_products, emulator::least_products(counted.problem)),
                      quotient(c.tile_loads, c.tile_products), c.misaligned_loads, c.configurations,
                      c.vectors_inside, c.vectors_outside, c.kernel_calls, bench::label_of(counted));
        });
    return 0;
} catch (const std::exception& mistake) {
    fmt::print(stderr, "epifuse-count: {}\n\n{}", mistake.what(), usage);
    return 2;
}
