// The whole model is 33 calls: one for the embeddings, five for each of six layers, and two for the pooling.
// The sentences are one batch, padded to the longest.
#include "encoder.hpp"

#include <algorithm>
#include <cmath>

#include <epifuse/epifuse.hpp>

#include "files/input_file.hpp"
#include "files/safetensors.hpp"

namespace minilm {
namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using dt = memory::data_type;

constexpr memory::dim layers = 6, heads = 12, head_width = width / heads, inner_width = 1536,
                      vocabulary = 30522;
constexpr float epsilon = 1e-12f;

engine cpu() { return {engine::kind::cpu, 0}; }
memory::desc plain(const memory::dims& sizes, dt type = dt::f32) { return {sizes, type, memory::dims{}}; }
float* data(const memory& tensor) { return static_cast<float*>(tensor.get_data_handle()); }

/// A program, and the memory of each of its tensors.
struct Call {
    program code;
    std::unordered_map<int, memory> args;

    expression input(const std::string& name, const memory& tensor) {
        expression value = code.input(name, tensor.get_desc());
        args[code.key(name)] = tensor;
        return value;
    }
    primitive_attr attr() const {
        primitive_attr with_program;
        with_program.set_program(code);
        return with_program;
    }
    void run(const primitive& work) const { work.execute(stream(cpu()), args); }
};

class Encoder {
public:
    Encoder(const std::string& path, const std::vector<Tokens>& sentences)
        : path_(path),
          weights_(files::read_safetensors(path)),
          batch_(std::ssize(sentences)),
          longest_(std::ssize(std::ranges::max(sentences, {}, &Tokens::size))) {
        for (Tokens padded : sentences) {
            lengths_.push_back(static_cast<std::int32_t>(padded.size()));
            padded.resize(longest_);
            std::ranges::copy(padded, std::back_inserter(tokens_));
        }
    }

    std::vector<float> run() {
        memory x = embeddings();
        for (int layer = 0; layer < layers; ++layer) {
            const std::string name = fmt::format("encoder.layer.{}.", layer);
            x = add_and_normalize(name + "attention.output.", attend(name + "attention.self.", x), x);
            Call widen;
            widen.code.store("dst", gelu_erf(widen.code.accumulator()));
            x = add_and_normalize(name + "output.",
                                  linear({name + "intermediate.dense"}, x, inner_width, widen), x);
        }
        return pool(x);
    }

private:
    memory parameter(const std::string& name, const memory::dims& sizes) {
        const auto found = weights_.find(name);
        if (found == weights_.end() || found->second.shape != sizes)
            files::refuse(path_, "is not all-MiniLM-L6-v2: it has no {} of the right sizes", name);
        return {plain(sizes), cpu(), found->second.values.data()};
    }

    memory activations(memory::dim columns) const { return {plain({batch_, longest_, columns}), cpu()}; }

    expression normalized(Call& call, const std::string& name, const expression& x) {
        const expression gain = call.input("gain", parameter(name + "LayerNorm.weight", {width}));
        return layer_norm(x, epsilon) * gain +
               call.input("shift", parameter(name + "LayerNorm.bias", {width}));
    }

    memory embeddings() {
        Call call;
        const memory words = parameter("embeddings.word_embeddings.weight", {vocabulary, width});
        float* const places = data(parameter("embeddings.position_embeddings.weight", {most_tokens, width}));
        float* const first_segment = data(parameter("embeddings.token_type_embeddings.weight", {2, width}));
        const expression tokens =
            call.input("tokens", {plain({batch_, longest_, 1}, dt::s32), cpu(), tokens_.data()});
        expression sum = call.code.gather("words", words.get_desc(), 0, tokens);
        call.args[call.code.key("words")] = words;
        sum = sum + call.input("segment", {plain({width}), cpu(), first_segment});
        sum = sum + call.input("places", {plain({longest_, width}), cpu(), places});
        call.code.store("dst", normalized(call, "embeddings.", sum));
        memory x = call.args[EPIFUSE_ARG_DST] = activations(width);
        call.run(epilogue::primitive_desc(cpu(), {}, x.get_desc(), call.attr()));
        return x;
    }

    /// The layers of these names, side by side. Each has `outputs` columns.
    memory linear(const std::vector<std::string>& names, const memory& x, memory::dim outputs, Call call) {
        const memory::dim inputs = x.get_desc().get_dims().back(), columns = outputs * std::ssize(names);
        const memory weights({{1, inputs, columns}, dt::f32, memory::format_tag::acb}, cpu()),
            bias(plain({1, 1, columns}), cpu());
        for (memory::dim first = 0; const std::string& name : names) {
            std::copy_n(data(parameter(name + ".weight", {outputs, inputs})), outputs * inputs,
                        data(weights) + first * inputs);
            std::copy_n(data(parameter(name + ".bias", {outputs})), outputs, data(bias) + first);
            first += outputs;
        }
        memory y = activations(columns);
        call.args.insert({{EPIFUSE_ARG_SRC, x},
                          {EPIFUSE_ARG_WEIGHTS, weights},
                          {EPIFUSE_ARG_BIAS, bias},
                          {EPIFUSE_ARG_DST, y}});
        call.run(matmul::primitive_desc(cpu(), x.get_desc(), weights.get_desc(), bias.get_desc(),
                                        y.get_desc(), call.attr()));
        return y;
    }

    memory add_and_normalize(const std::string& name, const memory& x, const memory& residual) {
        Call call;
        call.code.store("dst",
                        normalized(call, name, call.code.accumulator() + call.input("residual", residual)));
        return linear({name + "dense"}, x, width, call);
    }

    /// `width` columns of a tensor, from `first` on, seen as [batch, heads, tokens, head width].
    memory by_heads(const memory& tensor, memory::dim first) const {
        const memory::dim row = tensor.get_desc().get_dims().back();
        return {{{batch_, heads, longest_, head_width}, dt::f32, {longest_ * row, head_width, row, 1}},
                cpu(),
                data(tensor) + first};
    }

    memory attend(const std::string& name, const memory& x) {
        Call project;
        project.code.store("dst", project.code.accumulator());
        const memory joined = linear({name + "query", name + "key", name + "value"}, x, width, project);
        memory y = activations(width);
        const memory queries = by_heads(joined, 0), dst = by_heads(y, 0),
                     lengths(plain({batch_}, dt::s32), cpu(), lengths_.data());
        Call call;
        call.code.store("dst", call.code.accumulator() * (1 / std::sqrt(float{head_width})));
        call.args = {{EPIFUSE_ARG_QUERIES, queries},
                     {EPIFUSE_ARG_KEYS, by_heads(joined, width)},
                     {EPIFUSE_ARG_VALUES, by_heads(joined, 2 * width)},
                     {EPIFUSE_ARG_DST, dst},
                     {EPIFUSE_ARG_QUERY_LENGTHS, lengths},
                     {EPIFUSE_ARG_KEY_LENGTHS, lengths}};
        const memory::desc view = queries.get_desc();
        call.run(attention::primitive_desc(cpu(), view, view, view, dst.get_desc(),
                                           {lengths.get_desc(), lengths.get_desc(), {}}, call.attr()));
        return y;
    }

    /// The direction of the mean of each sentence's tokens.
    std::vector<float> pool(const memory& x) {
        std::vector<float> result(batch_ * width);
        const memory sums(plain({batch_, 1, width}), cpu(), result.data());
        Call add;
        const expression lengths =
            add.input("lengths", {plain({batch_, 1, 1}, dt::s32), cpu(), lengths_.data()});
        add.code.output("sums", sums.get_desc());
        add.code.reduce("sums", reduction::sum,
                        select(add.code.index(1) < lengths, add.code.accumulator(), 0));
        add.args.insert({{EPIFUSE_ARG_SRC, x}, {add.code.key("sums"), sums}});
        add.run(epilogue::primitive_desc(cpu(), x.get_desc(), x.get_desc(), add.attr()));

        Call scale{{}, {{EPIFUSE_ARG_SRC, sums}, {EPIFUSE_ARG_DST, sums}}};
        scale.code.store("dst", scale.code.accumulator() * rsqrt(row_sum(square(scale.code.accumulator()))));
        scale.run(epilogue::primitive_desc(cpu(), sums.get_desc(), sums.get_desc(), scale.attr()));
        return result;
    }

    std::string path_;
    std::map<std::string, files::Tensor> weights_;
    memory::dim batch_;
    memory::dim longest_;
    Tokens tokens_;
    std::vector<std::int32_t> lengths_;
};

}  // namespace

std::vector<float> embed(const std::string& weights_path, const std::vector<Tokens>& sentences) {
    return Encoder(weights_path, sentences).run();
}

}  // namespace minilm
