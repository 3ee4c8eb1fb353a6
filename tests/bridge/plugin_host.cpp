// Loads a plug-in as an interpreter does: late, privately, and with no C++ library of its own.
#include <dlfcn.h>

#include <cstdio>

int main(int /*count*/, char** words) {
    void* const plugin = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin) return std::puts(dlerror());
    reinterpret_cast<void (*)()>(dlsym(plugin, "multiply"))();
    return dlclose(plugin);
}
