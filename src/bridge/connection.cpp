#include "bridge/connection.hpp"

#include <link.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace epifuse::bridge {
namespace {

constexpr const char* landmark = "dnnl_version";

/// Whether `test` holds for any loaded file. It runs under the loader's lock.
template <class Test>
bool any_file(Test test) {
    const auto call = [](dl_phdr_info* file, std::size_t, void* data) -> int {
        return (*static_cast<Test*>(data))(*file);
    };
    return dl_iterate_phdr(call, &test) != 0;
}

bool holds(const dl_phdr_info& file, const void* address) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - file.dlpi_addr;
    for (int index = 0; index < file.dlpi_phnum; ++index) {
        const ElfW(Phdr)& segment = file.dlpi_phdr[index];
        if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) return true;
    }
    return false;
}

/// A plug-in, such as a Python module, brings its oneDNN in where `RTLD_NEXT` does not look, and yet its
/// calls arrive here. The handle stays open, so that oneDNN outlives the plug-in as the bridge's pointers do.
void* find_library() {
    if (dlsym(RTLD_NEXT, landmark)) return RTLD_NEXT;
    std::array<char, PATH_MAX> path{};
    for (int wanted = 1;; ++wanted) {
        int index = 0;
        const auto copy_path = [&](const dl_phdr_info& file) {
            return index++ == wanted && std::snprintf(path.data(), path.size(), "%s", file.dlpi_name) >= 0;
        };
        if (!any_file(copy_path)) return nullptr;
        void* const file = dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD);
        if (!file) continue;
        Dl_info definer;
        const bool has_onednn = dladdr(dlsym(file, landmark), &definer) != 0;
        void* const library = has_onednn ? dlopen(definer.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        dlclose(file);
        if (library) return library;
    }
}

Bridge* open_bridge(const Onednn& onednn) {
    void* const core = dlopen("$ORIGIN/" EPIFUSE_BRIDGE_CORE, RTLD_NOW);
    if (void* const open = core ? dlsym(core, "epifuse_bridge_open") : nullptr)
        return reinterpret_cast<decltype(&epifuse_bridge_open)>(open)(onednn);
    std::fprintf(stderr, "epifuse: the bridge is off: %s\n", dlerror());
    return nullptr;
}

}  // namespace

// Threads that come at once all do the work, and one result is kept. A lock could deadlock with the loader's,
// which is held while a plug-in's constructors call oneDNN.
const Connection* connection() {
    static std::atomic<const Connection*> kept;
    const Connection* earlier = kept.load(std::memory_order_acquire);
    if (earlier) return earlier;

    void* const library = find_library();
    void* const place = library ? std::malloc(sizeof(Connection)) : nullptr;
    if (!place) return nullptr;
    const Onednn onednn{library};
    const Connection* const made = new (place) Connection{onednn, open_bridge(onednn)};
    dlerror();  // The program must not take a failed search for its own.
    if (kept.compare_exchange_strong(earlier, made)) return made;
    std::free(place);
    return earlier;
}

bool in_same_file(const void* first, const void* second) {
    return any_file([&](const dl_phdr_info& file) { return holds(file, first) && holds(file, second); });
}

}  // namespace epifuse::bridge
