#include "jit/opencl/attention_kernel.hpp"

#include <numeric>

#include <epifuse/arguments.hpp>

#include "ir/softmax.hpp"
#include "jit/opencl/formula.hpp"

namespace epifuse::opencl {
namespace {

/// The items that each take a part of a block, to find its largest score.
constexpr int most_leaders = 8;
constexpr Dim widest_key_load = 8;

View view_along(Storage storage, const Layout& layout, std::initializer_list<const char*> coordinates) {
    View view{std::move(storage), layout.type};
    for (auto axis = layout.axes.begin(); const char* coordinate : coordinates)
        view.along(coordinate, *axis++);
    return view;
}

/// Its coordinates `x0` to `x3` are those of the scores.
class AttentionPrinter {
public:
    AttentionPrinter(const Attention& problem, const AttentionTile& tile, const Scores& scores)
        : problem_(problem),
          tile_(tile),
          scores_(scores),
          vector_(vector_of("float", tile.lanes)),
          weight_(ir::softmax_weights(false), {}),
          kernel_(0, tile.items) {}

    Kernel print() {
        define_place();
        // Intel's CPU compiler loses a private vector that is alike in all items at a barrier, so the
        // reference is local. A finite one gives a score of -infinity the weight 0.
        kernel_.declare_local(vector_, "references", tile_.items);
        kernel_.line("references[item] = -FLT_MAX;");
        stage_queries();
        kernel_.declare_local(vector_, "block", tile_.items);
        kernel_.line("{} total = 0;", vector_);
        for (int column = 0; column < tile_.columns; ++column) kernel_.line("{} sum{} = 0;", vector_, column);
        kernel_.open("for (idx first_key = 0; first_key < keys; first_key += {})", tile_.items);
        score_key();
        find_largest();
        weigh_key();
        add_values();
        kernel_.close();
        store_means();
        return kernel_;
    }

private:
    void barrier() { kernel_.line("barrier(CLK_LOCAL_MEM_FENCE);"); }

    void define_place() {
        const bool along_heads = tile_.lane_axis == Attention::head_axis;
        const Dim group = problem_.heads_in_a_group();
        const int head_lanes = along_heads ? tile_.lanes : 1;
        const int query_lanes = along_heads ? 1 : tile_.lanes;
        const std::array digits{Digit{"x0", problem_.batch()}, Digit{"key_head", problem_.key_heads()},
                                Digit{"head_tile", ceil_div(group, head_lanes)},
                                Digit{"query_tile", ceil_div(problem_.most_queries(), query_lanes)},
                                Digit{"column_tile", ceil_div(problem_.value_size(), group_columns())}};
        kernel_.groups = std::accumulate(digits.begin(), digits.end(), Dim{1},
                                         [](Dim all, const Digit& digit) { return all * digit.size; });
        kernel_.reach(std::max({problem_.most_keys(), problem_.most_queries(), problem_.heads()}));
        kernel_.line("const int item = get_local_id(0);");
        kernel_.line("const idx tile = get_group_id(0);");
        kernel_.unravel("tile", digits);
        kernel_.line("const idx head = head_tile * {}, x1 = key_head * {} + head, x2 = query_tile * {};",
                     head_lanes, group, query_lanes);
        lanes_ = {tile_.lanes, 1, {along_heads ? "x1" : "x2"}, !along_heads || group % tile_.lanes == 0};
        lanes_.limit(along_heads ? "head" : "x2", along_heads ? group : problem_.most_queries(), tile_.lanes);

        const std::string queries = length({EPIFUSE_ARG_QUERY_LENGTHS, "query lengths"},
                                           problem_.query_lengths, problem_.most_queries());
        const std::string keys =
            length({EPIFUSE_ARG_KEY_LENGTHS, "key lengths"}, problem_.key_lengths, problem_.most_keys());
        kernel_.line("const idx queries = {}, keys = x2 < queries ? {} : 0;", queries, keys);
    }

    Dim group_columns() const { return Dim{tile_.items} * tile_.columns; }

    std::string length(Storage storage, const std::optional<Layout>& lengths, Dim most) {
        if (!lengths) return std::to_string(most);
        const Vector given = load(kernel_, view_along(std::move(storage), *lengths, {"x0"}), {});
        return fmt::format("clamp((idx)(int){}, (idx)0, (idx){})", given.text, most);
    }

    /// Defines key `x3` with its `page` and `slot`. Gives the condition that the page exists.
    std::string define_key(std::string_view value, const std::string& exists) {
        kernel_.line("const idx x3 = {};", value);
        if (!problem_.page_table) {
            kernel_.line("const idx page = x0, slot = x3;");
            return exists;
        }
        kernel_.line("const idx entry = x3 / {0}, slot = x3 % {0};", std::max<Dim>(problem_.page_size(), 1));
        const View table =
            view_along({EPIFUSE_ARG_PAGE_TABLE, "page table"}, *problem_.page_table, {"x0", "entry"});
        kernel_.line("const idx page = (int){};", load(kernel_, table, {.guard = exists}).text);
        return all_of({exists, fmt::format("page >= 0 && page < {}", problem_.keys.axes[0].size)});
    }

    Vector load_floats(const View& view, const Lanes& lanes) {
        return decoding({view}, DataType::f32).value(kernel_, lanes);
    }

    std::string whole(const Vector& value) const { return value.widened("float", tile_.lanes); }

    void stage_queries() {
        kernel_.declare_local(vector_, "query", problem_.key_size());
        kernel_.open("for (idx channel = item; channel < {}; channel += {})", problem_.key_size(),
                     tile_.items);
        const View queries =
            view_along({EPIFUSE_ARG_QUERIES, "queries"}, problem_.queries, {"x0", "x1", "x2", "channel"});
        kernel_.line("query[channel] = {};", whole(load_floats(queries, lanes_)));
        kernel_.close();
        barrier();
    }

    void score_key() {
        kernel_.line("{} score = -INFINITY;", vector_);
        kernel_.open_if("");
        kernel_.open_if(define_key("first_key + item", "x3 < keys"));
        std::string is_live;
        if (scores_.mask) {
            const Vector masked = Formula(*scores_.mask, scores_.views).value(kernel_, lanes_);
            const Vector live =
                cleared_outside(kernel_, lanes_, "float", {"(1 - " + masked.text + ")", masked.width});
            is_live = in_any_lane(live.text + " != 0", live.width);
        }
        kernel_.open_if(is_live);
        const auto width = static_cast<int>(std::gcd(problem_.key_size(), widest_key_load));
        kernel_.line("{} product = 0;", vector_);
        kernel_.open("for (idx channel = 0; channel < {}; channel += {})", problem_.key_size(), width);
        const Vector key = load_floats(
            view_along({EPIFUSE_ARG_KEYS, "keys"}, problem_.keys, {"page", "key_head", "slot", "channel"}),
            {width, 1, {"channel"}});
        for (int lane = 0; lane < width; ++lane)
            kernel_.line("product = fma(query[channel + {}], {}, product);", lane,
                         whole({key.width == 1 ? key.text : fmt::format("{}.s{}", key.text, lane)}));
        kernel_.close();
        const Formula::Given product{{Formula::accumulator, {"product", tile_.lanes}}};
        kernel_.line("score = {};",
                     whole(Formula(scores_.graph, scores_.views).value(kernel_, lanes_, product)));
        kernel_.close();
        kernel_.close();
        kernel_.close();
    }

    /// A NaN counts as the largest, so that its block is never taken for a masked one.
    void find_largest() {
        const int leaders = std::min(most_leaders, tile_.items);
        kernel_.declare_local(vector_, "leading", leaders);
        kernel_.line("block[item] = isnan(score) ? ({})(INFINITY) : score;", vector_);
        barrier();
        kernel_.open("if (item < {})", leaders);
        kernel_.line("{} own = block[item];", vector_);
        kernel_.line("for (int at = item + {0}; at < {1}; at += {0}) own = fmax(own, block[at]);", leaders,
                     tile_.items);
        kernel_.line("leading[item] = own;");
        kernel_.close();
        barrier();
        kernel_.line("{} largest = leading[0];", vector_);
        kernel_.line("for (int at = 1; at < {}; ++at) largest = fmax(largest, leading[at]);", leaders);
    }

    std::string weight_of(const std::string& score) {
        const Formula::Given given{{ir::scores_tensor, {score, tile_.lanes}},
                                   {ir::largest_tensor, {"raised", tile_.lanes}}};
        return weight_.value(kernel_, {tile_.lanes}, given).text;
    }

    /// Each item keeps the total of its own keys' weights.
    void weigh_key() {
        kernel_.line("const {} reference = references[item], raised = fmax(reference, largest);", vector_);
        kernel_.line("const {} factor = {};", vector_, weight_of("reference"));
        kernel_.line("const {} weight = {};", vector_, weight_of("score"));
        kernel_.line("references[item] = raised;");
        kernel_.line("total = fma(total, factor, weight);");
        // A factor of 0 also clears the NaN that a masked key's value may have left.
        for (int column = 0; column < tile_.columns; ++column)
            kernel_.line("sum{0} = factor == 0 ? ({1})(0) : sum{0} * factor;", column, vector_);
        kernel_.line("block[item] = weight;");
        kernel_.line("const bool is_live = {};", in_any_lane("largest > -INFINITY", tile_.lanes));
        barrier();
    }

    /// Defines one of the item's columns. Gives the condition that it exists.
    std::string define_column(int number) {
        kernel_.line("const idx column = column_tile * {} + {} + item;", group_columns(),
                     number * tile_.items);
        const Dim size = problem_.value_size();
        return size % group_columns() == 0 ? "" : fmt::format("column < {}", size);
    }

    void add_values() {
        const View values = view_along({EPIFUSE_ARG_VALUES, "values"}, problem_.values,
                                       {"page", "key_head", "slot", "column"});
        kernel_.open_if("is_live");
        kernel_.open("for (int at = 0; at < {}; ++at)", tile_.items);
        kernel_.line("const {} share = block[at];", vector_);
        // That leaves out the keys past the last, too.
        kernel_.open_if(in_any_lane("share != 0", tile_.lanes));
        kernel_.open_if(define_key("first_key + at", "x3 < keys"));
        for (int column = 0; column < tile_.columns; ++column) {
            kernel_.open_if("");
            const Vector value = load_floats(values, {.guard = define_column(column)});
            kernel_.line("sum{0} = fma(share, {1}, sum{0});", column, whole(value));
            kernel_.close();
        }
        for (int open = 0; open < 4; ++open) kernel_.close();
        barrier();
    }

    void store_means() {
        kernel_.line("block[item] = total;");
        barrier();
        kernel_.line("total = 0;");
        kernel_.line("for (int at = 0; at < {}; ++at) total += block[at];", tile_.items);
        if (tile_.lane_axis == Attention::query_axis) {
            Lanes existing = lanes_;
            existing.room = "queries - x2";
            existing.are_ragged = true;
            kernel_.line("total = {};",
                         cleared_outside(kernel_, existing, "float", {"total", tile_.lanes}).text);
        }
        const View dst = view_along({EPIFUSE_ARG_DST, "dst"}, problem_.dst, {"x0", "x1", "x2", "column"});
        const Formula encoder = encoding(dst.type, problem_.scores.overflow == fp8_overflow::saturate);
        for (int column = 0; column < tile_.columns; ++column) {
            kernel_.open_if("");
            Lanes lanes = lanes_;
            lanes.guard = define_column(column);
            const std::string mean = kernel_.constant(
                vector_, fmt::format("total == 0 ? ({})(0) : sum{} / total", vector_, column));
            store(kernel_, dst, lanes,
                  encoder.bits(kernel_, lanes, {{Formula::accumulator, {mean, tile_.lanes}}}));
            kernel_.close();
        }
    }

    const Attention& problem_;
    const AttentionTile& tile_;
    const Scores& scores_;
    std::string vector_;
    Formula weight_;
    Kernel kernel_;
    Lanes lanes_;
};

}  // namespace

Dim AttentionTile::local_bytes(const Attention& problem) const {
    // Each array may be padded to a cache line.
    return bytes_of(DataType::f32, lanes * (problem.key_size() + 2 * items + most_leaders)) + 4 * cache_line;
}

Kernel attention_kernel(const Attention& problem, const AttentionTile& tile, const Scores& scores) {
    return AttentionPrinter(problem, tile, scores).print();
}

}  // namespace epifuse::opencl
