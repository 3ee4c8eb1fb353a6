// A program for oneDNN alone. It runs each cliff case once, with short sums, and prints its name, oneDNN's
// choice of code, and a digest of its outputs.
#include <cstdio>

#include "speed/onednn_only/cliffs.hpp"

int main() try {
    for (const onednn_only::Cliff& cliff : onednn_only::cliffs(16)) {
        if (!cliff.pd) continue;
        const onednn_only::Layer layer(cliff.pd, cliff.others);
        layer.run();
        std::printf("%s %s %016zx\n", cliff.name, cliff.pd.impl_info_str(),
                    std::hash<std::string>()(layer.outputs()));
    }
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
