// Tensors on GPU 0, and a layer whose results are exact.
#pragma once

#include "support/tensors.hpp"

namespace epifuse::test {

inline engine gpu() { return {engine::kind::gpu, 0}; }

/// A copy of a CPU's tensor.
inline memory uploaded(const memory& from, const engine& device = gpu()) {
    memory to(from.get_desc(), device);
    void* const mapped = to.map_data();
    std::memcpy(mapped, from.get_data_handle(), from.get_desc().get_size());
    to.unmap_data(mapped);
    return to;
}

inline std::vector<float> downloaded(const memory& from) {
    auto* const mapped = from.map_data<float>();
    std::vector<float> all(mapped, mapped + from.get_desc().get_size() / sizeof(float));
    from.unmap_data(mapped);
    return all;
}

/// dst = relu(src * weights), and its row sums, which go through scratch memory. Each `number` has another
/// src.
class SummingLayer {
public:
    explicit SummingLayer(const engine& device) : device_(device), work_(describe(device)) {}

    static memory src(int number) {
        return filled<float>(plain({40, 24}), {1, -2, static_cast<float>(number)});
    }
    static memory weights() { return filled<float>(plain({24, 70}), {2, -1, 3, 0, -3, 1, 1, -2, 4}); }
    static memory::desc dst_desc() { return plain({40, 70}); }
    static memory::desc sums_desc() { return plain({40, 1}); }

    Args arguments(int number) const {
        return {{EPIFUSE_ARG_SRC, uploaded(src(number), device_)},
                {EPIFUSE_ARG_WEIGHTS, uploaded(weights(), device_)},
                {EPIFUSE_ARG_DST, uploaded(poisoned(dst_desc()), device_)},
                {sums_key(), uploaded(poisoned(sums_desc()), device_)}};
    }
    void execute(const stream& queue, const Args& args) const { work_.execute(queue, args); }

    /// dst, and then the sums.
    std::vector<float> results_in(const Args& args) const {
        std::vector<float> all = downloaded(args.at(EPIFUSE_ARG_DST));
        for (const float sum : downloaded(args.at(sums_key()))) all.push_back(sum);
        return all;
    }
    std::vector<float> results(int number) const {
        stream queue(device_);
        const Args args = arguments(number);
        execute(queue, args);
        queue.wait();
        return results_in(args);
    }

private:
    int sums_key() const { return program_.key("sums"); }

    matmul describe(const engine& device) {
        const expression rectified = relu(program_.accumulator());
        program_.store("dst", rectified);
        program_.output("sums", sums_desc());
        program_.reduce("sums", reduction::sum, rectified);
        primitive_attr attr;
        attr.set_program(program_);
        return matmul::primitive_desc(device, src(0).get_desc(), weights().get_desc(), dst_desc(), attr);
    }

    engine device_;
    program program_;
    matmul work_;
};

}  // namespace epifuse::test
