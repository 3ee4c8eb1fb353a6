// A kernel in OpenCL C, while it is being written.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <set>

#include "core/layout.hpp"

namespace epifuse::opencl {

/// A buffer, or a part of one.
struct Storage {
    int key;  ///< In the argument map. A temporary's is negative.
    std::string name;
};

/// Such as "float4", or "float" for a width of 1.
std::string vector_of(std::string_view type, int width);
/// The unsigned integer that holds an element, or two of 4 bits.
std::string_view unsigned_type(DataType type);
/// Those that are not empty, joined by &&.
std::string all_of(std::initializer_list<std::string_view> conditions);

/// The scalar condition that a comparison of vectors holds in some lane.
std::string in_any_lane(std::string_view comparison, int width);

/// `number` / `inner` % `size`, where the number is not negative. A size of 0 takes all that is left.
std::string digit_of(std::string_view number, Dim inner, Dim size);

/// A variable that counts to `size`.
struct Digit {
    std::string name;
    Dim size;
};

/// Where a storage lies among the buffers of a launch.
struct Place {
    int key;
    Dim byte = 0;
};

/// All coordinates and offsets have the type `idx`, which is as wide as the kernel's tensors need.
class Kernel {
public:
    struct Pointer {
        Storage storage;
        std::string_view type;
        bool is_written;
    };

    Kernel(Dim group_count, int item_count) : groups(group_count), items(item_count) {}

    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        append(fmt::format(format, std::forward<Args>(args)...));
    }
    /// Starts a block, after a head such as "if (x)".
    template <class... Args>
    void open(fmt::format_string<Args...> format, Args&&... args) {
        open_block(fmt::format(format, std::forward<Args>(args)...));
    }
    /// An empty condition holds.
    void open_if(const std::string& condition) {
        open_block(condition.empty() ? "" : "if (" + condition + ")");
    }
    void open_else(const std::string& condition);
    void close();

    std::string fresh_name() { return fmt::format("v{}", names_++); }
    /// These give the new variable's name.
    std::string constant(std::string_view type, std::string_view value);
    std::string variable(std::string_view type, std::string_view value);
    /// Starts a block that computes a new variable, whose name it gives.
    std::string open_value(std::string_view type);
    void close_value(std::string_view name, std::string_view value);
    /// Defines the digits of `number`, outermost first. The first that counts past 1 takes all that is left.
    void unravel(std::string_view number, std::span<const Digit> digits);
    void declare_local(std::string_view type, std::string_view name, Dim count);
    void declare_function(std::string prototype) { prototypes_.insert(std::move(prototype)); }
    /// The name of a pointer to elements of `type`, or to their bytes if they have 4 bits.
    std::string pointer(const Storage& storage, DataType type, bool is_written);
    /// Says that an `idx` may get so large.
    void reach(Dim index) { largest_index_ = std::max(largest_index_, index); }

    const std::vector<Pointer>& pointers() const { return pointers_; }
    /// The whole function. It takes the buffers with these `keys`, and then `rows` if that is set.
    /// `places` follow the pointers.
    std::string print(std::string_view name, std::span<const int> keys, std::span<const Place> places) const;

    Dim groups;
    int items;          ///< In each group.
    int sub_group = 0;  ///< Unless 0, the size that it needs.
    std::optional<Dim> rows;

private:
    void append(std::string_view text);
    void open_block(const std::string& head);

    std::set<std::string> prototypes_;
    std::set<std::string> locals_;
    std::string body_;
    std::vector<Pointer> pointers_;
    Dim largest_index_ = 0;
    std::size_t depth_ = 1;
    int names_ = 0;
};

}  // namespace epifuse::opencl
