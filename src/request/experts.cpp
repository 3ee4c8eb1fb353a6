#include "request/experts.hpp"

#include <utility>

#include "request/matmul_src.hpp"

namespace epifuse::request {
namespace {

void check_grouped_shapes(const Tensors& tensors, bool gathers_rows) {
    const Layout& src = tensors.src;
    const Layout& dst = tensors.dst;
    const Dims weights = tensors.weights.dims();
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("matmul of src {} by weights {} into dst {}: {}", to_string(src), to_string(weights),
                       to_string(dst), reason);
    };
    if (dst.groups == 0) refuse("src is grouped, so dst must be too");
    if (src.rank() != 2 || weights.size() != 3)
        refuse("with groups, src has two axes and the weights have three");
    if (gathers_rows && src.groups != 0) refuse("a src whose rows are gathered is not grouped");
    if (!gathers_rows && (src.groups != dst.groups || src.axes[0].size != dst.axes[0].size))
        refuse("src needs dst's groups and rows, unless its rows are gathered");
    if (weights[0] != dst.groups)
        refuse(fmt::format("dst has {} groups, but there are weights for {}", dst.groups, weights[0]));
    if (src.axes[1].size != weights[1])
        refuse(fmt::format("src has K = {}, but weights have K = {}", src.axes[1].size, weights[1]));
    if (weights[2] != dst.axes[1].size)
        refuse(fmt::format("weights have N = {}, but dst has N = {}", weights[2], dst.axes[1].size));
}

/// As a matrix, if it has a row for each expert. Where there are as many experts as rows, only three axes say
/// so for certain, and `wins_ties` decides for two.
std::optional<Layout> for_each_expert(Layout operand, Dim experts, Dim rows, bool wins_ties) {
    if (operand.groups != 0 || operand.rank() < 2 || operand.rank() > 3 || operand.axes[0].size != experts)
        return std::nullopt;
    if (operand.rank() == 2)
        return experts > 1 && (experts != rows || wins_ties) ? std::optional(operand) : std::nullopt;
    if (operand.axes[1].size != 1) return std::nullopt;
    operand.axes.erase(operand.axes.begin() + 1);
    return operand;
}

void set_expert_bias(Request& request, const Layout* bias, Experts& experts) {
    if (!bias) return;
    const Layout given = resolved(*bias, row_major_layout);
    std::optional<Layout> matrix =
        for_each_expert(given, experts.count, request.epilogue.dst.axes[0].size, true);
    if (!matrix) return request.set_bias(&given);
    experts.axes[EPIFUSE_ARG_BIAS] = std::exchange(matrix->axes[0], Axis{});
    request.set_bias(&*matrix);
    Argument& argument = request.argument(EPIFUSE_ARG_BIAS);
    argument.layout = given;
    argument.role = Role::input;
}

}  // namespace

Request grouped_matmul(const Setting& setting, const Tensors& tensors) {
    check_grouped_shapes(tensors, setting.attributes.gathers_src_rows);
    Layout dst = tensors.dst;
    const auto experts = std::make_shared<Experts>(Experts{std::exchange(dst.groups, 0)});
    const Dim rows = dst.axes[0].size;
    Request request(setting, dst);
    request.argument(EPIFUSE_ARG_DST).layout = tensors.dst;
    request.arguments.push_back({group_ends_key, "the groups' offsets",
                                 row_major_layout({experts->count}, DataType::s32), Role::input});

    const ResolvedWeights weights(setting.backend, tensors.weights, {.k = 1, .n = 2, .first_tap = 3});
    Contraction problem{.src_type = DataType::undef,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = 1,
                        .k = weights.layout.axes[1],
                        .n = weights.layout.axes[2],
                        .packed = weights.packed,
                        .weight_sets = setting.kind == primitive::kind::gated_matmul ? 2 : 1,
                        .rows_vary = true,
                        .experts = experts};
    const Layout src =
        set_matmul_src(request, resolved(tensors.src, row_major_layout), rows, experts.get(), problem);
    request.set_weights(weights.layout, {{AxisRoles::experts, AxisRoles::summed, 1}, 1, &experts->axes});
    set_expert_bias(request, tensors.bias, *experts);
    problem.positions = {
        {experts->count, 0, {experts->count}, weights.layout.axes[0], {}, experts->count > 1},
        {rows, axis_bit(0), src.axes[0], {rows}}};
    request.set_contraction(std::move(problem));
    return request;
}

void read_by_expert(Program& program, Dim experts, const Layout& dst) {
    const Dim rows = dst.axes[0].size;
    const auto indices = static_cast<int>(program.tensors.size());
    bool has_tables = false;
    for (int number = 0; number < indices; ++number) {
        Program::Tensor& tensor = program.tensors[number];
        const bool holds_indices = std::ranges::any_of(program.tensors, [&](const Program::Tensor& table) {
            return table.gather && table.gather->indices == number;
        });
        const std::optional<Layout> table = for_each_expert(tensor.layout, experts, rows, false);
        if (!table || tensor.is_output || tensor.gather || holds_indices) continue;
        tensor.layout = *table;
        tensor.gather = {0, indices};
        has_tables = true;
    }
    if (has_tables)
        program.tensors.push_back({.name = {},
                                   .layout = row_major_layout({rows, 1}, DataType::s32),
                                   .key = row_groups_key,
                                   .label = "the group of each row"});
}

}  // namespace epifuse::request
