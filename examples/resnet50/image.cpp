#include "image.hpp"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "files/input_file.hpp"

namespace resnet50 {

using files::read_file;
using files::refuse;

namespace {

// From the configuration that is published with the weights: the crop is 95% of the shorter side.
constexpr int resized_side = 235;
constexpr std::array channel_mean{0.485f, 0.456f, 0.406f}, channel_deviation{0.229f, 0.224f, 0.225f};

constexpr int pixels = image_side * image_side;

/// How one axis of a picture maps to the central crop of the resized picture.
struct Axis {
    float scale, offset;

    Axis(int size, int shorter_side) {
        const double resized = std::floor(static_cast<double>(resized_side) * size / shorter_side);
        scale = static_cast<float>(resized / size);
        offset = static_cast<float>(std::nearbyint((resized - image_side) / 2));
    }
};

}  // namespace

Image load_picture(const std::string& path) {
    const std::string bytes = read_file(path);
    // stb reads more formats, but does not notice when a file of those is cut short.
    if (!bytes.starts_with("\xff\xd8") && !bytes.starts_with("\x89PNG"))
        refuse(path, "is not a JPEG or PNG picture");
    int width = 0, height = 0;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> picture(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), static_cast<int>(bytes.size()),
                              &width, &height, nullptr, image_channels),
        stbi_image_free);
    if (!picture) refuse(path, "is damaged, cut short or too large: {}", stbi_failure_reason());

    const Axis x(width, std::min(width, height)), y(height, std::min(width, height));
    std::vector<stbi_uc> crop(std::tuple_size_v<Image>);
    if (stbir_resize_subpixel(picture.get(), width, height, 0, crop.data(), image_side, image_side, 0,
                              STBIR_TYPE_UINT8, image_channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                              STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM, STBIR_FILTER_CATMULLROM,
                              STBIR_COLORSPACE_LINEAR, nullptr, x.scale, y.scale, x.offset, y.offset) == 0)
        refuse(path, "its {}x{} pixels could not be resized", width, height);

    Image image;
    for (int channel = 0; channel < image_channels; ++channel) {
        for (int pixel = 0; pixel < pixels; ++pixel) {
            const float value = static_cast<float>(crop[pixel * image_channels + channel]) / 255;
            image[channel * pixels + pixel] = (value - channel_mean[channel]) / channel_deviation[channel];
        }
    }
    return image;
}

Image load_raw_tensor(const std::string& path) {
    const std::string bytes = read_file(path);
    if (bytes.size() != sizeof(Image))
        refuse(path, "has {} bytes, but a raw f32 tensor of {}x{}x{} has {}", bytes.size(), image_channels,
               image_side, image_side, sizeof(Image));
    Image image;
    std::memcpy(image.data(), bytes.data(), sizeof image);
    return image;
}

}  // namespace resnet50
