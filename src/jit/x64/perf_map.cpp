#include "jit/x64/perf_map.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "core/environment.hpp"
#include "core/error.hpp"

namespace epifuse::x64 {
namespace {

std::string perf_name(const TileSpec& tile) {
    return fmt::format("tile_{}x{}{}", tile.rows, tile.lanes, tile.epilogue ? "_with_epilogue" : "");
}

std::string perf_name(const TileGraph& loop) {
    return fmt::format("loop_{}_of_{}_nodes", loop.lanes, loop.graph->size());
}

std::string perf_name(const MoveSpec& move) {
    return fmt::format("{}_{}_bytes", move.side > 0 ? "transpose" : "move", move.bytes);
}

std::string perf_name(const RunSpec& runs) { return fmt::format("runs_{}x{}", runs.rows, runs.lanes); }

std::string perf_name(const AmxSpec& amx) {
    return fmt::format("tiles_with_epilogue_{}", amx.epilogue.lanes);
}
std::string perf_name(const AmxControlSpec& /*control*/) { return "tile_configuration"; }

}  // namespace

bool has_perf_map() {
    static const bool is_on = is_switched_on("EPIFUSE_PERF_MAP");
    return is_on;
}

void add_to_perf_map(std::span<const std::byte> kernel, const Target& target, const KernelSpec& spec) {
    const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
    const std::string line = fmt::format(
        "{:x} {:x} epifuse_{}_{}\n", reinterpret_cast<std::uintptr_t>(kernel.data()), kernel.size(),
        target.name(), std::visit([](const auto& kind) { return perf_name(kind); }, spec));
    // One appending write keeps the lines of threads, and of other generators in the process, apart.
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    const bool is_written = file >= 0 && ::write(file, line.data(), line.size()) == std::ssize(line);
    const int cause = errno;
    if (file >= 0) close(file);
    if (!is_written)
        throw error(epifuse_runtime_error,
                    fmt::format("EPIFUSE_PERF_MAP is set, but {} cannot be written: {}", path,
                                std::generic_category().message(cause)));
}

}  // namespace epifuse::x64
