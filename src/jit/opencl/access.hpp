// Loads and stores of a work-item's vector, in any layout.
#pragma once

#include "jit/opencl/kernel.hpp"

namespace epifuse::opencl {

/// A tensor whose axes are walked by a kernel's variables.
struct View {
    struct Walk {
        std::string coordinate;
        Axis axis;
    };

    Storage storage;
    DataType type;
    std::vector<Walk> walks{};
    /// For a table: the entries along its coordinate `picked`, which the next tensor's elements give.
    std::optional<Dim> entries{};

    /// Leaves out an axis that makes no difference.
    View& along(std::string coordinate, const Axis& axis);
    bool follows(std::string_view coordinate) const;
    /// One of a single element, unless it follows that coordinate.
    Axis axis_of(std::string_view coordinate) const;
    /// With each `count` neighbours along `coordinate` as one element of `word_type`, if they lie side by
    /// side. The coordinate `word` counts those.
    std::optional<View> in_words(std::string_view coordinate, Dim count, DataType word_type) const;
};

/// The elements that a work-item takes at once.
struct Lanes {
    int width = 1;
    /// From one lane to the next. If it is more than 1, the sub-group's other items fill the gaps.
    int spacing = 1;
    /// Those that grow along the lanes. Each variable holds the first lane's value.
    std::vector<std::string> coordinates{};
    /// They start at a multiple of `span()`, in the first item of a sub-group.
    bool are_aligned = true;
    /// No lane exists unless this holds. Empty means that it always does.
    std::string guard{};
    /// The coordinates that are left from the first lane on. Empty means enough.
    std::string room{};
    /// The room may end within a span.
    bool are_ragged = false;
    /// The whole sub-group is here with the same guard, so it may read a block.
    bool are_in_step = false;

    int span() const { return width * spacing; }
    /// Lets `coordinate` count to `size`, in a kernel whose tiles take `tile` of it.
    void limit(std::string_view coordinate, Dim size, Dim tile);
    /// The condition for the first lane.
    std::string any() const;
};

/// A variable or a literal. A width of 1 stands for all lanes.
struct Vector {
    std::string text;
    int width = 1;

    /// With `lanes` elements of `type`, which is its own.
    std::string widened(std::string_view type, int lanes) const;
};

/// The elements' bits as their `unsigned_type`, and zero in the lanes that do not exist.
Vector load(Kernel& kernel, const View& view, const Lanes& lanes);
/// The same from a table. `indices` are uint, and one that is out of range gives zero.
Vector load_picked(Kernel& kernel, const View& table, const Lanes& lanes, const Vector& indices);
/// Of the element at the coordinates in scope, which has at least 8 bits.
std::string address_of(Kernel& kernel, const View& view);
/// The elements' offsets as uint.
Vector load_offsets(Kernel& kernel, const View& view, const Lanes& lanes);
/// `bits` are of the `unsigned_type`. 4-bit elements must come `in_whole_bytes`.
void store(Kernel& kernel, const View& view, const Lanes& lanes, const Vector& bits);
/// Whether the lanes of a 4-bit tensor are neighbours, of which the first starts a byte.
bool in_whole_bytes(const View& view, const Lanes& lanes);
/// `value`, with zero in the lanes that do not exist.
Vector cleared_outside(Kernel& kernel, const Lanes& lanes, std::string_view type, const Vector& value);

}  // namespace epifuse::opencl
