#include "jit/opencl/matrix_sums.hpp"

#include "jit/opencl/matrix_operands.hpp"

namespace epifuse::opencl {
namespace {

/// The most that one instruction takes.
constexpr int columns_at_once = 8;
constexpr const char* ones = "0x01010101";

class MatrixSumsPrinter {
public:
    MatrixSumsPrinter(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                      const MatrixArithmetic& arithmetic)
        : kernel_(kernel),
          tiling_(tiling),
          terms_(terms),
          arithmetic_(arithmetic),
          operands_(kernel, tiling, terms, arithmetic),
          rows_(tiling.tile.rows),
          sets_(terms.problem().weight_sets),
          sum_type_(arithmetic.is_integer() ? "int" : "float") {}

    Sums print(const std::string& are_needed) {
        const Tile& tile = tiling_.tile;
        const Dim channels = terms_.problem().k.size;
        totals_ = declare_sums(kernel_, "total", terms_.type(), matrix_columns, sets_, rows_);
        if (!arithmetic_.has_totals) sums_ = declare_halves("sum", rows_);
        terms_.taps().begin(kernel_);
        // All items of a sub-group must reach each instruction, and all of a work-group each barrier.
        const std::string has_results =
            all_of({tiling_.column_lanes(tiling_.space.columns()).any(),
                    tiling_.has_row(fmt::format("first_row - member * {}", tile.rows))});
        kernel_.open_if(all_of({are_needed, tile.shares_weights ? "" : has_results}));
        open_loop("idx tap = 0; tap < " + std::to_string(terms_.taps().count()) + "; ++tap");
        terms_.taps().define(kernel_, "tap");
        if (const std::string exists = terms_.taps().exists(); !exists.empty())
            kernel_.line("if (!({})) continue;", exists);
        kernel_.reach(channels);
        if (tile.shares_weights) kernel_.line("int turn = 0;");
        open_loop(
            fmt::format("idx run_begin = 0; run_begin < {}; run_begin += {}", channels, arithmetic_.run));
        print_run();
        kernel_.close();
        kernel_.close();
        kernel_.close();
        finish_totals();
        return totals_;
    }

private:
    /// The sums of an instruction are a variable of their own type, or Intel's compiler copies them in and
    /// out. So each of these names two, with _lo and _hi after it.
    Sums declare_halves(std::string_view name, int rows) {
        Sums sums(sets_);
        for (int set = 0; set < sets_; ++set)
            for (int row = 0; row < rows; ++row)
                kernel_.line("{0}8 {1}_lo = 0, {1}_hi = 0;", sum_type_,
                             sums[set].emplace_back(fmt::format("{}{}_{}", name, set, row)));
        return sums;
    }

    std::string as_term(const std::string& sum, int width) const {
        return fmt::format("{}_{}({})", terms_.type() == "uint" ? "as" : "convert",
                           vector_of(terms_.type(), width), sum);
    }
    std::string joined(const std::string& sum) const {
        return as_term(fmt::format("({0}16)({1}_lo, {1}_hi)", sum_type_, sum), matrix_columns);
    }

    /// More steps at once would have their operands loaded early, and spill.
    void open_loop(const std::string& head) {
        kernel_.line("#pragma unroll 1");
        kernel_.open("for ({})", head);
    }

    void print_run() {
        if (arithmetic_.has_totals) sums_ = declare_halves("sum", rows_);
        if (arithmetic_.sums_weights) weights_sums_ = declare_halves("weights_sum", 1);
        if (arithmetic_.sums_src) src_sums_ = declare_sums(kernel_, "src_sum", "int", 1, 1, rows_).front();

        const Dim whole = round_down(arithmetic_.run, arithmetic_.step());
        if (whole > 0) {
            open_loop(fmt::format(
                "idx first_channel = run_begin; first_channel < run_begin + {}; first_channel += {}", whole,
                arithmetic_.step()));
            print_step(true);
            kernel_.close();
        }
        if (whole < arithmetic_.run) {
            kernel_.open_if("");
            kernel_.line("const idx first_channel = run_begin + {}, run_end = run_begin + {};", whole,
                         arithmetic_.run);
            print_step(false);
            kernel_.close();
        }
        if (arithmetic_.has_totals || arithmetic_.sums_weights || arithmetic_.sums_src) finish_run();
    }

    /// A row past the last repeats it, which takes no branch. The epilogue ignores its sums.
    void define_row(int row) const {
        const std::string wanted = fmt::format("first_row + {}", row);
        tiling_.define_row(kernel_, tiling_.has_row(wanted).empty()
                                        ? wanted
                                        : fmt::format("min({}, (idx)({} - 1))", wanted, tiling_.row_end()));
    }

    std::vector<std::string> load_weights(bool is_whole) {
        std::vector<std::string> weights;
        for (int set = 0; set < sets_; ++set) {
            weights.push_back(kernel_.open_value(vector_of(operands_.word_type(), matrix_columns)));
            kernel_.close_value(weights.back(), operands_.load_weights(set, is_whole));
        }
        return weights;
    }

    /// `turn` counts the steps of a tap. In local memory, neighbouring items have neighbouring uint4.
    std::vector<std::string> share_weights() {
        const Tile& tile = tiling_.tile;
        const int sharers = tile.down / tile.sub_group;
        const int pieces = matrix_columns * matrix_step_bytes / 16 / tile.sub_group;
        const auto place = [&](int set, int piece, std::string_view sharer) {
            return fmt::format("shared_weights[(across * {} + {}) * {} + {} + member]", sharers, sharer,
                               sets_ * pieces * tile.sub_group, (set * pieces + piece) * tile.sub_group);
        };
        kernel_.declare_local("uint4", "shared_weights", Dim{tile.items()} * sets_ * pieces);
        kernel_.open("if (turn % {} == 0)", sharers);
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        kernel_.line("const int sharer = get_sub_group_id() % {};", sharers);
        const Dim run = arithmetic_.run;
        const Dim steps = ceil_div(run, arithmetic_.step());
        kernel_.open("if (turn + sharer < {})", steps * (terms_.problem().k.size / run));
        kernel_.line("const idx run_end = ({} + 1) * {};", digit_of("(turn + sharer)", steps, 0), run);
        kernel_.line("const idx first_channel = run_end - {} + {} * {};", run,
                     digit_of("(turn + sharer)", 1, steps), arithmetic_.step());
        const std::vector<std::string> own = load_weights(run % arithmetic_.step() == 0);
        for (int set = 0; set < sets_; ++set)
            for (int piece = 0; piece < pieces; ++piece)
                kernel_.line("{} = as_uint{}({}).s{};", place(set, piece, "sharer"), 4 * pieces, own[set],
                             std::string_view("0123456789abcdef").substr(std::size_t{4} * piece, 4));
        kernel_.close();
        kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);");
        kernel_.close();

        const std::string words = vector_of(operands_.word_type(), matrix_columns);
        std::vector<std::string> weights;
        for (int set = 0; set < sets_; ++set) {
            std::vector<std::string> parts(pieces);
            for (int piece = 0; piece < pieces; ++piece)
                parts[piece] = place(set, piece, digit_of("turn", 1, sharers));
            weights.push_back(kernel_.constant(
                words, fmt::format("as_{}((uint{})({}))", words, 4 * pieces, fmt::join(parts, ", "))));
        }
        kernel_.line("++turn;");
        return weights;
    }

    void print_step(bool is_whole) {
        const std::vector<std::string> weights =
            tiling_.tile.shares_weights ? share_weights() : load_weights(is_whole);
        for (int set = 0; arithmetic_.sums_weights && set < sets_; ++set)
            multiply(weights[set], fmt::format("(uint8)({})", ones), weights_sums_[set].front());
        for (int row = 0; row < rows_; ++row) {
            const std::string src = kernel_.open_value("uint8");
            define_row(row);
            kernel_.close_value(src, operands_.load_src(is_whole));
            for (int set = 0; set < sets_; ++set) multiply(weights[set], src, sums_[set][row]);
            if (arithmetic_.sums_src)
                print_instruction(1, fmt::format("({}){}", operands_.word_type(), ones), src, src_sums_[row]);
        }
    }

    void multiply(const std::string& weights, const std::string& src, const std::string& sum) {
        for (const char* half : {"lo", "hi"})
            print_instruction(columns_at_once, fmt::format("{}.{}", weights, half), src,
                              fmt::format("{}_{}", sum, half));
    }

    void print_instruction(int columns, const std::string& weights, const std::string& src,
                           const std::string& sum) {
        // The functions take signed words, but for unsigned bytes.
        const auto words = [](std::string_view type, const MatrixOperand& operand, int width) {
            return vector_of(operand.type == DataType::u8 ? type : type.substr(1), width);
        };
        const std::string a = words(operands_.word_type(), arithmetic_.weights, columns);
        const std::string b = words("uint", arithmetic_.src, 8);
        const std::string c = vector_of(sum_type_, columns);
        // Some versions of Intel's compiler have the functions, but leave them undeclared.
        kernel_.declare_function(
            fmt::format("{0} __attribute__((overloadable, convergent)) {1}({2}, {3}, {0});", c,
                        arithmetic_.function(), a, b));
        kernel_.line("{0} = {1}(as_{2}({3}), as_{4}({5}), {0});", sum, arithmetic_.function(), a, weights, b,
                     src);
    }

    /// As a term of the totals, unless it is null or was applied to the operand.
    std::optional<Vector> load_factor(const std::optional<View>& factor, bool is_in_operand,
                                      const Lanes& lanes) const {
        if (!factor || is_in_operand) return std::nullopt;
        return decoding({*factor}, terms_.type() == "uint" ? DataType::s32 : DataType::f32)
            .value(kernel_, lanes);
    }

    /// sum (a - za)(b - zb) = sum ab - za sum b - zb (sum a - za sum 1). Outside the image a and za are 0.
    void finish_run() {
        const MatrixArithmetic& how = arithmetic_;
        const std::string vector = vector_of(terms_.type(), matrix_columns);
        terms_.define_channel(kernel_, "run_begin");
        for (int set = 0; set < sets_; ++set) {
            const Quantized& weights = terms_.weights(set);
            const auto zb =
                load_factor(weights.zero_point, how.weights.has_zero_point, operands_.column_lanes());
            const auto sb = load_factor(weights.scale, how.weights.has_scale, operands_.column_lanes());
            for (int row = 0; row < rows_; ++row) {
                kernel_.open_if("");
                define_row(row);
                const Lanes inside{.guard = terms_.taps().define_inputs(kernel_)};
                const auto za = load_factor(terms_.src().zero_point, how.src.has_zero_point, inside);
                const auto sa = load_factor(terms_.src().scale, how.src.has_scale, inside);
                const std::string x = kernel_.variable(vector, joined(sums_[set][row]));
                if (za) kernel_.line("{} -= {} * {};", x, za->text, joined(weights_sums_[set].front()));
                if (zb)
                    kernel_.line("{} -= {} * ({} - {} * {});", x, zb->text, as_term(src_sums_[row], 1),
                                 za ? za->text : "0", how.run);
                if (sa && sb) kernel_.line("{} *= {};", x, sa->text);
                const std::string& total = totals_[set][row];
                if (const std::optional<Vector>& scale = sb ? sb : sa)
                    kernel_.line("{0} = fma({1}, {2}, {0});", total, x,
                                 scale->widened("float", matrix_columns));
                else if (how.has_totals)
                    kernel_.line("{} += {};", total, x);
                else
                    kernel_.line("{0}_lo = as_int8({1}.lo), {0}_hi = as_int8({1}.hi);", sums_[set][row], x);
                kernel_.close();
            }
        }
    }

    void finish_totals() {
        // The epilogue counts on sums of zero in dst's padding.
        const Lanes lanes =
            tiling_.space.padding_columns > 0 ? tiling_.column_lanes(tiling_.space.columns()) : Lanes{};
        for (int set = 0; set < sets_; ++set)
            for (int row = 0; row < rows_; ++row) {
                const std::string& total = totals_[set][row];
                const Vector value{arithmetic_.has_totals ? total : joined(sums_[set][row]), matrix_columns};
                kernel_.line("{} = {};", total, cleared_outside(kernel_, lanes, terms_.type(), value).text);
            }
    }

    Kernel& kernel_;
    const Tiling& tiling_;
    const Terms& terms_;
    const MatrixArithmetic& arithmetic_;
    MatrixOperands operands_;
    int rows_;
    int sets_;
    std::string_view sum_type_;
    Sums totals_;
    /// What the instructions add to: the sums of one run if there are totals, and otherwise of all.
    Sums sums_;
    Sums weights_sums_;
    std::vector<std::string> src_sums_;
};

}  // namespace

Sums print_matrix_sums(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                       const MatrixArithmetic& arithmetic, const std::string& are_needed) {
    return MatrixSumsPrinter(kernel, tiling, terms, arithmetic).print(are_needed);
}

}  // namespace epifuse::opencl
