// Classifies a picture with ResNet-50.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <span>
#include <string_view>

#include <fmt/core.h>

#include "files/input_file.hpp"
#include "network.hpp"

namespace resnet50 {

using files::read_labels;
using files::refuse;

namespace {

constexpr std::string_view usage = R"(Usage: resnet50 [OPTION]... WEIGHTS PICTURE
Prints the five likeliest classes of a JPEG or PNG picture.
scripts/download_resnet50 fetches the weights and the labels.

  --bf16         Keep weights and activations in bf16, not f32.
  --labels=FILE  Name the classes from the id2label of a JSON file.
  --raw          PICTURE is the input tensor itself: 3x224x224 f32 values, with no header.
  --logits       Print every logit instead, one to a line.
  --time=N       Print instead the best and the median time of N inferences.)";

struct Options {
    Precision precision = Precision::f32;
    std::string labels;
    bool raw = false, logits = false, help = false;
    int timed_runs = 0;
    std::vector<std::string> files;
};

int parse_runs(std::string_view text) {
    constexpr int most = 1'000'000;
    int runs = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, runs).ptr != end || runs < 1 || runs > most)
        throw std::runtime_error(fmt::format("--time takes a count from 1 to {}, not '{}'", most, text));
    return runs;
}

Options parse_options(std::span<char*> arguments) {
    Options options;
    for (const std::string_view argument : arguments) {
        const std::string_view value = argument.substr(argument.find('=') + 1);
        if (argument == "--bf16")
            options.precision = Precision::bf16;
        else if (argument.starts_with("--labels="))
            options.labels = value;
        else if (argument == "--raw")
            options.raw = true;
        else if (argument == "--logits")
            options.logits = true;
        else if (argument.starts_with("--time="))
            options.timed_runs = parse_runs(value);
        else if (argument == "--help")
            options.help = true;
        else if (argument.starts_with('-'))
            throw std::runtime_error(fmt::format("unknown option {}\n{}", argument, usage));
        else
            options.files.emplace_back(argument);
    }
    if (!options.help && options.files.size() != 2)
        throw std::runtime_error(
            fmt::format("two files are needed, not {}\n{}", options.files.size(), usage));
    return options;
}

void print_time(const Network& network, const Image& image, int runs) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> milliseconds(runs);
    for (double& taken : milliseconds) {
        const auto start = Clock::now();
        network(image);
        taken = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    }
    std::ranges::sort(milliseconds);
    fmt::print("best {:.1f} ms, median {:.1f} ms\n", milliseconds[0], milliseconds[runs / 2]);
}

void print_likeliest(const std::vector<float>& logits, const std::vector<std::string>& labels) {
    std::vector<std::size_t> classes(logits.size());
    std::iota(classes.begin(), classes.end(), 0);
    std::ranges::stable_sort(classes, std::greater(), [&](std::size_t i) { return logits[i]; });
    const auto odds = [top = logits[classes[0]]](float logit) { return std::exp(logit - top); };
    const double total = std::transform_reduce(logits.begin(), logits.end(), 0.0, std::plus(), odds);
    classes.resize(std::min<std::size_t>(classes.size(), 5));
    for (const std::size_t i : classes)
        fmt::print("{:5.1f}%  class {}{}\n", 100 * odds(logits[i]) / total, i,
                   labels.empty() ? "" : ": " + labels[i]);
}

void classify(const Options& options) {
    const std::string &weights = options.files[0], &picture = options.files[1];
    const Model model = load_model(weights);
    const Image image = options.raw ? load_raw_tensor(picture) : load_picture(picture);
    std::vector<std::string> labels;
    if (!options.labels.empty()) {
        labels = read_labels(options.labels);
        if (std::ssize(labels) != model.classifier.outputs())
            refuse(options.labels, "names {} classes, but the weights have {}", labels.size(),
                   model.classifier.outputs());
    }

    const Network network = build_network(model, options.precision);
    const std::vector<float> logits = network(image);
    if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); }))
        refuse(weights, "gives logits that are not finite for {}, so one of the two holds bad values",
               picture);

    if (options.timed_runs > 0) return print_time(network, image, options.timed_runs);
    if (!options.logits) return print_likeliest(logits, labels);
    for (const float logit : logits) fmt::print("{}\n", logit);
}

}  // namespace
}  // namespace resnet50

int main(int argc, char** argv) try {
    const resnet50::Options options = resnet50::parse_options({argv + 1, argv + argc});
    if (options.help)
        fmt::print("{}\n", resnet50::usage);
    else
        resnet50::classify(options);
} catch (const std::exception& failure) {
    std::fprintf(stderr, "resnet50: %s\n", failure.what());
    return 1;
}
