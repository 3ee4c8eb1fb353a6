#include "bench/parse/command_line.hpp"

#include <optional>

#include <fmt/core.h>

#include "bench/parse/batch_file.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

namespace fs = std::filesystem;

/// benchdnn spells some names with - and some with _, and has changed its mind about others.
bool same_name(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return (x == '_' ? '-' : x) == (y == '_' ? '-' : y); });
}

void follow(const RunOptions::Advice& advice, RunOptions& options) {
    options.tax |= advice.judge_by_tax;
    if (advice.cold_weights && options.times() && !options.on_gpu && options.cold_cache == ColdCache::none)
        options.cold_cache = ColdCache::weights;
}

class Reader {
public:
    void read(std::string_view word) {
        try {
            if (word.starts_with("--")) {
                const std::size_t equals = std::min(word.find('='), word.size());
                read_option(lower_case(word.substr(2, equals - 2)),
                            word.substr(std::min(equals + 1, word.size())), equals < word.size());
            } else if (word.starts_with("-v")) {
                read_option("verbose", word.substr(2), true);
            } else if (word.starts_with('-') || word.starts_with("\u2013") || word.starts_with("\u2014")) {
                // Word processors make a dash of two hyphens.
                refuse_option(word);
            } else {
                read_descriptor(word);
            }
        } catch (const UsageError& mistake) {
            if (lower_case(word).starts_with("--batch=")) throw;
            // A mistake in a program comes with the part of its text that it is in.
            const std::string_view shown =
                word.substr(0, word.starts_with("--epilogue=") ? word.find('=') : word.npos);
            throw UsageError(fmt::format("{}: {}", shown, mistake.what()));
        }
    }

    /// "file:line: " of the word that was read last, or nothing on the command line.
    const std::string& place() const { return place_; }
    std::vector<Request> take_requests() { return std::move(requests_); }

private:
    CaseSettings& settings() {
        if (!settings_)
            throw UsageError(
                "name a driver first: --matmul, --ip, --reorder, --conv, --deconv, --gated, --standalone or "
                "--attention");
        return *settings_;
    }

    /// Released batch files give their advice through names.
    RunOptions::Advice advice_for(const Descriptor& descriptor) const {
        RunOptions::Advice advice = options_.advice;
        advice.cold_weights |= descriptor.name.starts_with("llm");
        for (const fs::path& file : open_files_)
            advice.judge_by_tax |= file.filename().string().find("cliffs") != std::string::npos;
        return advice;
    }

    void read_descriptor(std::string_view text) {
        if (options_.on_gpu && options_.versus_onednn)
            throw UsageError("--vs=onednn and --tax compare on the CPU; leave them out with --engine=gpu");
        Request request{settings().read_descriptor(text), settings(), options_,
                        not_covered_.empty() ? "" : not_covered_.begin()->second};
        follow(advice_for(request.descriptor), request.options);
        requests_.push_back(std::move(request));
    }

    void read_batch(std::string_view name) {
        const fs::path path = find_batch_file(name, open_files_);
        for (const fs::path& open : open_files_) {
            std::error_code ignored;
            if (fs::equivalent(open, path, ignored)) {
                throw UsageError(fmt::format("batch file '{}' includes itself", name));
            }
        }
        const std::vector<Token> tokens = read_batch_file(path);
        if (tokens.empty())
            throw UsageError(fmt::format("batch file '{}' has no options and no descriptors", name));
        const std::string outer_place = place_;
        const RunOptions::Advice outer_advice = options_.advice;
        open_files_.push_back(path);
        for (const Token& token : tokens) {
            place_ = fmt::format("{}:{}: ", path.string(), token.line);
            read(token.text);
        }
        open_files_.pop_back();
        place_ = outer_place;
        options_.advice = outer_advice;
    }

    void reset(Driver driver) {
        settings_.emplace(driver);
        options_.filters = {};
    }

    void apply(const RunOption& option, std::string_view value) {
        not_covered_.erase(option.name);
        try {
            option.apply(options_, value);
        } catch (const NotCovered& reason) {
            not_covered_[option.name] = skip_reason(reason.what(), option.name, value);
        }
    }

    void read_option(const std::string& name, std::string_view value, bool has_value) {
        const auto require_value = [&](std::string_view syntax) {
            if (!has_value && !syntax.empty())
                throw UsageError(fmt::format("expected --{}={}", name, syntax));
        };
        if (name == "reset") return reset(settings().driver());
        if (name == "batch") {
            require_value("FILE");
            return read_batch(value);
        }
        for (const Driver driver : all_drivers()) {
            if (name != driver_name(driver)) continue;
            if (!settings_) settings_.emplace(driver);
            if (settings_->driver() != driver) reset(driver);
            return;
        }
        for (const RunOption& option : run_options()) {
            if (!same_name(option.name, name)) continue;
            require_value(option.syntax);
            return apply(option, value);
        }
        const auto is_named = [&](const CaseOption& option) { return same_name(option.name, name); };
        if (std::none_of(case_options().begin(), case_options().end(), is_named)) refuse_option("--" + name);
        for (const CaseOption* option : case_options(settings().driver())) {
            if (!is_named(*option)) continue;
            require_value(option->syntax);
            return settings().set(*option, value);
        }
        throw UsageError(fmt::format("--{} has no option --{}", driver_name(settings().driver()), name));
    }

    [[noreturn]] static void refuse_option(std::string_view word) {
        if (contains({"--eltwise", "--binary", "--softmax", "--lnorm"}, word))
            throw UsageError(fmt::format(
                "there is no driver {}; that primitive is a program, which --standalone runs with --epilogue",
                word));
        std::vector<std::string> names = {"--batch", "--reset", "--help"};
        for (const Driver driver : all_drivers()) names.push_back(fmt::format("--{}", driver_name(driver)));
        for (const CaseOption& option : case_options()) names.push_back(fmt::format("--{}", option.name));
        for (const RunOption& option : run_options()) names.push_back(fmt::format("--{}", option.name));
        refuse_word("option", word.substr(0, word.find('=')), {names.begin(), names.end()});
    }

    std::optional<CaseSettings> settings_;
    RunOptions options_;
    std::map<std::string_view, std::string> not_covered_;  ///< By run option.
    std::vector<fs::path> open_files_;
    std::string place_;
    std::vector<Request> requests_;
};

/// The run options that change what a case does.
std::string repro_prefix(const RunOptions& options) {
    std::string prefix;
    if (options.mode != "C" && options.mode != "L") prefix += fmt::format("--mode={} ", options.mode);
    if (options.on_gpu) prefix += "--engine=gpu ";
    if (options.versus_onednn) prefix += options.tax && options.times() ? "--tax " : "--vs=onednn ";
    if (options.other_threads != 0) prefix += fmt::format("--other-threads={} ", options.other_threads);
    if (options.cold_cache != ColdCache::none) {
        prefix += options.cold_cache == ColdCache::all ? "--cold-cache=all " : "--cold-cache=wei ";
    }
    return prefix;
}

}  // namespace

void Request::for_each_case(const std::function<void(const Case&)>& visit) const {
    settings.expand(descriptor, options.canonical, [&](Case& made) {
        made.repro.insert(0, repro_prefix(options));
        made.problem.on_gpu = options.on_gpu;
        if (!not_covered.empty()) made.not_covered = not_covered;
        if (!options.filters.match || options.filters.match(made.repro)) visit(made);
    });
}

std::vector<Request> read_command_line(std::span<const std::string> args) {
    Reader reader;
    try {
        for (const std::string& word : args) reader.read(word);
    } catch (const UsageError& mistake) {
        throw UsageError(reader.place() + mistake.what());
    }
    return reader.take_requests();
}

}  // namespace epifuse::bench
