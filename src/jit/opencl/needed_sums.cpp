#include "jit/opencl/needed_sums.hpp"

#include "jit/opencl/formula.hpp"

namespace epifuse::opencl {

std::string print_need_for_sums(Kernel& kernel, const Tiling& tiling, ir::Graph condition,
                                const std::vector<View>& views) {
    condition.tensors.front().type = DataType::f32;
    const Lanes lanes = tiling.column_lanes(tiling.space.columns());
    kernel.declare_local("int", "needs_sums", 1);
    kernel.line("if (item == 0) needs_sums[0] = 0;");
    kernel.line("barrier(CLK_LOCAL_MEM_FENCE);");

    const std::string is_needed = kernel.variable("int", "0");
    kernel.open("for (idx row = first_row; {}; ++row)",
                all_of({fmt::format("row < first_row + {}", tiling.tile.finished_rows()),
                        tiling.has_row("row"), lanes.any()}));
    tiling.define_row(kernel, "");
    kernel.open_if(tiling.has_output());
    const Vector holds = Formula(condition, views).value(kernel, lanes);
    const Vector fails = cleared_outside(kernel, lanes, "float", {"(1 - " + holds.text + ")", holds.width});
    kernel.line("{} |= {};", is_needed, in_any_lane(fails.text + " != 0", fails.width));
    kernel.close();
    kernel.close();

    kernel.line("if ({}) atomic_or(needs_sums, 1);", is_needed);
    kernel.line("barrier(CLK_LOCAL_MEM_FENCE);");
    return kernel.constant("int", "needs_sums[0]");
}

}  // namespace epifuse::opencl
