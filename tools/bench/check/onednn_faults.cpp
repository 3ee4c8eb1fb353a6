#include "bench/check/onednn_faults.hpp"

#include <bit>

namespace epifuse::bench {
namespace {

unsigned mask_of(const Problem& problem, int quantization) {
    return problem.has(quantization) ? problem.quantization.at(quantization).mask : 0;
}

bool skips_an_axis(unsigned mask) {
    return mask != 0 && !std::has_single_bit((mask >> std::countr_zero(mask)) + 1);
}

bool mixes_prelu_masks(const Problem& problem) {
    return problem.any_post_op([&](const PostOp& a) {
        return a.kind == PostOp::Kind::prelu &&
               problem.any_post_op([&](const PostOp& b) { return b.kind == a.kind && b.mask != a.mask; });
    });
}

const char* matmul_fault(const Problem& problem) {
    const TensorSpec& dst = problem.dst();
    if (problem.has_sum() && info(dst.type).bits == 4 &&
        dst.tag.find_first_of("123456789") != std::string::npos)
        return "its sum misreads a blocked 4-bit dst";
    if (mask_of(problem, key::scales(key::dst)) != 0 && !problem.has_dynamic_scales())
        return "its matmul misreads dst scales that vary";
    return nullptr;
}

const char* reorder_fault(const Problem& problem) {
    const bool has_src_zero_point = problem.has(key::zero_points(key::src));
    const bool has_dst_zero_point = problem.has(key::zero_points(key::dst));
    if (mask_of(problem, key::zero_points(key::src)) != 0 ||
        mask_of(problem, key::zero_points(key::dst)) != 0) {
        return "its reorder misreads zero points that vary";
    }
    if (skips_an_axis(mask_of(problem, key::scales(key::src))) ||
        skips_an_axis(mask_of(problem, key::scales(key::dst)))) {
        return "its reorder misreads scales whose mask skips an axis";
    }
    // Its direct copy accepts whichever source types the processor can load, and has no store for e8m0.
    if (problem.dst().type == DataType::e8m0 && problem.src().type != DataType::f32)
        return "its reorder to e8m0 writes nothing unless src is f32";
    if (info(problem.dst().type).bits == 4 && problem.has(key::scales(key::dst)))
        return "its reorder to 4 bits multiplies by the dst scale";
    if (problem.src().type == DataType::s32 && (has_src_zero_point || has_dst_zero_point)) {
        return "its reorder rounds s32 elsewhere when there are zero points";
    }
    if (problem.any_post_op([](const PostOp& op) { return op.zero_point != 0; })) {
        return "its reorder ignores the zero point of a sum";
    }
    if (problem.has_sum() && problem.has(key::scales(key::dst)))
        return "its reorder sums after the dst scale";
    return nullptr;
}

}  // namespace

const char* known_onednn_fault(const Problem& problem) {
    if (problem.reduction_length() == 0) return "it leaves dst untouched when K is 0";
    if (mixes_prelu_masks(problem)) return "its scalar code confuses the masks of two prelus";
    if (problem.driver == Driver::matmul) return matmul_fault(problem);
    return problem.driver == Driver::reorder ? reorder_fault(problem) : nullptr;
}

}  // namespace epifuse::bench
