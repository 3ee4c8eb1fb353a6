#include "decoder_layer.hpp"

#include <cmath>
#include <stdexcept>

namespace llama {
namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)

constexpr auto f32 = memory::data_type::f32;

engine cpu() { return {engine::kind::cpu, 0}; }

memory matrix(Size rows, Size columns, void* data = EPIFUSE_MEMORY_ALLOCATE) {
    return {{{rows, columns}, f32, memory::format_tag::ab}, cpu(), data};
}

memory row_of(std::vector<float>& values) {
    return matrix(1, static_cast<Size>(values.size()), values.data());
}
memory integer_at(std::int32_t& value) {
    return {{{1}, memory::data_type::s32, memory::format_tag::a}, cpu(), &value};
}

/// The rows of some tokens, as attention sees them.
memory by_heads(void* data, Size tokens, Size head_count, Size row_stride) {
    return {{{1, head_count, tokens, head_size}, f32, {tokens * row_stride, head_size, row_stride, 1}},
            cpu(),
            data};
}

primitive_attr running(const program& epilogue) {
    primitive_attr attr;
    attr.set_program(epilogue);
    return attr;
}

quantized_weights pack(const Q4Matrix& weights) {
    return {cpu(),
            {weights.inputs, weights.outputs},
            gguf_type::q4_0,
            {weights.bytes.data(), weights.bytes.size()}};
}

/// Each output channel has its own blocks, so two matrices join as their bytes do.
Q4Matrix side_by_side(Q4Matrix left, const Q4Matrix& right) {
    left.outputs += right.outputs;
    left.bytes.insert(left.bytes.end(), right.bytes.begin(), right.bytes.end());
    return left;
}

/// The columns from `turning` on stay as they are.
std::vector<float> rope_frequencies(Size turning, Size columns) {
    std::vector<float> frequencies(columns);
    for (Size column = 0; column < turning; ++column)
        frequencies[column] =
            std::pow(rope_base, -static_cast<float>(column % head_size - column % 2) / head_size);
    return frequencies;
}

}  // namespace

DecoderLayer::DecoderLayer(Model model, bool rounds_to_int8)
    : rounds_to_int8_(rounds_to_int8),
      attention_norm_(std::move(model.attention_norm)),
      feed_forward_norm_(std::move(model.feed_forward_norm)),
      query_(pack(model.query)),
      key_and_value_(pack(side_by_side(model.key, model.value))),
      output_(pack(model.output)),
      gate_(pack(model.gate)),
      up_(pack(model.up)),
      down_(pack(model.down)),
      query_frequencies_(rope_frequencies(width, width)),
      key_and_value_frequencies_(rope_frequencies(key_width, 2 * key_width)),
      cache_(longest_text * 2 * key_width) {}

/// A gated matmul if there are two weights.
DecoderLayer::Call DecoderLayer::project(const memory& src, std::initializer_list<quantized_weights> weights,
                                         const memory& dst, const program& epilogue) const {
    const quantized_weights& first = *weights.begin();
    primitive_attr attr = running(epilogue);
    first.describe_in(attr);
    if (rounds_to_int8_) attr.set_dynamic_src_quantization(first.get_group_size());
    Call call{{}, {{EPIFUSE_ARG_SRC, src}, {EPIFUSE_ARG_DST, dst}}};
    first.add_to(call.args);
    if (weights.size() == 1) {
        call.primitive = matmul({cpu(), src.get_desc(), first.get_desc(), dst.get_desc(), attr});
        return call;
    }
    weights.end()[-1].add_to(call.args, EPIFUSE_ARG_WEIGHTS_1);
    call.primitive = gated_matmul({cpu(), src.get_desc(), first.get_desc(), dst.get_desc(), attr});
    return call;
}

DecoderLayer::Call DecoderLayer::project_and_rotate(const memory& src, const quantized_weights& weights,
                                                    const memory& dst, std::vector<float>& frequencies) {
    const memory first = integer_at(first_position_), turns = row_of(frequencies);
    program p;
    const expression angle =
        (p.index(0) + p.input("first", first.get_desc())) * p.input("turns", turns.get_desc());
    p.store("dst", p.accumulator() * cos(angle) + rotate_half(p.accumulator(), 1) * sin(angle));
    Call call = project(src, {weights}, dst, p);
    call.args.insert({{p.key("first"), first}, {p.key("turns"), turns}});
    return call;
}

DecoderLayer::Call DecoderLayer::attend(const memory& queries, const memory& dst) {
    const Size count = dst.get_desc().get_dims()[0];
    const memory q = by_heads(queries.get_data_handle(), count, heads, width),
                 k = by_heads(cache_.data(), longest_text, key_heads, 2 * key_width),
                 v = by_heads(cache_.data() + key_width, longest_text, key_heads, 2 * key_width),
                 out = by_heads(dst.get_data_handle(), count, heads, width),
                 first = integer_at(first_position_), length = integer_at(length_);
    program p;
    const expression is_past = p.index(3) <= p.index(2) + p.input("first", first.get_desc());
    p.store("dst", select(is_past, p.accumulator() * (1 / std::sqrt(float{head_size})), -INFINITY));
    return {attention({cpu(),
                       q.get_desc(),
                       k.get_desc(),
                       v.get_desc(),
                       out.get_desc(),
                       {{}, length.get_desc(), {}},
                       running(p)}),
            {{EPIFUSE_ARG_QUERIES, q},
             {EPIFUSE_ARG_KEYS, k},
             {EPIFUSE_ARG_VALUES, v},
             {EPIFUSE_ARG_DST, out},
             {EPIFUSE_ARG_KEY_LENGTHS, length},
             {p.key("first"), first}}};
}

DecoderLayer::Step DecoderLayer::make_step(Size count) {
    const memory x = matrix(count, width, nullptr), cache_rows = matrix(count, 2 * key_width, nullptr),
                 normed = matrix(count, width), queries = matrix(count, width),
                 attended = matrix(count, width), residual = matrix(count, width),
                 hidden = matrix(count, hidden_width);
    const memory::desc rows = x.get_desc(), gain = row_of(attention_norm_).get_desc();
    std::vector<Call> calls;

    program norm;
    norm.store("dst", rms_norm(norm.accumulator(), norm_epsilon) * norm.input("gain", gain));
    calls.push_back(
        {epilogue({cpu(), rows, rows, running(norm)}),
         {{EPIFUSE_ARG_SRC, x}, {EPIFUSE_ARG_DST, normed}, {norm.key("gain"), row_of(attention_norm_)}}});
    calls.push_back(project_and_rotate(normed, query_, queries, query_frequencies_));
    calls.push_back(project_and_rotate(normed, key_and_value_, cache_rows, key_and_value_frequencies_));
    calls.push_back(attend(queries, attended));

    program add_and_norm;
    const expression sum = add_and_norm.accumulator() + add_and_norm.input("x", rows);
    add_and_norm.output("residual", rows);
    add_and_norm.store("residual", sum);
    add_and_norm.store("dst", rms_norm(sum, norm_epsilon) * add_and_norm.input("gain", gain));
    calls.push_back(project(attended, {output_}, normed, add_and_norm));
    calls.back().args.insert({{add_and_norm.key("x"), x},
                              {add_and_norm.key("residual"), residual},
                              {add_and_norm.key("gain"), row_of(feed_forward_norm_)}});

    program swiglu;
    swiglu.store("dst", swish(swiglu.accumulator(0)) * swiglu.accumulator(1));
    calls.push_back(project(normed, {gate_, up_}, hidden, swiglu));

    program add;
    add.store("dst", add.accumulator() + add.input("residual", rows));
    calls.push_back(project(hidden, {down_}, x, add));
    calls.back().args.emplace(add.key("residual"), residual);

    return {x, cache_rows, std::move(calls)};
}

void DecoderLayer::run(std::vector<float>& tokens) {
    const Size count = static_cast<Size>(tokens.size()) / width;
    if (length_ + count > longest_text) throw std::length_error("the text is longer than the cache");
    if (steps_.count(count) == 0) steps_.emplace(count, make_step(count));
    const Step& step = steps_.at(count);
    first_position_ = length_;
    length_ += static_cast<std::int32_t>(count);
    step.tokens.set_data_handle(tokens.data());
    step.new_cache_rows.set_data_handle(cache_.data() + Size{first_position_} * 2 * key_width);
    const stream queue(cpu());
    for (const Call& call : step.calls) call.primitive.execute(queue, call.args);
}

}  // namespace llama
