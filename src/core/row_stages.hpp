// A program that reads across its rows, as several that do not. Each stage needs whole rows of the one
// before, and no more.
#pragma once

#include "core/epilogue.hpp"

namespace epifuse {

/// A temporary, seen from some elements further along its rows.
struct ShiftedBuffer {
    int key;
    int original;
    Dim distance;
};

struct RowStages {
    /// What a contraction does with its sums. Nothing if there is none, or the program ignores them.
    std::optional<Epilogue> product;
    /// The last writes dst and the program's outputs. The others reduce rows. Their tensors for row values
    /// are outputs under a key, and in later passes inputs under its negative, still as partial results.
    std::vector<Epilogue> passes;
    /// Before the last pass, a stage's "dst" stands for the buffer under this key. It may be dst itself.
    int first_carried;
    /// Tensors of dst's sizes that carry values from stage to stage. Their keys are negative.
    std::vector<Operand> temporaries;
    /// What they read beyond a row has no effect, but must be readable.
    std::vector<ShiftedBuffer> shifted;
};

/// dst's axes with that of the rows last.
std::vector<int> order_of_rows(const Epilogue& epilogue);

/// Of the axes of every tensor that the stages add. Rotations need the rows last.
enum class CarriedOrder { rows_last, natural };

RowStages split_into_row_stages(const Epilogue& epilogue, CarriedOrder order = CarriedOrder::rows_last);

}  // namespace epifuse
