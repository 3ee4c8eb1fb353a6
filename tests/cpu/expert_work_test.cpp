#include "cpu/schedules/expert_work.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace epifuse::cpu {
namespace {

constexpr Dim column_pieces = 48;
constexpr std::array<GroupClass, 2> group_classes{
    {{4, 4, 4, column_pieces, 4000, 1000}, {512, 96, 6, column_pieces, 4000, 1000}}};

/// Most experts have a few rows or none, and some have hundreds.
std::vector<std::int32_t> uneven_ends(unsigned seed) {
    std::mt19937 bits(seed);
    std::vector<std::int32_t> ends;
    for (std::int32_t end = 0; ends.size() < 64;)
        ends.push_back(end += static_cast<std::int32_t>(bits() % (1U << bits() % 10)));
    return ends;
}

/// Threads claim as they become free. A row takes twice as long as estimated, which they must make up for.
TEST(ExpertWork, GivesEachPieceToOneThreadAndAllFinishTogether) {
    for (const int threads : {1, 2, 7, 64})
        for (unsigned seed = 0; seed < 8; ++seed) {
            const std::vector<std::int32_t> ends = uneven_ends(seed);
            ExpertWork work(group_classes, ends);
            std::vector<ExpertWork::Place> places(threads);
            std::vector<Dim> busy(threads);
            std::vector<int> visits(ends.back() * column_pieces);
            for (Range stretch = work.claim(threads); !stretch.empty(); stretch = work.claim(threads)) {
                const auto free = std::ranges::min_element(busy);
                work.for_each_task(stretch, places[free - busy.begin()], [&](const ExpertTask& task) {
                    EXPECT_GE(task.rows.begin, task.expert == 0 ? 0 : ends[task.expert - 1]);
                    EXPECT_LE(task.rows.end, ends[task.expert]);
                    EXPECT_LE(task.rows.size(), group_classes.at(task.group_class).block_rows);
                    *free += task.pieces.size() * (4000 + 2000 * task.rows.size());
                    for (Dim row = task.rows.begin; row < task.rows.end; ++row)
                        for (Dim piece = task.pieces.begin; piece < task.pieces.end; ++piece)
                            ++visits.at(row * column_pieces + piece);
                });
            }
            EXPECT_EQ(std::ranges::count(visits, 1), std::ssize(visits));
            const double mean = real(std::accumulate(busy.begin(), busy.end(), Dim{0})) / threads;
            EXPECT_LT(real(std::ranges::max(busy)), 1.1 * mean) << threads << " threads, seed " << seed;
        }
}

}  // namespace
}  // namespace epifuse::cpu
