#include "speed/onednn_only/layer.hpp"

#include <random>

namespace onednn_only {

const dnnl::engine& cpu() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

memory filled(const memory::desc& desc, int key) {
    const bool is_factor = key >= DNNL_ARG_ATTR_SCALES && key % DNNL_ARG_ATTR_SCALES != DNNL_ARG_SRC_2;
    memory plain({desc.get_dims(), dt::f32, memory::dims()}, cpu());
    auto* const values = static_cast<float*>(plain.get_data_handle());
    const std::size_t count = plain.get_desc().get_size() / sizeof(float);
    std::minstd_rand random(key);
    for (std::size_t index = 0; index < count; ++index)
        values[index] =
            is_factor ? static_cast<float>(1 << random() % 3) : static_cast<float>(random() % 5) - 2;

    memory result(desc, cpu());
    std::fill_n(static_cast<char*>(result.get_data_handle()), desc.get_size(), 0);
    dnnl::reorder(plain, result).execute(dnnl::stream(cpu()), plain, result);
    return result;
}

dnnl::primitive_attr with_binary(algorithm function, const memory::desc& operand,
                                 const memory::desc& condition) {
    dnnl::post_ops ops;
    ops.append_binary(function, operand, condition);
    dnnl::primitive_attr attr;
    attr.set_post_ops(ops);
    return attr;
}

Layer::Layer(const dnnl::primitive_desc& pd, Descs others) : primitive(pd) {
    std::vector keys{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    const dnnl::post_ops ops = pd.get_primitive_attr().get_post_ops();
    for (int index = 0; index < ops.len(); ++index) {
        if (ops.kind(index) != dnnl::primitive::kind::binary) continue;
        algorithm function{};
        memory::desc operand;
        ops.get_params_binary(index, function, operand);
        keys.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1);
        // Asked for the condition of any other, oneDNN returns memory that it never set.
        if (function == algorithm::binary_select)
            keys.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_2);
    }
    for (const int key : keys) others.emplace(key, pd.query_md(dnnl::query::exec_arg_md, key));
    for (const auto& [key, desc] : others)
        if (!desc.is_zero()) args.emplace(key, filled(desc, key));
}

void Layer::run() const { primitive.execute(dnnl::stream(cpu()), args); }

std::string Layer::outputs() const {
    std::string bytes;
    for (const int key : {DNNL_ARG_DST, DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST})
        if (const auto found = args.find(key); found != args.end())
            bytes.append(static_cast<const char*>(found->second.get_data_handle()),
                         found->second.get_desc().get_size());
    return bytes;
}

}  // namespace onednn_only
