// How the groups of one execution are cut up and shared among threads. All work lies on one line, measured in
// cycles: expert after expert, block after block of its rows, and piece after piece of the columns.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>

#include "core/dims.hpp"

namespace epifuse::cpu {

/// One way to run a group. It serves those with up to `typical_rows`, and the last one all that are larger.
struct GroupClass {
    Dim typical_rows;
    Dim block_rows;  ///< A multiple of the granule.
    Dim granule_rows;
    Dim pieces;  ///< Of the columns.
    /// For one piece: reading its weights, and the products of a row.
    double reading_cycles;
    double row_cycles;
};

struct ExpertTask {
    Dim expert;
    std::size_t group_class;
    Range rows;
    Range pieces;
};

class ExpertWork {
public:
    ExpertWork(std::span<const GroupClass> classes, std::span<const std::int32_t> ends)
        : classes_(classes), ends_(ends) {
        for (Dim expert = 0; expert < std::ssize(ends); ++expert) cycles_ += cut(expert).cycles();
    }

    Dim cycles() const { return cycles_; }

    /// The next stretch of the line, which is empty at its end. Stretches get shorter as the work runs out,
    /// so threads finish together even where the estimates are wrong.
    Range claim(int threads) {
        // Starting a task takes a small part of this.
        constexpr Dim shortest = 20'000;
        Range stretch{claimed_.load(std::memory_order_relaxed)};
        do {
            const Dim left = cycles_ - stretch.begin;
            const Dim least = std::min(shortest, ceil_div(cycles_, threads));
            stretch.end =
                stretch.begin + (threads == 1 ? left : std::min(left, std::max(left / 2 / threads, least)));
        } while (!claimed_.compare_exchange_weak(stretch.begin, stretch.end, std::memory_order_relaxed));
        return stretch;
    }

    /// Where a thread has got to.
    struct Place {
        Dim expert = 0;
        Dim cycles = 0;
    };

    /// Calls `visit(task)` for the pieces that start in `stretch`, which lies after those of earlier calls.
    template <class Visit>
    void for_each_task(Range stretch, Place& place, const Visit& visit) const {
        while (place.cycles < stretch.end) {
            const Cut group = cut(place.expert);
            const auto pieces_before = [&](Dim cycles) {
                return std::clamp<Dim>(ceil_div(cycles - place.cycles, group.piece_cycles), 0,
                                       group.blocks * group.pieces);
            };
            for (Dim piece = pieces_before(stretch.begin), end = pieces_before(stretch.end); piece < end;) {
                const Dim block = piece / group.pieces;
                const Dim first_row = group.rows.begin + block * group.block_rows;
                const Range pieces{piece % group.pieces, std::min(end - block * group.pieces, group.pieces)};
                visit(ExpertTask{place.expert,
                                 group.number,
                                 {first_row, std::min(first_row + group.block_rows, group.rows.end)},
                                 pieces});
                piece += pieces.size();
            }
            if (place.cycles + group.cycles() > stretch.end) return;
            place = {place.expert + 1, place.cycles + group.cycles()};
        }
    }

private:
    struct Cut {
        Range rows;
        std::size_t number = 0;  ///< Of its class.
        Dim block_rows = 0;
        Dim blocks = 0;
        Dim pieces = 0;
        Dim piece_cycles = 1;

        Dim cycles() const { return blocks * pieces * piece_cycles; }
    };

    /// It follows from the group's size alone, so no number of threads can change a bit.
    Cut cut(Dim expert) const {
        Cut group{{expert == 0 ? 0 : ends_[expert - 1], ends_[expert]}};
        const Dim rows = group.rows.size();
        if (rows == 0) return group;
        while (group.number + 1 < classes_.size() && classes_[group.number].typical_rows < rows)
            ++group.number;
        const GroupClass& way = classes_[group.number];
        group.block_rows = round_up(ceil_div(rows, ceil_div(rows, way.block_rows)), way.granule_rows);
        group.blocks = ceil_div(rows, group.block_rows);
        group.pieces = way.pieces;
        group.piece_cycles +=
            static_cast<Dim>(way.reading_cycles + real(rows) / real(group.blocks) * way.row_cycles);
        return group;
    }

    std::span<const GroupClass> classes_;
    std::span<const std::int32_t> ends_;
    Dim cycles_ = 0;
    alignas(cache_line) std::atomic<Dim> claimed_ = 0;
};

}  // namespace epifuse::cpu
