// A oneDNN primitive with its memories, filled with small whole numbers so that every sum is exact.
#pragma once

#include <string>
#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

namespace onednn_only {

using dnnl::algorithm;
using dnnl::memory;
using dt = memory::data_type;
using tag = memory::format_tag;
using Descs = std::unordered_map<int, memory::desc>;

const dnnl::engine& cpu();

/// Values from -2 to 2, or for scales, zero points and a post-op's operand, 1, 2 or 4.
memory filled(const memory::desc& desc, int key);

dnnl::primitive_attr with_binary(algorithm function, const memory::desc& operand,
                                 const memory::desc& condition = {});

struct Layer {
    /// `others` describes the arguments that `pd` does not, or not fully.
    explicit Layer(const dnnl::primitive_desc& pd, Descs others = {});

    void run() const;
    /// The bytes of dst, and of its scales.
    std::string outputs() const;

    dnnl::primitive primitive;
    std::unordered_map<int, memory> args;
};

}  // namespace onednn_only
