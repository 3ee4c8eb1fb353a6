// The GPU engine on the caller's own OpenCL objects.
#include <epifuse/ocl.hpp>

#include "gpu_tensors.hpp"

namespace epifuse::test {
namespace {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

class Interop : public testing::Test {
protected:
    Owned<cl_mem> buffer_with(const memory& content, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
        return {clCreateBuffer(context_.get(), flags | CL_MEM_COPY_HOST_PTR, content.get_desc().get_size(),
                               content.get_data_handle(), nullptr),
                clReleaseMemObject};
    }

    cl_device_id device_ = ocl_interop::get_device(gpu());
    Owned<cl_context> context_{clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr),
                               clReleaseContext};
    Owned<cl_command_queue> queue_{clCreateCommandQueue(context_.get(), device_, 0, nullptr),
                                   clReleaseCommandQueue};
    engine own_ = ocl_interop::make_engine(device_, context_.get());
};

TEST_F(Interop, RunsInTheCallersQueueOnTheCallersBuffers) {
    const SummingLayer layer(own_);
    const Owned<cl_mem> dst = buffer_with(poisoned(SummingLayer::dst_desc()));
    const stream queue = ocl_interop::make_stream(own_, queue_.get());
    Args args = layer.arguments(0);
    // The memory retains the buffer, which is released here.
    ocl_interop::set_mem_object(args[EPIFUSE_ARG_SRC],
                                buffer_with(SummingLayer::src(5), CL_MEM_READ_ONLY).get());
    args[EPIFUSE_ARG_DST] = ocl_interop::make_memory(SummingLayer::dst_desc(), own_, dst.get());
    layer.execute(queue, args);

    std::vector<float> expected = SummingLayer(cpu()).results(5);
    expected.resize(SummingLayer::dst_desc().get_size() / sizeof(float));
    std::vector<float> got(expected.size());
    ASSERT_EQ(clEnqueueReadBuffer(queue_.get(), dst.get(), CL_TRUE, 0, got.size() * sizeof(float), got.data(),
                                  0, nullptr, nullptr),
              CL_SUCCESS);
    EXPECT_EQ(got, expected);
    EXPECT_EQ(ocl_interop::get_context(own_), context_.get());
    EXPECT_EQ(ocl_interop::get_command_queue(queue), queue_.get());
    EXPECT_EQ(ocl_interop::get_mem_object(args[EPIFUSE_ARG_DST]), dst.get());
}

TEST_F(Interop, RefusesObjectsThatDoNotFit) {
    const Owned<cl_mem> small = buffer_with(poisoned(plain({4})));
    EXPECT_THAT([&] { ocl_interop::make_memory(plain({5}), own_, small.get()); }, is_refused("has 16 bytes"));
    EXPECT_THAT([&] { ocl_interop::make_memory(plain({4}), gpu(), small.get()); },
                is_refused("another context"));
    EXPECT_THAT([&] { ocl_interop::make_stream(gpu(), queue_.get()); }, is_refused("another context"));
    EXPECT_THAT([&] { ocl_interop::make_engine(device_, nullptr); }, is_refused("null"));
    EXPECT_THAT([&] { ocl_interop::get_device(cpu()); }, is_refused("only a GPU engine"));
}

TEST_F(Interop, RefusesAnOutputThatItCannotWrite) {
    const SummingLayer layer(own_);
    Args args = layer.arguments(0);
    ocl_interop::set_mem_object(args[EPIFUSE_ARG_DST],
                                buffer_with(poisoned(SummingLayer::dst_desc()), CL_MEM_READ_ONLY).get());
    EXPECT_THAT([&] { layer.execute(stream(own_), args); }, is_refused("CL_MEM_READ_ONLY"));
    ocl_interop::set_mem_object(args[EPIFUSE_ARG_DST], nullptr);
    EXPECT_THAT([&] { layer.execute(stream(own_), args); }, is_refused("no buffer"));
}

TEST_F(Interop, FailedCallIsNamedWithItsCode) {
    const memory hidden = ocl_interop::make_memory(
        plain({4}), own_, buffer_with(poisoned(plain({4})), CL_MEM_HOST_NO_ACCESS).get());
    // Runtimes differ in the code.
    EXPECT_THAT([&] { hidden.map_data(); },
                is_refused("clEnqueueMapBuffer failed with CL_INVALID_", epifuse_runtime_error));
}

}  // namespace
}  // namespace epifuse::test
