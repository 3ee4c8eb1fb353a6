// Times the creation of each case of a driver command line in both libraries, with their caches off.
#include <fmt/core.h>

#include <oneapi/dnnl/dnnl.hpp>

#include <epifuse/cache.hpp>

#include "bench/backend/operation.hpp"
#include "bench/parse/command_line.hpp"
#include "bench/problem/errors.hpp"
#include "speed/benchmarks.hpp"

namespace {

using namespace epifuse::bench;

double milliseconds_to_create(const Operation& operation) {
    const CreationTimes times = operation.creation_times();
    return times.descriptor_milliseconds + times.primitive_milliseconds;
}

void time_creation(const Case& timed) try {
    constexpr int rounds = 15;
    double ours = std::numeric_limits<double>::infinity();
    double theirs = ours;
    for (int round = 0; round < rounds; ++round) {
        ours = std::min(ours, milliseconds_to_create(*create_in_epifuse(timed.problem)));
        theirs = std::min(theirs, milliseconds_to_create(*create_in_onednn(timed.problem)));
    }
    fmt::print("{:10.4f} {:10.4f} {:7.2f}  {}\n", ours, theirs, theirs / ours, timed.descriptor.name);
} catch (const NotCovered& refusal) {
    fmt::print(stderr, "{} is left out: {}\n", timed.descriptor.name, refusal.what());
}

}  // namespace

void speed::creation(const Arguments& driver_arguments) {
    epifuse::set_primitive_cache_capacity(0);
    dnnl::set_primitive_cache_capacity(0);
    fmt::print("Epifuse_ms  oneDNN_ms   ratio  case\n");
    for (const Request& request : read_command_line(driver_arguments)) request.for_each_case(time_creation);
}
