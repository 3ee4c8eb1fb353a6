#include <algorithm>

#include <epifuse/arguments.hpp>

#include "request/primitives.hpp"

namespace epifuse::request {
namespace {

void add_input(Request& request, int key, const char* name, const Layout& layout) {
    request.arguments.push_back({key, name, layout, Role::input});
}

void settle_rows(const char* name, Layout& layout) {
    layout = resolved(layout, row_major_layout);
    if (layout.rank() != 4)
        refuse_invalid("attention needs 4 axes in {}, not {}", name, to_string(layout.dims()));
    if (is_integer(layout.type) || is_nibble(layout.type) || layout.type == DataType::e8m0)
        refuse_unimplemented("attention takes f32, bf16, f16 and fp8, not {} of {}", name,
                             name_of(layout.type));
    if (layout.packing || !blocks_of(layout).empty())
        refuse_unimplemented("attention takes any strides, but not the blocks of {} {}", name,
                             to_string(layout));
}

void add_integers(Request& request, int key, const char* name, std::optional<Layout>& layout, int rank) {
    if (!layout) return;
    layout = resolved(*layout, row_major_layout);
    const Dim batch = request.epilogue.dst.axes[Attention::batch_axis].size;
    if (layout->type != DataType::s32 || layout->is_host_scalar || layout->rank() != rank ||
        layout->axes[0].size != batch)
        refuse_invalid("{} must be s32 {}{}, not {}", name, batch, rank == 2 ? "xP" : "", to_string(*layout));
    add_input(request, key, name, *layout);
}

void check_shapes(const Attention& a) {
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("attention of queries {}, keys {} and values {} into dst {}: {}",
                       to_string(a.queries.dims()), to_string(a.keys.dims()), to_string(a.values.dims()),
                       to_string(a.dst.dims()), reason);
    };
    if (masked(a.keys.dims(), all_axes(3)) != masked(a.values.dims(), all_axes(3)))
        refuse("keys and values may differ only in their last axis");
    if (!a.page_table && a.keys.axes[0].size != a.batch())
        refuse("without a page table, keys need the batch of the queries");
    if (a.key_heads() == 0 ? a.heads() != 0 : a.heads() % a.key_heads() != 0)
        refuse(fmt::format("{} key heads do not divide {} heads", a.key_heads(), a.heads()));
    if (a.queries.axes[3].size != a.key_size()) refuse("a query and a key must have the same size");
    if (const Dims expected{a.batch(), a.heads(), a.most_queries(), a.value_size()}; a.dst.dims() != expected)
        refuse("dst must be " + to_string(expected));
    if (a.key_size() == 0 || std::max(a.key_size(), a.value_size()) > longest_attention_row)
        refuse(
            fmt::format("a key must have 1 to {0} elements, and a value at most {0}", longest_attention_row));
    if (std::max(a.page_size(), a.page_table ? a.page_table->axes[1].size : 1) > INT32_MAX ||
        a.most_keys() > INT32_MAX)
        refuse("a sequence is past the limit of 2^31 - 1 keys");
}

void check_attributes(const Attributes& attributes) {
    for (const Quantization& tensor : {attributes.src, attributes.weights, attributes.dst})
        if (tensor.scales || tensor.zero_points)
            refuse_unimplemented("attention takes no scales or zero points: scale the scores in its program");
    if (attributes.rounding == rounding_mode::stochastic)
        refuse_unimplemented("attention does not round stochastically");
    if (attributes.accumulation == accumulation_mode::f16 ||
        attributes.accumulation == accumulation_mode::s32)
        refuse_unimplemented("the accumulation mode demands another type, but these sums are f32");
    if (attributes.program.has_outputs() || attributes.program.reads_rows())
        refuse_invalid(
            "attention never has a whole row of scores, so its program can have no outputs, row values or "
            "rotate_half");
    if (std::ranges::any_of(attributes.post_ops,
                            [](const PostOp& op) { return std::holds_alternative<SumOp>(op); }))
        refuse_invalid("attention never stores its scores, so a sum post-op has nothing to add");
}

}  // namespace

Request attention(const Setting& setting, Attention given) {
    settle_rows("queries", given.queries);
    settle_rows("keys", given.keys);
    settle_rows("values", given.values);
    settle_rows("dst", given.dst);
    check_attributes(setting.attributes);
    Request request(setting, given.dst);
    add_input(request, EPIFUSE_ARG_QUERIES, "queries", given.queries);
    add_input(request, EPIFUSE_ARG_KEYS, "keys", given.keys);
    add_input(request, EPIFUSE_ARG_VALUES, "values", given.values);
    add_integers(request, EPIFUSE_ARG_QUERY_LENGTHS, "the query lengths", given.query_lengths, 1);
    add_integers(request, EPIFUSE_ARG_KEY_LENGTHS, "the key lengths", given.key_lengths, 1);
    add_integers(request, EPIFUSE_ARG_PAGE_TABLE, "the page table", given.page_table, 2);
    check_shapes(given);

    Request scores(setting,
                   row_major_layout({given.batch(), given.heads(), given.most_queries(), given.most_keys()},
                                    DataType::f32));
    add_epilogue(scores);
    for (Argument operand : std::span(scores.arguments).subspan(1)) {
        // No element of dst lines up with a score, so none of these may be dst.
        operand.role = Role::input;
        request.arguments.push_back(std::move(operand));
    }
    request.attributes = std::move(scores.attributes);
    given.scores = std::move(scores.epilogue);
    given.fpmath = setting.attributes.fpmath;
    request.attention = std::move(given);
    return request;
}

}  // namespace epifuse::request
