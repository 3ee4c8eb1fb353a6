// The current value lists of one driver's options, and the cases that they multiply out to.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/parse/case.hpp"
#include "bench/parse/case_options.hpp"

namespace epifuse::bench {

class CaseSettings {
public:
    /// Every option at its default.
    explicit CaseSettings(Driver driver);

    Driver driver() const { return driver_; }
    /// Checks each value of a comma list now, so that a mistake is reported where it was made.
    void set(const CaseOption& option, std::string_view list);
    Descriptor read_descriptor(std::string_view text) const;
    /// Visits every combination of values. `repro` starts at the driver's name.
    void expand(const Descriptor& descriptor, bool canonical, const std::function<void(Case&)>& visit) const;

private:
    struct Setting {
        const CaseOption* option;
        std::vector<std::string> values;
    };

    Case make_case(const Descriptor& descriptor, const Dims& chosen, bool canonical) const;
    bool repeats_case_without_bias(const Dims& chosen) const;

    Driver driver_;
    std::vector<Setting> settings_;
};

/// Why `--name=value` skips a case. A `NotCovered` without a message stands for the option itself.
std::string skip_reason(std::string_view message, std::string_view name, std::string_view value);

}  // namespace epifuse::bench
