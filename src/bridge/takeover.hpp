// One of oneDNN's primitives, as one of Epifuse's that runs on the same memories.
#pragma once

#include <span>

#include "bridge/host_openmp.hpp"
#include "bridge/notebook.hpp"
#include "bridge/queries.hpp"

namespace epifuse::bridge {

/// Immutable. Both functions throw, with nothing written, where the request or the call is for oneDNN.
class Takeover {
public:
    /// `request` is a matmul, an inner product, a convolution or a deconvolution, and a forward one. Its
    /// descriptor must outlive this.
    Takeover(const RequestQueries& request, const Notes& notes);

    void execute(const_dnnl_stream_t given_stream, std::span<const dnnl_exec_arg_t> args) const;

private:
    struct Argument {
        int key;
        memory::desc desc;   ///< Empty if it is the memory that has the sizes or strides.
        std::size_t offset;  ///< In bytes.
        bool is_flat;        ///< Scales, zero points or slopes, for which oneDNN has no descriptor.
    };

    std::size_t start_of(const TensorQueries& tensor) const;
    memory view(const Argument& argument, const_dnnl_memory_t given) const;

    const RequestQueries request_;
    const Onednn& onednn_ = request_.onednn;
    std::optional<Notes> notes_for_log_;
    dnnl_engine_t given_engine_;
    bool replaces_reference_code_;
    engine engine_{engine::kind::cpu, 0};
    mutable HostOpenmp threads_{onednn_.openmp};  ///< A pool's interface is not const.
    primitive primitive_;
    std::vector<Argument> arguments_;
};

}  // namespace epifuse::bridge
