#include "gpu/matrix_check.hpp"

#include <cstdio>
#include <cstring>
#include <random>

#include <epifuse/arguments.hpp>

#include "gpu/tiled_kernel.hpp"

namespace epifuse::gpu {
namespace {

/// Each has whole tiles or steps, and a rest.
constexpr Dim check_rows = 70;
constexpr Dim check_channels = 72;
constexpr Dim check_columns = 24;

/// Any bytes, or floats with three bits of fraction, so that every sum is exact in any order.
SharedBuffer random_buffer(const Device& device, const Layout& layout, std::minstd_rand& random) {
    const unsigned one = layout.type == DataType::bf16 ? 0x3f80 : layout.type == DataType::f16 ? 0x3c00 : 0;
    const unsigned varying = layout.type == DataType::bf16  ? 0x8070
                             : layout.type == DataType::f16 ? 0x8380
                                                            : ~0U;
    std::vector<std::uint16_t> bits(ceil_div(layout.span_bytes(), 2));
    for (std::uint16_t& pair : bits) pair = static_cast<std::uint16_t>(one | (random() & varying));
    return device.make_buffer(layout.span_bytes(), bits.data());
}

bool agrees_with_portable_kernel(const Device& device, DataType src_type, DataType weights_type) {
    const Layout src = row_major_layout({check_rows, check_channels}, src_type);
    const Layout weights = device.weights_layout(any_layout({check_channels, check_columns}, weights_type),
                                                 {.k = 0, .n = 1, .first_tap = 2});
    const Epilogue epilogue{
        row_major_layout({check_rows, check_columns}, is_integer(src_type) ? DataType::s32 : DataType::f32)};
    Contraction problem{.src_type = src_type,
                        .weights_type = weights_type,
                        .positions = {{check_rows, axis_bit(0), src.axes[0], {check_rows}}},
                        .dst_channel_axis = 1,
                        .src_channels = src.axes[1],
                        .k = weights.axes[0],
                        .n = weights.axes[1]};
    // With a zero point, the instruction for a single row runs too.
    constexpr int zero_point_key = EPIFUSE_ARG_ATTR_ZERO_POINTS | EPIFUSE_ARG_WEIGHTS;
    const Layout zero_point = row_major_layout({1, 1}, DataType::s32);
    if (is_integer(src_type))
        problem.weights_factors.zero_point = {{"zero point", zero_point_key, zero_point}, {}};

    // Both kernels are one program, which saves a run of the compiler.
    constexpr int portable_dst = EPIFUSE_ARG_SRC_1;
    Sequence both(device);
    add_product_kernel(both, problem, epilogue, opencl::matrix_arithmetic(problem));
    both.with_keys({{EPIFUSE_ARG_DST, portable_dst}},
                   [&] { add_product_kernel(both, problem, epilogue, std::nullopt); });
    both.finish();
    both.generate([](const std::string& /*key*/, const std::function<AnyCode()>& make) { return make(); });

    std::minstd_rand random;
    std::map<int, backend::Storage> tensors;
    tensors[EPIFUSE_ARG_SRC].buffer = random_buffer(device, src, random);
    tensors[EPIFUSE_ARG_WEIGHTS].buffer = random_buffer(device, weights, random);
    tensors[zero_point_key].buffer = random_buffer(device, zero_point, random);
    for (const int key : {EPIFUSE_ARG_DST, portable_dst})
        tensors[key].buffer = random_buffer(device, epilogue.dst, random);
    std::vector<const backend::Storage*> arguments;
    for (const int key : both.arguments()) arguments.push_back(&tensors.at(key));
    const backend::Stream stream{nullptr, device.make_queue()};
    both.execute(&stream, arguments);
    stream.queue->wait();

    const auto content = [&](int key) {
        const Buffer& buffer = *tensors.at(key).buffer;
        std::vector<std::byte> bytes(buffer.bytes);
        void* const mapped = buffer.map(Buffer::Access::read);
        std::memcpy(bytes.data(), mapped, bytes.size());
        buffer.unmap(mapped);
        return bytes;
    };
    return content(EPIFUSE_ARG_DST) == content(portable_dst);
}

}  // namespace

bool MatrixCheck::passes(const Device& device, const opencl::MatrixArithmetic& arithmetic) const {
    const std::lock_guard lock(checking_);
    const std::string function = arithmetic.function();
    if (has_failed_ || passed_.contains(function)) return !has_failed_;
    std::string fault = "gave another result than the portable kernel";
    try {
        if (agrees_with_portable_kernel(device, arithmetic.src.type, arithmetic.weights.type))
            return passed_.insert(function).second;
    } catch (const error& failure) {
        // That says nothing of the engines, so the next request tries again.
        if (failure.status == epifuse_out_of_memory) throw;
        fault = fmt::format("did not run ({})", failure.what());
    }
    has_failed_ = true;
    std::fputs(fmt::format("epifuse: the matrix engines of {} stay unused, and the portable kernels run. A "
                           "small product with {} {}.\n",
                           device.target.device_name, function, fault)
                   .c_str(),
               stderr);
    return false;
}

}  // namespace epifuse::gpu
