// It runs on the host's processor, and again in the emulator's.
#include <gtest/gtest.h>
#include <omp.h>

#include "bench/backend/operation.hpp"
#include "bench/parse/command_line.hpp"

namespace epifuse::cpu {
namespace {

TEST(Partition, IsEvenOnTheSpeedSuites) {
    const int saved_threads = omp_get_max_threads();
    int checked = 0;
    const auto check = [&](const bench::Case& timed) {
        const auto operation = bench::create_in_epifuse(timed.problem);
        for (const int threads : {16, 64, 192}) {
            omp_set_num_threads(threads);
            const std::string text = operation->explain();
            const std::string_view lead = "the busiest has ";
            EXPECT_LE(std::stod(text.substr(text.find(lead) + lead.size())), 1.25)
                << timed.descriptor.sizes << " on " << threads << " threads\n"
                << text.substr(text.find("kernel:"));
            ++checked;
        }
    };
    for (const std::string suite :
         {"matmul_transformer", "matmul_epilogue", "matmul_cliffs", "conv_vision", "conv_cliffs"})
        for (const bench::Request& request : bench::read_command_line(std::vector<std::string>{
                 "--" + suite.substr(0, suite.find('_')), "--batch=" EPIFUSE_CASES "/" + suite}))
            request.for_each_case(check);
    omp_set_num_threads(saved_threads);
    EXPECT_GT(checked, 300);
}

}  // namespace
}  // namespace epifuse::cpu
