// The kernels of one primitive, which run in order, and the temporaries between them.
#pragma once

#include <map>

#include "gpu/device.hpp"
#include "jit/opencl/kernel.hpp"

namespace epifuse::gpu {

class Sequence : public backend::Executable {
public:
    using Keys = std::map<int, int>;

    explicit Sequence(const Device& device) : device_(device) {}

    const Device& device() const { return device_; }
    const opencl::Target& target() const { return device_.target; }
    /// The first kernel's `kind` names the whole, unless another is given to `name_after`.
    void add(std::string_view kind, opencl::Kernel kernel);
    void name_after(std::string_view kind) { name_ = fmt::format("ocl:{}", kind); }
    /// The kernels that `add_kernels` adds find their tensors under other keys. Such calls may nest.
    void with_keys(const Keys& renamed, const std::function<void()>& add_kernels);
    /// It lasts for one execution, and starts with `fill` in each byte if that is given.
    opencl::Storage add_temporary(std::string name, Dim bytes, std::optional<std::uint8_t> fill = {});
    /// A key for the same temporary, from a multiple of 4 bytes on.
    int add_alias(const opencl::Storage& temporary, Dim first_byte);
    /// Lets a tensor go through a copy, should a kernel have more than the device takes as arguments.
    void allow_copy(int key, const Layout& layout);
    void describe(const std::string& text) { description_ += text; }
    /// Ends the planning.
    void finish();

    void generate(const CodeSource& source) override;
    void execute(const backend::Stream* stream, backend::Storages arguments) const override;
    const std::vector<int>& arguments() const override { return arguments_; }
    std::string name() const override { return name_; }
    backend::ScratchSize scratch_size() const override { return {scratch_bytes_, 0}; }
    std::string explain() const override;

private:
    /// A part of the one buffer that an execution allocates.
    struct Region {
        Dim byte;
        Dim bytes;
        std::optional<std::uint8_t> fill{};
        bool is_written = false;
    };
    struct Launch {
        std::string name;
        opencl::Kernel kernel;
        /// For each of the kernel's pointers.
        std::vector<int> tensors;
        /// For each of its buffers.
        std::vector<int> keys{};
    };
    static constexpr int scratch_key = INT32_MIN;

    int resolved(int key) const;
    int fresh_key() const { return scratch_key + 1 + static_cast<int>(regions_.size()); }
    Region& add_region(int key, Dim bytes);
    void copy_surplus_arguments();

    const Device& device_;
    /// Outermost first.
    std::vector<Keys> renamings_;
    std::vector<Launch> launches_;
    std::vector<int> arguments_;
    /// By key: the temporaries, and the copies of arguments.
    std::map<int, Region> regions_;
    std::map<int, Layout> copyable_;
    Dim scratch_bytes_ = 0;
    std::string name_;
    std::string description_;
    std::string source_;
    AnyCode code_;
};

}  // namespace epifuse::gpu
