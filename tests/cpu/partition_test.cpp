#include "cpu/schedules/partition.hpp"

#include <gmock/gmock.h>
#include <omp.h>

#include "bench/backend/operation.hpp"
#include "bench/parse/command_line.hpp"

namespace epifuse::cpu {
namespace {

constexpr double heavy_tile = 1e6;

TEST(Partition, GivesEachTileToOneThreadAndEachThreadATile) {
    for (const Dim rows : {1, 2, 7, 64, 1000})
        for (const Dim panels : {1, 3, 12, 172})
            for (const int threads : {1, 2, 3, 16, 192}) {
                const Workload workload{
                    .rows = {1, rows, 1}, .columns = {1, panels, 1}, .tile_cost = heavy_tile};
                const Partition partition(workload, threads);
                EXPECT_LE(partition.parts(), threads);
                std::vector<int> owners(rows * panels);
                for (int part = 0; part < partition.parts(); ++part) {
                    const Range down = partition.granules(part), across = partition.panels(part);
                    EXPECT_FALSE(down.empty() || across.empty());
                    for (Dim row = down.begin; row < down.end; ++row)
                        for (Dim panel = across.begin; panel < across.end; ++panel)
                            ++owners[row * panels + panel];
                }
                EXPECT_EQ(std::count(owners.begin(), owners.end(), 1), rows * panels);
            }
}

TEST(Partition, SmallProblemsUseFewerThreads) {
    const auto parts = [](double tile_cost) {
        return Partition({.rows = {1, 64, 1}, .columns = {1, 1, 1}, .tile_cost = tile_cost}, 64).parts();
    };
    EXPECT_EQ(parts(100), 1);
    EXPECT_EQ(parts(400), 4);
    EXPECT_EQ(parts(heavy_tile), 64);
}

TEST(Partition, CountsShortPiecesByTheirElements) {
    // Two lines of 6 and 2 rows, by 64 and 16 columns: the first thread has 384 of 1280 outputs.
    const Workload workload{.rows = {2, 8, 6}, .columns = {1, 80, 64}, .tile_cost = heavy_tile};
    EXPECT_DOUBLE_EQ(Partition(workload, 8).imbalance(), 384. / (1280. / 8));
}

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
