#include "speed/clblast_tuning.hpp"

#include <clblast.h>

#include <fstream>
#include <stdexcept>

#include <nlohmann/json.hpp>

namespace speed {
namespace {

/// The tuners time one shape, so the runners-up may win on ours.
constexpr std::size_t runners = 3;

/// Debian 12's CLBlast has a known fault with these, which its tuner's square matrices do not show. It
/// crashes.
bool is_unsafe(const nlohmann::json& result) {
    const nlohmann::json& parameters = result.at("parameters");
    return parameters.value("GEMMK", 0) == 1 && parameters.at("MWG") != parameters.at("NWG");
}

void apply(cl_device_id device, const Tuning& tuning) {
    for (const auto& [kernel, parameters] : tuning)
        if (clblast::OverrideParameters(device, kernel, clblast::Precision::kSingle, parameters) !=
            clblast::StatusCode::kSuccess)
            throw std::runtime_error("CLBlast refused the parameters of " + kernel);
}

}  // namespace

std::vector<Tuning> read_tunings(const std::vector<std::string>& files) {
    const std::map<std::string, std::string> helpers{{"CopyMatrixFast", "Copy"},
                                                     {"CopyPadMatrix", "Pad"},
                                                     {"TransposeMatrixFast", "Transpose"},
                                                     {"TransposePadMatrix", "Padtranspose"}};
    Tuning shared;
    std::vector<Tuning> tunings;
    for (const std::string& file : files) {
        std::ifstream text(file);
        if (!text) throw std::runtime_error("cannot read " + file);
        auto results = nlohmann::json::parse(text).at("results").get<std::vector<nlohmann::json>>();
        std::ranges::sort(results, {},
                          [](const nlohmann::json& each) { return each.at("time").get<double>(); });
        std::erase_if(results, is_unsafe);
        results.resize(std::min(results.size(), runners));
        for (nlohmann::json& result : results) {
            const auto kernel = result.at("kernel").get<std::string>();
            result.at("parameters").erase("PRECISION");
            const auto parameters = result.at("parameters").get<Tuning::mapped_type>();
            // CLBlast takes its direct kernel for the sizes under this parameter.
            const auto direct_under = [](std::size_t size) {
                return Tuning::value_type{"GemmRoutine", {{"XGEMM_MIN_INDIRECT_SIZE", size}}};
            };
            if (helpers.contains(kernel))
                shared.try_emplace(helpers.at(kernel), parameters);
            else if (kernel == "Xgemm")
                tunings.push_back({{kernel, parameters}, direct_under(0)});
            else if (kernel.starts_with("XgemmDirect"))
                tunings.push_back({{"XgemmDirect", parameters}, direct_under(1 << 20)});
        }
    }
    if (tunings.empty()) throw std::runtime_error("none of the files is from a tuner of GEMM");
    for (Tuning& tuning : tunings) tuning.insert(shared.begin(), shared.end());
    return tunings;
}

void choose_fastest(cl_device_id device, const std::vector<Tuning>& tunings, const Work& work) {
    std::vector<double> seconds;
    for (const Tuning& tuning : tunings) {
        apply(device, tuning);
        // The first run compiles.
        work();
        seconds.push_back(race({work}, 1, 3).front());
    }
    if (!tunings.empty()) apply(device, tunings[std::ranges::min_element(seconds) - seconds.begin()]);
}

}  // namespace speed
