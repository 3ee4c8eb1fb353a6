// The GPU engine on the caller's own OpenCL objects.
#include <thread>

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

TEST_F(Interop, ReordersKeepToWhatTheHostMayDo) {
    const memory values = filled<float>(plain({5}), {1, -2, 3});
    const auto adopted = [&](const memory& content, cl_mem_flags flags) {
        return ocl_interop::make_memory(plain({5}), own_, buffer_with(content, flags).get());
    };
    const auto copy = [&](const memory& from, const memory& to) {
        stream queue(own_);
        reorder(from, to).execute(queue, from, to);
        queue.wait();
        return to;
    };
    const memory readable = adopted(values, CL_MEM_HOST_READ_ONLY);
    EXPECT_EQ(contents<float>(copy(readable, poisoned(plain({5})))), contents<float>(values));
    EXPECT_EQ(downloaded(readable), contents<float>(values));
    EXPECT_THAT([&] { copy(values, readable); }, is_refused("may not write the cl_mem of dst"));

    for (const cl_mem_flags flags : {CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY}) {
        const memory sent = copy(values, adopted(poisoned(plain({5})), flags));
        EXPECT_EQ(downloaded(copy(sent, memory(plain({5}), own_))), contents<float>(values)) << flags;
    }
    EXPECT_THAT([&] { copy(adopted(values, CL_MEM_HOST_WRITE_ONLY), poisoned(plain({5}))); },
                is_refused("may not read the cl_mem of src"));
}

TEST_F(Interop, DownloadRunsWhileAnotherReadsTheBuffer) {
    const memory values = filled<float>(plain({5}), {1, -2, 3});
    const Owned<cl_mem> buffer = buffer_with(values);
    void* const reading = clEnqueueMapBuffer(queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ, 0,
                                             5 * sizeof(float), 0, nullptr, nullptr, nullptr);
    ASSERT_NE(reading, nullptr);
    const memory shared = ocl_interop::make_memory(plain({5}), own_, buffer.get());
    const auto download = [&] {
        for (int turn = 0; turn < 50; ++turn) {
            const memory copy = poisoned(plain({5}));
            reorder(shared, copy).execute(stream(own_), shared, copy);
            EXPECT_EQ(contents<float>(copy), contents<float>(values));
        }
    };
    {
        const std::jthread other(download);
        download();
    }
    clEnqueueUnmapMemObject(queue_.get(), buffer.get(), reading, 0, nullptr, nullptr);
    clFinish(queue_.get());
}

TEST_F(Interop, RefusesABufferPastTheLimitThatTheDeviceReports) {
    if (!std::getenv("STAND_IN_LARGEST_BUFFER")) GTEST_SKIP() << "Only the stand-in makes such a buffer.";
    cl_ulong largest = 0;
    clGetDeviceInfo(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, nullptr);
    const Owned<cl_mem> large{
        clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, largest + 4, nullptr, nullptr), clReleaseMemObject};
    ASSERT_NE(large, nullptr);
    EXPECT_THAT([&] { ocl_interop::make_memory(plain({4}), own_, large.get()); },
                is_refused("the largest buffer on", epifuse_unimplemented));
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
