#include "observe.hpp"

#include <dlfcn.h>

#include <cstring>

namespace onednn_only {

dnnl::matmul::primitive_desc product(const dnnl::primitive_attr& attr, dt src, dt weights, dt dst) {
    return {cpu(), matrix(6, 64, src), matrix(64, 32, weights), matrix(6, 32, dst), attr};
}

std::string outputs_of_onednn(const Layer& layer) {
    static const auto execute = reinterpret_cast<decltype(&dnnl_primitive_execute)>(
        dlsym(dlopen("libdnnl.so.3", RTLD_LAZY | RTLD_NOLOAD), "dnnl_primitive_execute"));
    std::vector<dnnl_exec_arg_t> args;
    args.reserve(layer.args.size());
    for (const auto& [key, tensor] : layer.args) args.push_back({key, tensor.get()});

    const std::string before = layer.outputs();
    EXPECT_EQ(
        execute(layer.primitive.get(), dnnl::stream(cpu()).get(), static_cast<int>(args.size()), args.data()),
        dnnl_success);
    std::string after = layer.outputs();
    const memory& dst = layer.args.at(DNNL_ARG_DST);
    std::memcpy(dst.get_data_handle(), before.data(), dst.get_desc().get_size());
    return after;
}

std::string observe(const Layer& layer) {
    const std::string expected = outputs_of_onednn(layer);
    testing::internal::CaptureStdout();
    EXPECT_NO_THROW(layer.run());
    std::string printed = testing::internal::GetCapturedStdout();
    EXPECT_TRUE(layer.outputs() == expected) << "the outputs are not oneDNN's";
    return printed;
}

}  // namespace onednn_only
