#include "cpu/contraction/partition.hpp"

#include <gtest/gtest.h>

namespace epifuse::cpu {
namespace {

TEST(Partition, GivesEveryPartWorkAndTakesNoMoreThreadsThanOffered) {
    for (const Dim tiles : {1, 2, 7, 64, 1000})
        for (const Dim panels : {1, 3, 12, 172})
            for (const int threads : {1, 2, 3, 16, 192}) {
                const Partition partition = choose_partition(tiles, panels, 1, threads);
                EXPECT_LE(partition.parts(), threads);
                EXPECT_FALSE(share(tiles, partition.row_parts, partition.row_parts - 1).empty());
                EXPECT_FALSE(share(panels, partition.column_parts, partition.column_parts - 1).empty());
            }
}

TEST(Partition, SplitsWhatThereIsMoreOf) {
    EXPECT_EQ(choose_partition(1, 172, 1, 4).column_parts, 4);
    EXPECT_EQ(choose_partition(1000, 1, 1, 4).row_parts, 4);
}

}  // namespace
}  // namespace epifuse::cpu
