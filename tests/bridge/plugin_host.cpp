// Loads plug-ins as an interpreter does: late, privately, and with no C++ library of its own. Then it runs
// them, the last one first.
#include <dlfcn.h>

#include <cstdio>

namespace {

int load_and_run(char** names) {
    if (!*names) return 0;
    void* const plugin = dlopen(*names, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) return std::puts(dlerror());
    const int status = load_and_run(names + 1);
    reinterpret_cast<void (*)()>(dlsym(plugin, "multiply"))();
    return dlclose(plugin) | status;
}

}  // namespace

int main(int /*count*/, char** words) { return load_and_run(words + 1); }
