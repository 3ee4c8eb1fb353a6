#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

namespace files {

/// Throws a message that starts with the file's name.
template <class... Arguments>
[[noreturn]] void refuse(const std::string& path, fmt::format_string<Arguments...> cause,
                         Arguments&&... arguments) {
    throw std::runtime_error(path + ": " + fmt::format(cause, std::forward<Arguments>(arguments)...));
}

inline std::string read_file(const std::string& path) {
    std::error_code failure;
    const auto size = std::filesystem::file_size(path, failure);
    if (failure) refuse(path, "cannot be read as a file: {}", failure.message());
    std::string bytes(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
        refuse(path, "cannot be read: {}", std::strerror(errno));
    return bytes;
}

}  // namespace files
