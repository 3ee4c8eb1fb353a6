// What the expression API collects.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <epifuse/program.hpp>

#include "core/layout.hpp"

namespace epifuse {

inline constexpr int max_program_steps = 4096;
inline constexpr int max_program_tensors = 256;
/// Also of rotations, and of the values that wait between passes.
inline constexpr int max_row_values = 64;
/// An f32 tells which half a column is in up to this length.
inline constexpr Dim longest_rotated_row = 1 << 22;

struct Program {
    /// How a table is read.
    struct Gather {
        int axis;     ///< Of the table.
        int indices;  ///< The tensor that gives the coordinate along it.
    };

    struct Tensor {
        std::string name;
        Layout layout;
        bool is_output = false;
        /// For an output: the step that it takes, once it is written.
        std::optional<int> step{};
        /// An input with this holds the partial result of such a reduction.
        std::optional<reduction> reduced_by{};
        int key = 0;
        std::string label{};   ///< For messages, in the place of the name.
        bool is_flat = false;  ///< It has no descriptor of the user's.
        std::optional<Gather> gather{};

        std::string describe() const {
            return label.empty() ? (is_output ? "output '" : "input '") + name + "'" : label;
        }
    };

    struct Step {
        enum class Kind {
            constant,
            accumulator,
            input,
            index,
            eltwise,
            binary,
            select,
            sum,
            prelu,
            row,
            row_length,
            rotation
        };

        Kind kind;
        /// Earlier steps, or -1.
        std::array<int, 3> args{-1, -1, -1};
        /// Of the accumulator, the tensor or the axis. For a row value, its `reduction`, and for a rotation
        /// the distance between partners.
        int number = 0;
        algorithm function = algorithm::undef;
        float alpha = 0;      ///< Or the constant.
        float beta = 0;       ///< For a sum, these are its scale and its zero point.
        std::string label{};  ///< For messages, in the place of its number.
    };

    std::vector<Tensor> tensors;
    std::vector<Step> steps;
    std::optional<int> dst_step;

    bool empty() const { return tensors.empty() && steps.empty(); }
    /// Whether an element depends on others of its row.
    bool reads_rows() const;
    bool has_outputs() const;
    /// Such as "input 'mask'" or "step 7 (binary_mul)".
    std::string describe(int step) const;
    /// Past the keys of all post-ops: first for the values between stages, and then for the user's tensors.
    static constexpr int first_unnamed_key = 1 << 24;
    static constexpr int first_named_key = 1 << 30;
};

/// Refuses a program that is unfinished, or does not fit the request. Its layouts are all known by now.
void check_program(const Program& program, const Layout& dst, int accumulators);

}  // namespace epifuse
