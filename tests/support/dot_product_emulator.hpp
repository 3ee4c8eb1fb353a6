// Lets a processor without VNNI or BF16 run the code that is generated for one with them.
#pragma once

#include <csignal>
#include <cstdint>

namespace epifuse::test {

/// While it lives, an illegal vpdpbusd, vpdpwssd, vdpbf16ps or vcvtneps2bf16 is carried out by a signal
/// handler. An instruction that the processor has runs as usual.
class DotProductEmulator {
public:
    DotProductEmulator();
    ~DotProductEmulator();
    DotProductEmulator(const DotProductEmulator&) = delete;
    DotProductEmulator& operator=(const DotProductEmulator&) = delete;

private:
    struct sigaction previous_ {};
};

}  // namespace epifuse::test
