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

struct Program {
    struct Tensor {
        std::string name;
        Layout layout;
        bool is_output = false;
        /// For an output: the step that it takes, once it is written.
        std::optional<int> step{};
        std::optional<reduction> reduced_by{};
        int key = 0;
        std::string label{};   ///< For messages, in the place of the name.
        bool is_flat = false;  ///< It has no descriptor of the user's.

        std::string describe() const {
            return label.empty() ? (is_output ? "output '" : "input '") + name + "'" : label;
        }
    };

    struct Step {
        enum class Kind { constant, accumulator, input, index, eltwise, binary, select, sum, prelu };

        Kind kind;
        /// Earlier steps, or -1.
        std::array<int, 3> args{-1, -1, -1};
        int number = 0;  ///< Of the accumulator, the tensor or the axis.
        algorithm function = algorithm::undef;
        float alpha = 0;      ///< Or the constant.
        float beta = 0;       ///< For a sum, these are its scale and its zero point.
        std::string label{};  ///< For messages, in the place of its number.
    };

    std::vector<Tensor> tensors;
    std::vector<Step> steps;
    std::optional<int> dst_step;

    bool empty() const { return tensors.empty() && steps.empty(); }
    /// Such as "input 'mask'" or "step 7 (binary_mul)".
    std::string describe(int step) const;
    /// Past the keys of all post-ops.
    static constexpr int key_of(int tensor) { return (1 << 24) + tensor; }
};

/// Refuses a program that is unfinished, or does not fit the request. Its layouts are all known by now.
void check_program(const Program& program, const Layout& dst, int accumulators);

}  // namespace epifuse
