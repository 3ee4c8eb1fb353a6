#include "safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <string_view>

#include <nlohmann/json.hpp>

#include "input_file.hpp"

namespace files {
namespace {

using nlohmann::json;

Tensor read_tensor(const std::string& path, const std::string& name, const json& entry,
                   std::string_view data) {
    const std::size_t begin = entry.at("data_offsets").at(0), end = entry.at("data_offsets").at(1);
    if (end > data.size())
        refuse(path, "is cut short: {} ends at byte {} of the data, of which there are {}", name, end,
               data.size());
    const Shape shape = entry.at("shape");
    // As a double the product cannot wrap around.
    const double elements = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
    if (std::ranges::any_of(shape, [](auto size) { return size < 1; }) || begin > end ||
        elements * sizeof(float) != static_cast<double>(end - begin))
        refuse(path, "{} has the shape {}, which does not fit its bytes {} to {}", name,
               entry.at("shape").dump(), begin, end);

    std::vector<float> values((end - begin) / sizeof(float));
    std::memcpy(values.data(), data.data() + begin, end - begin);
    return {shape, std::move(values)};
}

}  // namespace

// The file holds the header's size, a JSON header, and then the data that the header's offsets point into.
std::map<std::string, Tensor> read_safetensors(const std::string& path) try {
    const std::string bytes = read_file(path);
    std::uint64_t header_size = 0;
    if (bytes.size() <= sizeof header_size || bytes[sizeof header_size] != '{')
        refuse(path, "is not a safetensors file: its {} bytes do not start with a size and a JSON header",
               bytes.size());
    std::memcpy(&header_size, bytes.data(), sizeof header_size);
    const std::string_view rest = std::string_view(bytes).substr(sizeof header_size);
    if (header_size > rest.size())
        refuse(path, "is cut short: its header takes {} bytes, of which there are {}", header_size,
               rest.size());

    const json header = json::parse(rest.substr(0, header_size));
    std::map<std::string, Tensor> tensors;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") continue;
        const std::string type = entry.at("dtype");
        if (type == "I64") continue;  // Such as batch norm's count of training steps.
        if (type != "F32") refuse(path, "{} is {}, but only F32 weights are read", name, type);
        tensors[name] = read_tensor(path, name, entry, rest.substr(header_size));
    }
    return tensors;
} catch (const json::exception& failure) {
    refuse(path, "has a damaged header: {}", failure.what());
}

std::vector<std::string> read_labels(const std::string& path) try {
    const json names = json::parse(read_file(path)).at("id2label");
    std::vector<std::string> labels(names.size());
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = names.at(std::to_string(i));
    return labels;
} catch (const json::exception& failure) {
    refuse(path, "is not a config.json with class names under id2label: {}", failure.what());
}

}  // namespace files
