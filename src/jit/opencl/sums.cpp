#include "jit/opencl/sums.hpp"

#include "jit/opencl/matrix_arithmetic.hpp"
#include "jit/opencl/product_step.hpp"

namespace epifuse::opencl {
namespace {

class SumsPrinter {
public:
    SumsPrinter(Kernel& kernel, const Tiling& tiling, const Terms& terms)
        : kernel_(kernel),
          tiling_(tiling),
          tile_(tiling.tile),
          terms_(terms),
          type_(terms.type()),
          sets_(terms.problem().weight_sets) {}

    Sums print(const std::string& are_needed) {
        sums_ = declare_sums("sum", tile_.rows);
        if (terms_.depth() == 0) return sums_;
        const bool shares_k = tile_.form == Form::few_rows;
        terms_.taps().begin(kernel_);
        kernel_.open("for (idx first_k = {}; {}; first_k += {})", shares_k ? "down" : "0",
                     all_of({fmt::format("first_k < {}", terms_.depth()), are_needed}),
                     shares_k ? tile_.down : tile_.depth);
        skip_missing_tap();
        if (tile_.form == Form::staged)
            staged_step();
        else if (tile_.form == Form::sub_groups)
            sub_group_step();
        else
            direct_step();
        kernel_.close();
        return shares_k && tile_.down > 1 ? add_shares() : sums_;
    }

private:
    Sums declare_sums(std::string_view name, int rows) {
        return opencl::declare_sums(kernel_, name, type_, tile_.width, sets_, rows);
    }

    /// A step whose tap the phase lacks would only add zeros.
    void skip_missing_tap() {
        const std::string exists = terms_.taps().exists();
        if (exists.empty() || !terms_.has_runs_of(tile_.depth)) return;
        kernel_.open_if("");
        terms_.define_k(kernel_, "0", tile_.depth);
        kernel_.line("if (!({})) continue;", exists);
        kernel_.close();
    }

    Lanes column_lanes() const { return tiling_.column_lanes(tiling_.space.columns()); }

    /// Each of the item's rows, for the `k` in scope.
    std::vector<Vector> load_rows(std::string_view first_row, Lanes lanes, std::string_view has_row) {
        const int width = lanes.width;
        lanes.guard = has_row;
        std::vector<Vector> rows;
        for (int row = 0; row < tile_.rows; ++row) {
            rows.push_back({kernel_.open_value(vector_of(type_, width)), width});
            tiling_.define_row(kernel_, fmt::format("{} + {}", first_row, row));
            kernel_.close_value(rows.back().text, terms_.load_src(kernel_, lanes).widened(type_, width));
        }
        return rows;
    }

    std::vector<Vector> load_weights(const Lanes& lanes) {
        std::vector<Vector> weights;
        weights.reserve(sets_);
        for (int set = 0; set < sets_; ++set) weights.push_back(terms_.load_weights(kernel_, set, lanes));
        return weights;
    }

    void direct_step() {
        terms_.define_k(kernel_, "0", 1);
        const Lanes src_lanes = terms_.problem().is_depthwise ? column_lanes() : Lanes{};
        const bool shares_k = tile_.form == Form::few_rows;
        const bool has_all_rows = shares_k && tiling_.space.has_fixed_rows();
        const std::vector<Vector> src = load_rows(shares_k ? "tile_row" : "first_row", src_lanes,
                                                  has_all_rows ? "" : tiling_.has_row("row"));
        print_product_step(kernel_, sums_, type_, tile_.width, src, load_weights(column_lanes()));
    }

    /// The items of a column hand each other their shares of the sums, and add them in a fixed order.
    Sums add_shares() {
        const int count = tile_.across * tile_.rows * sets_;
        const std::string vector = vector_of(type_, tile_.width);
        kernel_.declare_local(vector, "shares", Dim{count} * tile_.down);
        for (int set = 0; set < sets_; ++set)
            for (int row = 0; row < tile_.rows; ++row)
                kernel_.line("shares[down * {} + {} + across] = {};", count,
                             (set * tile_.rows + row) * tile_.across, sums_[set][row]);
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        Sums totals = declare_sums("total", tile_.finished_rows());
        for (int row = 0; row < tile_.finished_rows(); ++row) {
            kernel_.open("if (first_row - tile_row + {} < {})", row, tile_.rows);
            kernel_.open("for (int at = (first_row - tile_row + {}) * {} + across; at < {}; at += {})", row,
                         tile_.across, count * tile_.down, count);
            for (int set = 0; set < sets_; ++set)
                kernel_.line("{} += shares[at + {}];", totals[set][row], set * tile_.rows * tile_.across);
            kernel_.close();
            kernel_.close();
        }
        return totals;
    }

    /// Each item of the sub-group holds one k of src for each row, and they take turns to hand theirs round.
    void sub_group_step() {
        const int run = tile_.depth;
        terms_.define_k(kernel_, "across", run);
        Lanes src_lanes = terms_.k_lanes(1, sub_group_size, run);
        src_lanes.are_in_step = terms_.has_runs_of(run);
        std::vector<Vector> src = load_rows("first_row", src_lanes, tiling_.has_row("row"));

        kernel_.line("#pragma unroll");
        kernel_.open("for (int turn = 0; turn < {}; ++turn)", run);
        terms_.define_k(kernel_, "turn", run);
        Lanes lanes = column_lanes();
        lanes.guard = terms_.has_k(run);
        lanes.are_in_step = true;
        const std::vector<Vector> weights = load_weights(lanes);
        for (Vector& term : src)
            term.text = kernel_.constant(type_, fmt::format("intel_sub_group_shuffle({}, turn)", term.text));
        print_product_step(kernel_, sums_, type_, tile_.width, src, weights);
        kernel_.close();
    }

    /// Opens a loop that shares a block of `outer` by `inner` terms among the items, `width` neighbours at a
    /// time.
    void open_slots(int outer, int inner, int width) {
        kernel_.open("for (int slot = item; slot < {}; slot += {})", outer * inner / width, tile_.items());
        kernel_.line("const int outer = slot / {0}, inner = slot % {0} * {1};", inner / width, width);
    }

    /// To a block in local memory, `stride` apart.
    void keep(const Vector& terms, int width, std::string_view first, int stride) {
        const std::string value = terms.widened(type_, width);
        if (width == 1) return kernel_.line("*({}) = {};", first, value);
        if (stride == 1) return kernel_.line("*(local {}*)({}) = {};", vector_of(type_, width), first, value);
        for (int lane = 0; lane < width; ++lane)
            kernel_.line("({})[{}] = ({}).s{:x};", first, lane * stride, value, lane);
    }

    /// The widest vector along K that stays within one tap.
    int width_along_k() const {
        int width = std::min(std::max(tile_.width, 4), tile_.depth);
        while (!terms_.has_runs_of(width)) width /= 2;
        return width;
    }

    /// Neighbouring items read neighbouring addresses, and the block keeps the order that src has.
    void stage_src(bool along_k) {
        const int width = along_k ? width_along_k() : 1;
        const int rows = tile_.group_rows();
        kernel_.declare_local(type_, "src_block", Dim{rows} * tile_.depth);
        open_slots(along_k ? rows : tile_.depth, along_k ? tile_.depth : rows, width);
        terms_.define_k(kernel_, along_k ? "inner" : "outer", tile_.depth);
        tiling_.define_row(kernel_, along_k ? "tile_row + outer" : "tile_row + inner");
        Lanes lanes = terms_.k_lanes(width, 1, tile_.depth);
        lanes.guard = tiling_.has_row("row");
        keep(terms_.load_src(kernel_, lanes), width, fmt::format("src_block + slot * {}", width), 1);
        kernel_.close();
    }

    /// Their block always has a row for each k.
    void stage_weights() {
        const bool along_k = terms_.weights_are_contiguous_in_k();
        const int columns = tile_.group_columns();
        Lanes lanes = column_lanes();
        if (along_k) {
            const std::string has_column = lanes.any();
            lanes = terms_.k_lanes(width_along_k(), 1, tile_.depth);
            lanes.guard = has_column;
        } else {
            lanes.guard = terms_.has_k(tile_.depth);
        }
        const char* const k = along_k ? "inner" : "outer";
        const char* const column = along_k ? "outer" : "inner";
        kernel_.declare_local(type_, "weights_block", Dim{sets_} * tile_.depth * columns);
        open_slots(along_k ? columns : tile_.depth, along_k ? tile_.depth : columns, lanes.width);
        terms_.define_k(kernel_, k, tile_.depth);
        tiling_.define_column(kernel_, fmt::format("tile_column + {}", column));
        for (int set = 0; set < sets_; ++set)
            keep(terms_.load_weights(kernel_, set, lanes), lanes.width,
                 fmt::format("weights_block + ({} + {}) * {} + {}", set * tile_.depth, k, columns, column),
                 along_k ? columns : 1);
        kernel_.close();
    }

    void staged_step() {
        const bool along_k = terms_.src_is_contiguous_in_k();
        stage_src(along_k);
        stage_weights();
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");

        // The counter starts at the item's own place: PoCL would run a loop that is the same for all items
        // one turn at a time, with the sums in memory.
        const int row_stride = along_k ? tile_.depth : 1;
        const std::string vector = vector_of(type_, tile_.width);
        kernel_.line("local const {}* src = src_block + down * {};", type_, tile_.rows * row_stride);
        kernel_.open("for (int at = across; at != across + {}; at += {}, src += {})",
                     tile_.depth * tile_.across, tile_.across, along_k ? 1 : tile_.group_rows());
        std::vector<Vector> src(tile_.rows);
        std::vector<Vector> weights(sets_);
        for (int row = 0; row < tile_.rows; ++row) src[row] = {fmt::format("src[{}]", row * row_stride)};
        for (int set = 0; set < sets_; ++set)
            weights[set] = {kernel_.constant(vector, fmt::format("((local const {}*)weights_block)[at + {}]",
                                                                 vector, set * tile_.depth * tile_.across)),
                            tile_.width};
        print_product_step(kernel_, sums_, type_, tile_.width, src, weights);
        kernel_.close();
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    }

    Kernel& kernel_;
    const Tiling& tiling_;
    const Tile& tile_;
    const Terms& terms_;
    std::string_view type_;
    int sets_;
    Sums sums_;
};

}  // namespace

Sums declare_sums(Kernel& kernel, std::string_view name, std::string_view type, int width, int sets,
                  int rows) {
    Sums sums(sets);
    for (int set = 0; set < sets; ++set) {
        for (int row = 0; row < rows; ++row) sums[set].push_back(fmt::format("{}{}_{}", name, set, row));
        kernel.line("{} {} = 0;", vector_of(type, width), fmt::join(sums[set], " = 0, "));
    }
    return sums;
}

Sums print_sums(Kernel& kernel, const Tiling& tiling, const Terms& terms, const std::string& are_needed) {
    return SumsPrinter(kernel, tiling, terms).print(are_needed);
}

Dim local_bytes_of_sums(const Tile& tile, int weight_sets) {
    const Dim columns = Dim{tile.group_columns()} * weight_sets;
    if (tile.shares_weights) return columns * matrix_step_bytes * (tile.down / tile.sub_group);
    if (tile.form == Form::staged) return 4 * (tile.group_rows() + columns) * tile.depth;
    return tile.form == Form::few_rows && tile.down > 1 ? 4 * columns * tile.rows * tile.down : 0;
}

}  // namespace epifuse::opencl
