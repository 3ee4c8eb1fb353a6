#include "jit/opencl/epilogue_printer.hpp"

#include <algorithm>
#include <map>

#include <epifuse/arguments.hpp>

#include "jit/opencl/graph_printer.hpp"

namespace epifuse::opencl {
namespace {

/// The items of a matrix's row that hold any column.
Dim items_with_columns(const Tiling& tiling) {
    const Dim spacing = tiling.tile.spacing();
    const Dim span = spacing * tiling.tile.width;
    return tiling.space.columns() / span * spacing + std::min(tiling.space.columns() % span, spacing);
}

/// As `Op::reduce` has it.
std::string combined(ir::Type type, std::string_view a, std::string_view b) {
    return fmt::format(fmt::runtime(type == ir::Type::f32 ? "{} + {}" : "max({}, {})"), a, b);
}

class EpiloguePrinter {
public:
    EpiloguePrinter(Kernel& kernel, const Tiling& tiling, const TiledEpilogue& epilogue, const Sums& sums)
        : kernel_(kernel),
          tiling_(tiling),
          epilogue_(epilogue),
          graph_(epilogue.graph),
          sums_(sums),
          values_(kernel, graph_, epilogue.views),
          lanes_(tiling.column_lanes(tiling.space.columns())),
          has_barriers_(graph_.has(ir::Op::block_max)) {}

    /// The graph is printed once, in a loop over the rows. Their sums move up a register each turn, since an
    /// array with an index would live in memory.
    void print() {
        // All items must reach a barrier, so then they stay, with lanes that do not exist.
        const std::string has_first_row = tiling_.has_row("first_row");
        kernel_.open_if(has_barriers_ ? "" : all_of({has_first_row, stored_lanes().any()}));
        if (has_barriers_) lanes_.guard = has_first_row;
        const std::vector<bool> per_row = find_nodes_per_row();
        for (ir::Id id = 0; id < graph_.size(); ++id) {
            if (!per_row[id]) values_.print(id, lanes_);
            if (graph_[id].op == ir::Op::reduce) begin_reduction(id);
        }

        const std::string has_row = tiling_.has_row("row");
        const std::string is_own = fmt::format("row < first_row + {}", tiling_.tile.finished_rows());
        kernel_.open("for (idx row = first_row; {}; ++row)",
                     has_barriers_ ? is_own : all_of({is_own, has_row}));
        lanes_.guard = all_of({has_barriers_ ? has_row : "", tiling_.has_output()});
        tiling_.define_row(kernel_, "");
        for (ir::Id id = 0; id < graph_.size(); ++id)
            if (per_row[id]) print_in_row(id);
        for (const std::vector<std::string>& set : sums_)
            for (std::size_t row = 1; row < set.size(); ++row)
                kernel_.line("{} = {};", set[row - 1], set[row]);
        kernel_.close();

        lanes_.guard = has_barriers_ ? has_first_row : "";
        for (const auto& [id, total] : totals_) store_partial(graph_[id], total);
        kernel_.close();
    }

private:
    bool is_gate(const ir::Node& node) const {
        return ir::is_load(node.op) && std::holds_alternative<ir::Provided>(epilogue_.bindings[node.imm]);
    }

    bool follows_rows(std::size_t tensor) const {
        return std::ranges::any_of(tiling_.space.row_axes, [&](int axis) {
            return epilogue_.views[tensor].follows(coordinate_of(axis));
        });
    }

    std::vector<bool> find_nodes_per_row() const {
        std::vector<bool> per_row;
        for (const ir::Node& node : graph_.nodes) {
            bool varies =
                !ir::is_arithmetic(node.op) && !ir::is_broadcast(node.op) && node.op != ir::Op::constant;
            if (ir::is_load(node.op) && !is_gate(node))
                varies = follows_rows(node.imm) ||
                         (epilogue_.views[node.imm].entries && follows_rows(node.imm + 1));
            for (const ir::Id arg : node.arguments()) varies = varies || per_row[arg];
            per_row.push_back(varies);
        }
        return per_row;
    }

    Lanes stored_lanes() const {
        Lanes lanes = tiling_.column_lanes(tiling_.space.stored_columns());
        lanes.guard = lanes_.guard;
        return lanes;
    }

    void print_in_row(ir::Id id) {
        const ir::Node& node = graph_[id];
        if (node.op == ir::Op::accumulator || is_gate(node)) {
            values_[id] = {(is_gate(node) ? sums_.front() : sums_.back()).front(), lanes_.width};
        } else if (node.op == ir::Op::block_max) {
            values_[id] = print_block_max(node);
        } else if (node.op == ir::Op::reduce) {
            print_reduction(id);
        } else if (node.op != ir::Op::store) {
            values_.print(id, lanes_);
        } else if (const auto* output = std::get_if<Operand>(&epilogue_.bindings[node.imm]);
                   output && output->argument == (EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST)) {
            // A dynamic scale is the same in all its block's lanes, and the first one stores it.
            values_.print_store(node,
                                {.guard = all_of({lanes_.any(), fmt::format("column % {} == 0", block_)})});
        } else {
            values_.print_store(node, node.imm == 0 ? stored_lanes() : lanes_);
        }
    }

    /// One value from all the lanes that exist.
    Vector join_lanes(ir::Type type, const Vector& value) {
        const std::string_view name = type_name(type);
        Vector rest{kernel_.constant(vector_of(name, lanes_.width), value.widened(name, lanes_.width)),
                    lanes_.width};
        rest = cleared_outside(kernel_, lanes_, name, rest);
        while (rest.width > 1)
            rest = {kernel_.constant(vector_of(name, rest.width / 2),
                                     combined(type, rest.text + ".lo", rest.text + ".hi")),
                    rest.width / 2};
        return rest;
    }

    /// Its arguments are never negative, so their bits sort as they do.
    Vector print_block_max(const ir::Node& node) {
        block_ = static_cast<int>(node.imm);
        const Vector& x = values_[node.args[0]];
        const Vector own = join_lanes(
            ir::Type::i32, {fmt::format("as_{}({})", vector_of("uint", x.width), x.text), x.width});
        const int sharers = block_ / lanes_.width;
        const int across = tiling_.tile.across;
        kernel_.declare_local("uint", "maxima", tiling_.tile.items());
        kernel_.line("maxima[down * {} + across] = {};", across, own.text);
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        const std::string largest = kernel_.variable("uint", "0");
        for (int sharer = 0; sharer < sharers; ++sharer)
            kernel_.line("{0} = max({0}, maxima[down * {1} + (across ^ {2})]);", largest, across, sharer);
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        return {kernel_.constant("float", fmt::format("as_float({})", largest))};
    }

    Partials partials_for(const ir::Node& node) const {
        const ir::Tensor& tensor = graph_.tensors[node.imm];
        return partials_of(tiling_, tensor.axes, tensor.type);
    }

    void begin_reduction(ir::Id id) {
        const Partials partials = partials_for(graph_[id]);
        const int width = partials.joins_lanes ? 1 : lanes_.width;
        const std::string type = vector_of(type_name(graph_[graph_[id].args[0]].type), width);
        if (partials.joins_rows) totals_[id] = {kernel_.variable(type, "0"), width};
    }

    void print_reduction(ir::Id id) {
        const ir::Node& node = graph_[id];
        const ir::Type type = graph_[node.args[0]].type;
        Vector value = values_[node.args[0]];
        value = partials_for(node).joins_lanes
                    ? join_lanes(type, value)
                    : cleared_outside(kernel_, {.guard = lanes_.guard}, type_name(type), value);
        const auto total = totals_.find(id);
        if (total == totals_.end()) return store_partial(node, value);
        const Vector& sum = total->second;
        kernel_.line("{} = {};", sum.text,
                     combined(type, sum.text, value.widened(type_name(type), sum.width)));
    }

    void store_partial(const ir::Node& node, const Vector& value) {
        const Tile& tile = tiling_.tile;
        kernel_.open_if("");
        kernel_.line("const idx item_row = row_tile * {} + down, item_column = column_tile * {} + across;",
                     tile.down, tile.across);
        store(kernel_, epilogue_.views[node.imm],
              partials_for(node).joins_lanes ? Lanes{.guard = lanes_.any()} : lanes_,
              {fmt::format("as_{}({})", vector_of("uint", value.width), value.text), value.width});
        kernel_.close();
    }

    Kernel& kernel_;
    const Tiling& tiling_;
    const TiledEpilogue& epilogue_;
    const ir::Graph& graph_;
    const Sums& sums_;
    GraphPrinter values_;
    Lanes lanes_;
    bool has_barriers_;
    int block_ = 1;
    /// Of the reductions that join an item's rows.
    std::map<ir::Id, Vector> totals_;
};

}  // namespace

Partials partials_of(const Tiling& tiling, AxisSet axes, DataType type) {
    const Space& space = tiling.space;
    const auto is_kept = [&](int axis) { return contains(axes, axis); };
    Partials partials{{{}, type},
                      1,
                      {type, std::vector<Axis>(space.dims.size())},
                      !is_kept(space.column_axis),
                      std::none_of(space.row_axes.begin(), space.row_axes.end(), is_kept)};
    Dim stride = 1;
    const auto add = [&](std::string coordinate, Dim size) {
        Axis axis{size, stride};
        partials.view.along(std::move(coordinate), axis);
        stride *= size;
        return axis;
    };
    std::vector<int> order = space.batch_axes;
    if (!partials.joins_rows) order.insert(order.end(), space.row_axes.begin(), space.row_axes.end());
    if (!partials.joins_lanes) order.push_back(space.column_axis);
    std::reverse(order.begin(), order.end());
    for (const int axis : order)
        if (is_kept(axis)) partials.first.axes[axis] = add(coordinate_of(axis), space.dims[axis]);

    const Dim outputs = stride;
    if (partials.joins_lanes) add("item_column", items_with_columns(tiling));
    if (partials.joins_lanes) add("group", space.groups);
    if (partials.joins_rows) add("item_row", ceil_div(space.rows(), tiling.tile.finished_rows()));
    for (const Digit& phase : partials.joins_rows ? space.phases() : std::vector<Digit>())
        add(phase.name, phase.size);
    for (const int axis : order)
        if (!is_kept(axis)) add(coordinate_of(axis), space.dims[axis]);
    partials.count = stride / outputs;
    return partials;
}

void print_epilogue(Kernel& kernel, const Tiling& tiling, const TiledEpilogue& epilogue, const Sums& sums) {
    EpiloguePrinter(kernel, tiling, epilogue, sums).print();
}

}  // namespace epifuse::opencl
