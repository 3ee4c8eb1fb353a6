#include "bench/replay/logged_call.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/format.h>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

bool starts_with_digit(std::string_view text) { return text.find_first_of("0123456789") == 0; }

struct LoggedTensor {
    std::string_view type = "undef";
    std::string_view tag = "any";
    std::string_view strides{};
    std::string_view mask{};  ///< Of a matmul's bias.
};

/// Such as "wei:f32:ap:blocked:BA16a64b::f0". Older versions have "wei_f32", no strides, and no "a" for
/// `any`.
LoggedTensor read_tensor(std::string_view word, bool is_weights) {
    constexpr std::string_view mask = "_mask";
    const Words fields = split(word.substr(std::string_view("wei:").size()), ':');
    if (fields.size() < 5) throw NotCovered("its tensors cannot be read");
    LoggedTensor tensor{fields[0]};
    if (tensor.type == "undef") return tensor;
    if (const std::size_t at = word.find(mask); at != std::string_view::npos)
        tensor.mask = word.substr(at + mask.size());
    // Weights in blocks are in a layout that oneDNN chose, so Epifuse may choose its own.
    if (fields[1].find('a') != std::string_view::npos ||
        (is_weights && fields[3].find_first_of("0123456789") != std::string_view::npos))
        return tensor;
    if (fields[2] != "blocked") throw NotCovered(fmt::format("a tensor's format is '{}'", fields[2]));
    const auto has_flags = [](std::string_view field) {
        return field.starts_with('f') && starts_with_digit(field.substr(1)) && field[1] != '0';
    };
    if (std::any_of(fields.begin() + 4, fields.end(), has_flags))
        throw NotCovered("it packs weights with oneDNN's compensation");
    tensor.tag = fields[3];
    if (starts_with_digit(fields[4])) tensor.strides = fields[4];
    return tensor;
}

/// Such as "wei:3:f16:32x1". The log has no values, so a single one is made up.
std::string quantization_for(std::string_view entry, bool is_scale) {
    const Words fields = split(entry, ':');
    if (fields.size() < 2) throw NotCovered("its scales or zero points cannot be read");
    const std::string_view type = fields.size() > 2 ? fields[2] : is_scale ? "f32" : "s32";
    if (fields[1] == "0")
        return fmt::format("{}:{}:2:{}", fields[0],
                           contains(fields, "host_scalar") ? "host_scalar" : "common", type);
    const std::string_view policy = contains(fields, "dynamic_mx")   ? "mx"
                                    : contains(fields, "dynamic_fp") ? "dynamic_fp"
                                                                     : fields[1];
    const bool has_groups = fields.size() > 3 && starts_with_digit(fields[3]);
    return fmt::format("{}:{}:{}{}{}", fields[0], policy, type, has_groups ? ":" : "",
                       has_groups ? fields[3] : "");
}

/// Only select is spelled otherwise than the driver reads it.
std::string post_op_for(std::string_view entry) {
    constexpr std::string_view select = "binary_select:";
    std::string spelled(entry);
    if (entry.starts_with(select)) std::replace(spelled.begin() + select.size(), spelled.end(), ':', '.');
    return spelled;
}

void add_attribute(std::vector<std::string>& words, std::string_view attribute) {
    const std::string_view name = attribute.substr(0, attribute.find(':'));
    // These change neither the result nor Epifuse's work.
    if (contains({"", "attr-scratchpad", "attr-deterministic"}, name)) return;
    if (!contains({"attr-scales", "attr-zero-points", "attr-post-ops", "attr-fpmath", "attr-acc-mode",
                   "attr-rounding-mode"},
                  name))
        throw NotCovered(fmt::format("it has the attribute '{}'", name));
    std::vector<std::string> entries;
    for (const std::string_view entry :
         split(attribute.substr(std::min(name.size() + 1, attribute.size())), '+'))
        entries.push_back(name == "attr-scales" || name == "attr-zero-points"
                              ? quantization_for(entry, name == "attr-scales")
                              : post_op_for(entry));
    words.push_back(fmt::format("--{}={}", name, fmt::join(entries, "+")));
}

void add_tensors(std::vector<std::string>& words, std::string_view driver, std::string_view text) {
    std::map<std::string_view, LoggedTensor> tensors;
    for (const std::string_view word : split(text, ' '))
        if (const std::string_view name = word.substr(0, 3);
            word.size() > 4 && contains({"src", "wei", "bia", "dst"}, name))
            tensors[name] = read_tensor(word, name == "wei");
    const auto& [src, weights, bias, dst] =
        std::array{tensors["src"], tensors["wei"], tensors["bia"], tensors["dst"]};
    const auto add = [&](std::string_view option, std::string_view value) {
        words.push_back(fmt::format("--{}={}", option, value));
    };
    const bool has_weights = driver != "reorder";
    if (has_weights) {
        add("dt", fmt::format("{}:{}:{}", src.type, weights.type, dst.type));
        add("bia-dt", bias.type);
        if (!bias.mask.empty()) add("bia_mask", bias.mask);
        add("wtag", weights.tag);
    } else {
        add("sdt", src.type);
        add("ddt", dst.type);
    }
    add("stag", src.tag);
    add("dtag", dst.tag);
    if (!src.strides.empty() || !weights.strides.empty() || !dst.strides.empty())
        add("strides", has_weights ? fmt::format("{}:{}:{}", src.strides, weights.strides, dst.strides)
                                   : fmt::format("{}:{}", src.strides, dst.strides));
}

}  // namespace

std::vector<std::string> command_for(const LoggedCall& call) {
    static const std::map<std::string_view, std::string_view> drivers{{"matmul", "matmul"},
                                                                      {"inner_product", "ip"},
                                                                      {"convolution", "conv"},
                                                                      {"deconvolution", "deconv"},
                                                                      {"reorder", "reorder"}};
    if (!drivers.contains(call.primitive))
        throw NotCovered(fmt::format("the driver has no {}", call.primitive));
    if (!call.engine.starts_with("cpu") || call.engine.find("gpu") != std::string_view::npos)
        throw NotCovered("it did not run on the CPU");
    if (call.direction.starts_with("backward")) throw NotCovered("it is a backward pass");
    // Anything else might be taken for an option.
    if (call.sizes.empty() || std::isalnum(static_cast<unsigned char>(call.sizes.front())) == 0)
        throw NotCovered("its sizes cannot be read");

    const std::string_view driver = drivers.at(call.primitive);
    std::vector<std::string> words{fmt::format("--{}", driver)};
    if (driver != "matmul" && driver != "reorder")
        words.emplace_back(call.direction == "forward_inference" ? "--dir=FWD_I" : "--dir=FWD_D");
    add_tensors(words, driver, call.tensors);
    for (const std::string_view attribute : split(call.attributes, ' ')) add_attribute(words, attribute);
    constexpr std::string_view masks = "runtime_dims_masks:";
    for (const std::string_view detail : split(call.details, ' ')) {
        if (detail == "alg:convolution_winograd") words.emplace_back("--alg=wino");
        if (detail.starts_with(masks))
            words.push_back(fmt::format("--runtime_dims_masks={}", detail.substr(masks.size())));
    }
    words.emplace_back(call.sizes);
    return words;
}

}  // namespace epifuse::bench
