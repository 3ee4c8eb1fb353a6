// oneDNN primitives that run one after the other, on Epifuse's buffers.
#pragma once

#include <dnnl.hpp>

#include "speed/race.hpp"

namespace speed {

class Sequence {
public:
    const dnnl::engine cpu{dnnl::engine::kind::cpu, 0};

    /// The same bytes. Both libraries number their types alike.
    dnnl::memory view(const epifuse::memory& tensor) const {
        const epifuse::memory::desc desc = tensor.get_desc();
        return {
            {desc.get_dims(), static_cast<dnnl::memory::data_type>(desc.get_data_type()), desc.get_strides()},
            cpu,
            tensor.get_data_handle()};
    }

    template <class Desc>
    void add(const Desc& pd, std::unordered_map<int, dnnl::memory> args) {
        names.emplace_back(pd.impl_info_str());
        steps.emplace_back(
            [this, step = dnnl::primitive(pd.get()), all = std::move(args)] { step.execute(queue_, all); });
    }

    /// Packs weights of rank 2 now. Those of a batch are activations, and stay as they are.
    void add_matmul(const epifuse::memory& src, const epifuse::memory& weights, const epifuse::memory& dst,
                    const dnnl::post_ops& ops = {}, std::unordered_map<int, dnnl::memory> args = {}) {
        dnnl::primitive_attr attr;
        attr.set_post_ops(ops);
        dnnl::memory given = view(weights);
        const bool packs = given.get_desc().get_ndims() == 2;
        const dnnl::memory::desc any(given.get_desc().get_dims(), dnnl::memory::data_type::f32,
                                     dnnl::memory::format_tag::any);
        const dnnl::matmul::primitive_desc pd(
            cpu, view(src).get_desc(), packs ? any : given.get_desc(),
            args.contains(DNNL_ARG_BIAS) ? args[DNNL_ARG_BIAS].get_desc() : dnnl::memory::desc(),
            view(dst).get_desc(), attr);
        dnnl::memory packed = packs ? dnnl::memory(pd.weights_desc(), cpu) : given;
        if (packs) dnnl::reorder(given, packed).execute(queue_, given, packed);
        args.insert({{DNNL_ARG_SRC, view(src)}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, view(dst)}});
        add(pd, std::move(args));
    }

    void add_eltwise(dnnl::algorithm function, const epifuse::memory& src, const epifuse::memory& dst) {
        add(dnnl::eltwise_forward::primitive_desc(cpu, dnnl::prop_kind::forward_inference, function,
                                                  view(src).get_desc(), view(dst).get_desc(), 0.f, 0.f),
            {{DNNL_ARG_SRC, view(src)}, {DNNL_ARG_DST, view(dst)}});
    }

    void add_max(const epifuse::memory& src, const epifuse::memory& dst) {
        add(dnnl::reduction::primitive_desc(cpu, dnnl::algorithm::reduction_max, view(src).get_desc(),
                                            view(dst).get_desc(), 0.f, 0.f),
            {{DNNL_ARG_SRC, view(src)}, {DNNL_ARG_DST, view(dst)}});
    }

    std::vector<std::string> names;
    std::vector<Work> steps;

private:
    dnnl::stream queue_{cpu};
};

}  // namespace speed
