#include "bridge/connection.hpp"

#include <link.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "bridge/environment.hpp"

namespace epifuse::bridge {
namespace {

constexpr const char* landmark = "dnnl_version";
constexpr const char* openmp_landmark = "omp_get_max_threads";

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

using Path = std::array<char, PATH_MAX>;

/// The file that gives `symbol` to `scope`, or null. The handle stays open, so that the file outlives a
/// plug-in as the bridge's pointers do.
void* definer_of(void* scope, const char* symbol) {
    Dl_info definer;
    const bool is_defined = dladdr(dlsym(scope, symbol), &definer) != 0;
    return is_defined ? dlopen(definer.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

/// Handles for dlsym.
struct Libraries {
    void* onednn = nullptr;
    void* openmp = nullptr;
};

/// Those among a loaded file's dependencies.
Libraries libraries_of(const Path& path) {
    void* const file = dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (!file) return {};
    Libraries found{definer_of(file, landmark), RTLD_DEFAULT};
    // As for any symbol, the program's runtime comes before the plug-in's, and that before oneDNN's own.
    if (found.onednn && !dlsym(RTLD_DEFAULT, openmp_landmark))
        found.openmp = definer_of(file, openmp_landmark);
    dlclose(file);
    return found;
}

/// A plug-in, such as a Python module, brings its oneDNN in where `RTLD_NEXT` does not look, and yet its
/// calls arrive here. After a tail call the caller may be a file without one, and then any serves.
Libraries find_libraries(const void* caller) {
    if (dlsym(RTLD_NEXT, landmark)) return {RTLD_NEXT, RTLD_DEFAULT};
    Path path{};
    const auto copy_path = [&](const dl_phdr_info& file) {
        return std::snprintf(path.data(), path.size(), "%s", file.dlpi_name) >= 0;
    };
    if (any_file([&](const dl_phdr_info& file) { return holds(file, caller) && copy_path(file); }))
        if (const Libraries found = libraries_of(path); found.onednn) return found;
    for (int wanted = 1;; ++wanted) {
        int index = 0;
        if (!any_file([&](const dl_phdr_info& file) { return index++ == wanted && copy_path(file); }))
            return {};
        if (const Libraries found = libraries_of(path); found.onednn) return found;
    }
}

Bridge* open_bridge(const Onednn& onednn) {
    void* const core = dlopen("$ORIGIN/" EPIFUSE_BRIDGE_CORE, RTLD_NOW);
    if (void* const open = core ? dlsym(core, "epifuse_bridge_open") : nullptr)
        return reinterpret_cast<decltype(&epifuse_bridge_open)>(open)(onednn);
    std::fprintf(stderr, "epifuse: the bridge is off: %s\n", dlerror());
    return nullptr;
}

std::atomic<const Connection*> latest;

// Threads that come at once all do the work, and one result is kept. A lock could deadlock with the loader's,
// which is held while a plug-in's constructors call oneDNN.
const Connection* connection_to(const Libraries& libraries) {
    for (const Connection* last = latest.load();;) {
        for (const Connection* known = last; known; known = known->earlier)
            if (known->onednn.library == libraries.onednn) return known;
        void* const place = std::malloc(sizeof(Connection));
        if (!place) return nullptr;
        const Onednn onednn{libraries.onednn, libraries.openmp};
        const Connection* const made = new (place) Connection{onednn, open_bridge(onednn), last};
        if (latest.compare_exchange_strong(last, made)) return made;
        std::free(place);
    }
}

/// Searching the files takes microseconds, so each thread remembers where its last calls came from.
struct CallSite {
    const void* address;
    /// Another file may since have taken the address.
    unsigned long long files_unloaded;
    const Connection* connection;
};
thread_local std::array<CallSite, 31> call_sites;

[[gnu::destructor]] void say_if_unused() {
    if (latest.load() || !is_verbose()) return;
    std::fprintf(
        stderr,
        "epifuse: no call to oneDNN reached the bridge in %s. It may use none, or link it statically, as "
        "PyTorch and OpenVINO do.\n",
        program_invocation_short_name);
}

}  // namespace

const Connection* connection(const void* caller) {
    if (const Connection* const last = latest.load(); last && last->onednn.library == RTLD_NEXT) return last;
    unsigned long long unloaded = 0;
    any_file([&](const dl_phdr_info& file) {
        unloaded = file.dlpi_subs;
        return true;
    });
    CallSite& site = call_sites[reinterpret_cast<std::uintptr_t>(caller) % call_sites.size()];
    if (site.address == caller && site.files_unloaded == unloaded && site.connection) return site.connection;

    const Libraries libraries = find_libraries(caller);
    site = {caller, unloaded, libraries.onednn ? connection_to(libraries) : nullptr};
    dlerror();  // The program must not take a failed search for its own.
    return site.connection;
}

bool in_same_file(const void* first, const void* second) {
    return any_file([&](const dl_phdr_info& file) { return holds(file, first) && holds(file, second); });
}

}  // namespace epifuse::bridge
