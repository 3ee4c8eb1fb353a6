#include "bench/parse/case_settings.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "bench/parse/tensor_options.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// Something to try a value on before any descriptor has been read.
Problem sample_problem(Driver driver) {
    switch (driver) {
        case Driver::matmul:
        case Driver::gated: return parse_descriptor(driver, "1x1:1x1").problem;
        case Driver::reorder:
        case Driver::standalone: return parse_descriptor(driver, "1x1").problem;
        case Driver::ip: return parse_descriptor(driver, "ic1oc1").problem;
        case Driver::attention: return parse_descriptor(driver, "q1k1d1").problem;
        case Driver::conv:
        case Driver::deconv: break;
    }
    return parse_descriptor(driver, "ic1iw1oc1kw1").problem;
}

/// Between quotes, a shell passes on line ends and the backslashes before them.
std::string on_one_line(std::string text) {
    const auto is_blank = [](char c) {
        return c == '\\' || std::isspace(static_cast<unsigned char>(c)) != 0;
    };
    std::replace_if(text.begin(), text.end(), is_blank, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// Returns why the value skips the case, if it does.
std::string apply(const CaseOption& option, Problem& problem, std::string_view value) {
    try {
        option.apply(problem, value);
        return {};
    } catch (const NotCovered& reason) {
        return skip_reason(reason.what(), option.name, value);
    }
}

/// For a `rest` of a list that means nothing by itself.
void refuse_decimal_comma(std::string_view before, std::string_view rest) {
    constexpr std::string_view digits = "0123456789";
    const std::string_view whole = before.substr(before.find_last_not_of(digits) + 1);
    const std::string_view fraction = rest.substr(0, rest.find_first_not_of(digits));
    if (!whole.empty() && !fraction.empty() && before.find(':') != std::string_view::npos)
        throw UsageError(fmt::format(
            "'{0},{1}' has a decimal comma, but a comma separates the values of a list; write {0}.{1}", whole,
            fraction));
}

}  // namespace

std::string skip_reason(std::string_view message, std::string_view name, std::string_view value) {
    return message.empty() ? fmt::format("not covered: --{}={}", name, value)
                           : fmt::format("not covered: {}", message);
}

CaseSettings::CaseSettings(Driver driver) : driver_(driver) {
    for (const CaseOption* option : case_options(driver)) {
        settings_.push_back({option, {std::string(option->default_value)}});
    }
}

void CaseSettings::set(const CaseOption& option, std::string_view list) {
    std::vector<std::string> values;
    for (const std::string_view entry : split_list(list)) {
        std::string value = on_one_line(without_quotes(entry));
        if (value.empty()) value = option.default_value;
        Problem sample = sample_problem(driver_);
        try {
            apply(option, sample, value);
        } catch (const UsageError&) {
            if (!values.empty()) refuse_decimal_comma(values.back(), value);
            throw;
        }
        // Only now, so that a message counts the columns as they were typed.
        const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
        value.erase(std::unique(value.begin(), value.end(), both_spaces), value.end());
        values.push_back(std::move(value));
    }
    for (Setting& setting : settings_) {
        if (setting.option == &option) setting.values = values;
    }
}

Descriptor CaseSettings::read_descriptor(std::string_view text) const {
    const auto is_grouped = [](const Setting& setting) {
        return setting.option->name == "grouped" && setting.values != std::vector<std::string>{""};
    };
    return parse_descriptor(driver_, text, std::any_of(settings_.begin(), settings_.end(), is_grouped));
}

Case CaseSettings::make_case(const Descriptor& descriptor, const Dims& chosen, bool canonical) const {
    Case made;
    made.descriptor = descriptor;
    made.problem = descriptor.problem;
    made.repro = fmt::format("--{} ", driver_name(driver_));
    for (std::size_t i = 0; i < settings_.size(); ++i) {
        const CaseOption& option = *settings_[i].option;
        const std::string& value = settings_[i].values[chosen[i]];
        made.values[option.name] = value;
        if (made.not_covered.empty()) made.not_covered = apply(option, made.problem, value);
        if (value.empty()) continue;
        const std::string spelled = fmt::format("--{}={} ", option.name, shell_word(value));
        const bool is_default = lower_case(value) == lower_case(option.default_value);
        if (!is_default) made.options += spelled;
        if (!is_default || canonical) made.repro += spelled;
    }
    if (driver_ == Driver::gated) add_second_product(made.problem);
    made.repro += descriptor.text;
    return made;
}

bool CaseSettings::repeats_case_without_bias(const Dims& chosen) const {
    bool has_bias = true;
    for (std::size_t i = 0; i < settings_.size(); ++i) {
        const std::string_view name = settings_[i].option->name;
        if (name == "bia-dt") has_bias = lower_case(settings_[i].values[chosen[i]]) != "undef";
        if ((name == "bia_mask" || name == "bia-tag") && !has_bias && chosen[i] != 0) return true;
    }
    return false;
}

void CaseSettings::expand(const Descriptor& descriptor, bool canonical,
                          const std::function<void(Case&)>& visit) const {
    Dims counts;
    for (const Setting& setting : settings_) counts.push_back(std::ssize(setting.values));
    for (std::int64_t index = 0; index < element_count(counts); ++index) {
        const Dims chosen = coordinates(index, counts);
        if (repeats_case_without_bias(chosen)) continue;
        Case made = make_case(descriptor, chosen, canonical);
        visit(made);
    }
}

}  // namespace epifuse::bench
