#include "bench/report/perf_template.hpp"

#include <fmt/core.h>

#include <cmath>

#include "bench/parse/case_options.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// %[-0+][KMG]NAME%: the best, mean or worst time, then the unit.
struct Field {
    char statistic = 0;
    char unit = 0;
    std::string_view name;
};

Field parse_field(std::string_view text) {
    Field field;
    const auto take = [&](std::string_view symbols, char& symbol) {
        if (text.find_first_of(symbols) != 0) return;
        symbol = text[0];
        text.remove_prefix(1);
    };
    take("-0+", field.statistic);
    take("KMG", field.unit);
    field.name =
        parse_word(text, "template field",
                   {"time",  "clocks",  "freq",   "ibytes", "obytes", "iobytes", "bw",    "ops",
                    "flops", "cpdtime", "cptime", "ctime",  "alg",    "attr",    "cfg",   "ddt",
                    "desc",  "dir",     "driver", "dt",     "dtag",   "engine",  "flags", "idx",
                    "impl",  "mb",      "name",   "prb",    "sdt",    "stag",    "wtag",  "medians"});
    return field;
}

template <class Render>
std::string substitute(std::string_view text, Render render) {
    const Words parts = split(text, '%');
    if (parts.size() % 2 == 0) throw UsageError("a % has no partner");
    std::string line;
    for (std::size_t i = 0; i < parts.size(); ++i)
        line += i % 2 == 0 ? std::string(parts[i]) : render(parse_field(parts[i]));
    return line;
}

std::string in_quotes(std::string_view text) {
    std::string field = "\"";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

std::string quoted_if_needed(const std::string& text) {
    return text.find(',') == std::string::npos ? text : in_quotes(text);
}

/// A spreadsheet would take a leading sign for a formula, quoted or not.
std::string name_as_text(const std::string& name) {
    if (name.empty()) return name;
    return in_quotes(name.find_first_of("=+-@") == 0 ? "'" + name : name);
}

std::map<std::string_view, double> numbers(const Problem& problem, const Timing& timing, char statistic) {
    const RunTimes& times = timing.epifuse;
    const double time = statistic == '0' ? times.mean() : statistic == '+' ? times.worst : times.best;
    const double bytes = timing.input_bytes + timing.output_bytes;
    const double operations = operation_count(problem);
    const CreationTimes& creation = timing.creation;
    return {{"time", time},
            {"clocks", time * timing.ticks_per_millisecond},
            {"freq", 1e3 * timing.ticks_per_millisecond},
            {"ibytes", timing.input_bytes},
            {"obytes", timing.output_bytes},
            {"iobytes", bytes},
            {"bw", 1e3 * bytes / time},
            {"ops", operations},
            {"flops", 1e3 * operations / time},
            {"medians", timing.ratio_of_medians().value_or(NAN)},
            {"cpdtime", creation.descriptor_milliseconds},
            {"cptime", creation.primitive_milliseconds},
            {"ctime", creation.descriptor_milliseconds + creation.primitive_milliseconds}};
}

std::map<std::string_view, std::string> texts(std::int64_t number, const Case& timed, const Timing& timing) {
    const Problem& problem = timed.problem;
    std::string types(problem.has(key::src) ? info(problem.src().type).name : "undef");
    if (problem.has(key::weights)) {
        types += fmt::format(":{}:{}", info(problem.weights().type).name, info(problem.dst().type).name);
    }
    if (problem.driver == Driver::attention) {
        for (const int tensor : {key::keys, key::values, key::dst})
            types += fmt::format(":{}", info(problem.tensors.at(tensor).type).name);
    }
    std::string attributes;
    for (const std::string_view option : split(timed.options, ' ')) {
        if (option.starts_with("--attr-"))
            attributes += fmt::format("{}{}", attributes.empty() ? "" : " ", option);
    }
    if (!problem.program.empty())
        attributes +=
            fmt::format("{}--epilogue='{}'", attributes.empty() ? "" : " ", timed.values.at("epilogue"));
    std::map<std::string_view, std::string> fields = {{"attr", quoted_if_needed(attributes)},
                                                      {"cfg", types},
                                                      {"ddt", std::string(info(problem.dst().type).name)},
                                                      {"desc", quoted_if_needed(timed.descriptor.text)},
                                                      {"driver", std::string(driver_name(problem.driver))},
                                                      {"dt", types},
                                                      {"engine", problem.on_gpu ? "gpu" : "cpu"},
                                                      {"idx", std::to_string(number)},
                                                      {"impl", timing.epifuse.implementation},
                                                      {"name", name_as_text(timed.descriptor.name)},
                                                      {"prb", quoted_if_needed(timed.repro)},
                                                      {"sdt", types}};
    // The remaining fields are options' values. One that this driver lacks stays empty.
    fields.insert(timed.values.begin(), timed.values.end());
    return fields;
}

}  // namespace

double operation_count(const Problem& problem) {
    if (problem.driver == Driver::attention) {
        return 2 * static_cast<double>(element_count(problem.epilogue_dims())) *
               static_cast<double>(problem.src().dims.back() + problem.dst().dims.back());
    }
    if (!problem.has(key::weights)) return 0;
    double count = (problem.driver == Driver::gated ? 4 : 2) *
                   static_cast<double>(element_count(problem.dst().dims)) *
                   static_cast<double>(problem.reduction_length());
    const Window& window = problem.window;
    for (std::size_t back = 1; back <= window.strides.size(); ++back) {
        const auto at = [&](const Dims& dims) { return dims[dims.size() - back]; };
        const std::int64_t taps = at(problem.weights().dims);
        const bool is_transposed = problem.driver == Driver::deconv;
        const std::int64_t windows = at((is_transposed ? problem.src() : problem.dst()).dims);
        const std::int64_t image = at((is_transposed ? problem.dst() : problem.src()).dims);
        std::int64_t inside = 0;
        for (std::int64_t i = 0; i < windows * taps; ++i) {
            const std::int64_t input = i / taps * at(window.strides) + i % taps * (at(window.dilations) + 1) -
                                       at(window.padding_before);
            if (input >= 0 && input < image) ++inside;
        }
        count *= static_cast<double>(inside) / static_cast<double>(at(problem.dst().dims) * taps);
    }
    return count;
}

void check_perf_template(std::string_view text) { perf_header(text); }

std::string resolve_perf_template(std::string_view text, Driver driver) {
    if (text != "def" && text != "csv") return std::string(text);
    const std::map<Driver, std::string_view> options = {
        {Driver::matmul, "%sdt%,%stag%,%wtag%,%dtag%"},
        {Driver::gated, "%sdt%,%stag%,%wtag%,%dtag%"},
        {Driver::standalone, "%sdt%,%ddt%,%stag%,%dtag%"},
        {Driver::attention, "%sdt%,%dtag%"},
        {Driver::ip, "%dir%,%sdt%,%stag%,%wtag%,%dtag%"},
        {Driver::reorder, "%sdt%,%ddt%,%stag%,%dtag%,%flags%"},
        {Driver::conv, "%dir%,%sdt%,%stag%,%wtag%,%dtag%,%alg%"},
        {Driver::deconv, "%dir%,%sdt%,%stag%,%wtag%,%dtag%,%alg%"}};
    return fmt::format("perf,%engine%,%impl%,%name%,{},%Gops%,%+ctime%,%-time%,%-Gflops%,%0time%,%0Gflops%",
                       text == "def" ? "%prb%" : fmt::format("{},%attr%,%desc%", options.at(driver)));
}

std::string perf_header(std::string_view text) {
    return substitute(text, [](const Field& field) {
        std::string name = field.statistic == '-'   ? "min_"
                           : field.statistic == '0' ? "avg_"
                           : field.statistic == '+' ? "max_"
                                                    : "";
        if (field.unit != 0) name += field.unit;
        return name.append(field.name);
    });
}

std::string perf_line(std::string_view text, std::int64_t number, const Case& timed, const Timing& timing) {
    std::map<std::string_view, std::string> text_fields = texts(number, timed, timing);
    return substitute(text, [&](const Field& field) {
        const std::map<std::string_view, double> number_fields =
            numbers(timed.problem, timing, field.statistic);
        if (!number_fields.contains(field.name)) return text_fields[field.name];
        const double unit = field.unit == 'K' ? 1e3 : field.unit == 'M' ? 1e6 : field.unit == 'G' ? 1e9 : 1;
        return fmt::format("{:g}", number_fields.at(field.name) / unit);
    });
}

}  // namespace epifuse::bench
