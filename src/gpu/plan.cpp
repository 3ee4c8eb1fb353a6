#include "core/error.hpp"
#include "gpu/executable.hpp"

namespace epifuse::gpu {

std::unique_ptr<Executable> plan_contraction(const Device&, const Contraction&, const Epilogue&) {
    refuse_unimplemented("the GPU engine has no kernels yet");
}

std::unique_ptr<Executable> plan_elementwise(const Device&, const Epilogue&) {
    refuse_unimplemented("the GPU engine has no kernels yet");
}

Layout weights_layout(const Layout& weights, int, int, int) {
    return row_major_layout(weights.dims(), weights.type);
}

}  // namespace epifuse::gpu
