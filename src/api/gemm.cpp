#include <epifuse/arguments.hpp>
#include <epifuse/gemm.hpp>
#include <epifuse/matmul.hpp>

#include "api/state.hpp"

namespace epifuse {

epifuse_status_t sgemm(char transa, char transb, Dim m, Dim n, Dim k, float alpha, const float* a, Dim lda,
                       const float* b, Dim ldb, float beta, float* c, Dim ldc) noexcept try {
    detail::guarded([&] {
        const engine cpu(engine::kind::cpu, 0);
        const auto matrix = [&](char order, Dim rows, Dim columns, const float* data, Dim stride) {
            const bool is_transposed = order == 'T' || order == 't';
            if ((!is_transposed && order != 'N' && order != 'n') || stride < (is_transposed ? rows : columns))
                refuse_invalid("a matrix has a wrong order or leading dimension");
            // A matmul writes only its dst.
            return memory({{rows, columns}, DataType::f32, is_transposed ? Dims{1, stride} : Dims{stride, 1}},
                          cpu, const_cast<float*>(data));
        };
        const memory src = matrix(transa, m, k, a, lda);
        const memory weights = matrix(transb, k, n, b, ldb);
        const memory dst = matrix('N', m, n, c, ldc);
        // As a scale, alpha is no part of the code, so the cache serves any value of it.
        primitive_attr attr;
        attr.set_host_scale(EPIFUSE_ARG_WEIGHTS);
        post_ops ops;
        if (beta != 0) ops.append_sum(beta);
        attr.set_post_ops(ops);
        matmul({cpu, src.get_desc(), weights.get_desc(), dst.get_desc(), attr})
            .execute(stream(cpu), {{EPIFUSE_ARG_SRC, src},
                                   {EPIFUSE_ARG_WEIGHTS, weights},
                                   {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS,
                                    memory(memory::desc::host_scalar(DataType::f32), alpha)},
                                   {EPIFUSE_ARG_DST, dst}});
    });
    return epifuse_success;
} catch (const error& failure) {
    return failure.status;
} catch (...) {
    return epifuse_runtime_error;
}

}  // namespace epifuse
