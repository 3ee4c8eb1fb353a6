// Any bytes, as oneDNN's log, give problems or reasons, and the driver reads each problem or refuses it.
#include <array>
#include <sstream>

#include "bench/parse/command_line.hpp"
#include "bench/problem/errors.hpp"
#include "bench/replay/verbose_log.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace epifuse::bench;
    // Chance alone would seldom get past the first fields, so the bytes also fill in each later one.
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    const std::string start = "onednn_verbose,v1,primitive,exec,cpu,";
    const std::string tensors = "src:u8::blocked:ab::f0 wei:s8:a:blocked:ab::f0 dst:f32::blocked:ab::f0";
    std::istringstream text(bytes + '\n' + start + bytes + '\n' + start + "matmul,,undef," + tensors +
                            " bia:" + bytes + ",,,2x2:2x2,1\n" + start + "reorder,,undef,src:" + bytes +
                            " dst:f32::blocked:a::f0,,,2,1\n" + start + "matmul,,undef," + tensors +
                            ",attr-scales:" + bytes + ",,2x2:2x2,1\n" + start + "matmul,,undef," + tensors +
                            ",attr-post-ops:" + bytes + ",,2x2:2x2,1\n" + start +
                            "inner_product,,forward_inference," + tensors + ",,," + bytes + ",1\n");
    for (const auto& [command, calls] : read_verbose_log(text).problems) {
        try {
            read_command_line(command).at(0).for_each_case([](const Case&) {});
        } catch (const UsageError&) {
        }
    }
    return 0;
}
