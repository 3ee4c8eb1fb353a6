#pragma once

#include <array>
#include <string>

namespace resnet50 {

inline constexpr int image_channels = 3;
inline constexpr int image_side = 224;

/// The network's input: normalised planes of red, green and blue.
using Image = std::array<float, image_channels * image_side * image_side>;

/// Decodes a JPEG or PNG file, and prepares it as timm does for these weights. Alpha is ignored.
Image load_picture(const std::string& path);

/// Reads a file that holds just the bytes of an `Image`.
Image load_raw_tensor(const std::string& path);

}  // namespace resnet50
