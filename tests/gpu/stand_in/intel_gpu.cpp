// Preloaded over Intel's CPU runtime, this makes its device answer as an Intel GPU with matrix engines, and
// puts their functions before each program that calls them. The library under test has no hook for that.
//
// STAND_IN_SUB_GROUP is 8 or 16. STAND_IN_FAULT may be `wrong`, for functions that mix up their terms, or
// `missing`, for none. STAND_IN_LARGEST_BUFFER is the limit to report, in bytes.
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string setting(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

template <class Function>
Function* real(Function* /*own*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

struct Reply {
    std::size_t room;
    void* value;
    std::size_t* size;

    cl_int with_bytes(const void* bytes, std::size_t count) const {
        if (size) *size = count;
        if (value && room < count) return CL_INVALID_VALUE;
        if (value) std::memcpy(value, bytes, count);
        return CL_SUCCESS;
    }
    template <class Number>
    cl_int with(Number number) const {
        return with_bytes(&number, sizeof number);
    }
};

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t room, void* value,
                       std::size_t* size) {
    auto* const ask = real(clGetDeviceInfo, __func__);
    const Reply reply{room, value, size};
    if (name == CL_DEVICE_TYPE) return reply.with<cl_device_type>(CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_VENDOR_ID) return reply.with<cl_uint>(0x8086);
    if (name == CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT) return reply.with<cl_uint>(1);
    if (const std::string bytes = setting("STAND_IN_LARGEST_BUFFER"); name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return reply.with<cl_ulong>(bytes.empty() ? 0xffff0000 : std::stoull(bytes));
    if (name == CL_DEVICE_SUB_GROUP_SIZES_INTEL) {
        std::vector<std::size_t> sizes{32, 16};
        if (setting("STAND_IN_SUB_GROUP") == "8") sizes.push_back(8);
        return reply.with_bytes(sizes.data(), sizes.size() * sizeof(std::size_t));
    }
    if (name != CL_DEVICE_EXTENSIONS) return ask(device, name, room, value, size);
    std::vector<char> own(1 << 16);
    if (const cl_int code = ask(device, name, own.size(), own.data(), nullptr)) return code;
    const std::string all = std::string(own.data()) + " cl_intel_subgroup_matrix_multiply_accumulate";
    return reply.with_bytes(all.c_str(), all.size() + 1);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** parts,
                                     const std::size_t* lengths, cl_int* code) {
    std::string source;
    for (cl_uint part = 0; part < count; ++part)
        source += lengths && lengths[part] != 0 ? std::string(parts[part], lengths[part]) : parts[part];
    if (source.find("_matrix_mad_") != std::string::npos && setting("STAND_IN_FAULT") != "missing") {
        std::ostringstream functions;
        functions << "#define SUB_GROUP " << setting("STAND_IN_SUB_GROUP") << '\n'
                  << (setting("STAND_IN_FAULT") == "wrong" ? "#define WRONG_ORDER\n" : "")
                  << std::ifstream(MATRIX_MAD_SOURCE).rdbuf();
        source.insert(0, functions.str());
    }
    const char* text = source.c_str();
    return real(clCreateProgramWithSource, __func__)(context, 1, &text, nullptr, code);
}

/// Fails unless the option for large buffers comes exactly where there can be any. The CPU does not know it.
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* given,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
    constexpr std::string_view large = "-cl-intel-greater-than-4GB-buffer-required";
    cl_ulong largest = 0;
    clGetDeviceInfo(*devices, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, nullptr);
    // With optimisation, the CPU's compiler takes ten times as long.
    std::string options = std::string(given) + " -cl-opt-disable";
    const std::size_t found = options.find(large);
    if ((found != std::string::npos) != (largest > cl_ulong{1} << 32)) return CL_INVALID_BUILD_OPTIONS;
    if (found != std::string::npos) options.erase(found, large.size());
    return real(clBuildProgram, __func__)(program, count, devices, options.c_str(), notify, data);
}
