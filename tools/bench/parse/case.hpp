// One combination of options with one descriptor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "bench/parse/descriptor.hpp"

namespace epifuse::bench {

struct Case {
    Descriptor descriptor;
    std::map<std::string_view, std::string> values;  ///< Of every option of the driver, by name.
    std::string options;      ///< Those that are not defaults, each followed by a space.
    std::string repro;        ///< A command line that runs this case alone.
    std::string not_covered;  ///< If not empty, why `problem` is incomplete.
    Problem problem;

    /// Chooses the data. It is the same whenever `repro` is run.
    std::uint64_t seed() const {
        constexpr std::uint64_t fnv_basis = 0xcbf29ce484222325;
        constexpr std::uint64_t fnv_prime = 0x100000001b3;
        std::uint64_t hash = fnv_basis;
        for (const char c : options + descriptor.sizes)
            hash = (hash ^ static_cast<unsigned char>(c)) * fnv_prime;
        return hash;
    }
};

}  // namespace epifuse::bench
