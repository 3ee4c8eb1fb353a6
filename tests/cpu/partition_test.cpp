#include "cpu/schedules/partition.hpp"

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace epifuse::cpu
