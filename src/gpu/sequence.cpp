#include "gpu/sequence.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/listings.hpp"

namespace epifuse::gpu {
namespace {

std::ptrdiff_t find_or_append(std::vector<int>& keys, int key) {
    const auto index = std::find(keys.begin(), keys.end(), key) - keys.begin();
    if (index == std::ssize(keys)) keys.push_back(key);
    return index;
}

bool has_gaps(const Layout& layout) {
    Dim elements = 1;
    for (const Axis& axis : layout.axes) elements *= axis.padded_size();
    return bytes_of(layout.type, elements) != layout.span_bytes();
}

}  // namespace

int Sequence::resolved(int key) const {
    for (auto renamed = renamings_.rbegin(); renamed != renamings_.rend(); ++renamed)
        if (renamed->contains(key)) key = renamed->at(key);
    return key;
}

void Sequence::with_keys(const Keys& renamed, const std::function<void()>& add_kernels) {
    renamings_.push_back(renamed);
    add_kernels();
    renamings_.pop_back();
}

void Sequence::add(std::string_view kind, opencl::Kernel kernel) {
    if (name_.empty()) name_after(kind);
    std::vector<int> tensors;
    for (const opencl::Kernel::Pointer& pointer : kernel.pointers()) {
        const int key = tensors.emplace_back(resolved(pointer.storage.key));
        ensure(key >= 0 || regions_.contains(key), "a kernel uses a temporary that has no place");
        if (key >= 0) find_or_append(arguments_, key);
    }
    launches_.push_back(
        {fmt::format("{}_{}", kind, launches_.size()), std::move(kernel), std::move(tensors)});
}

Sequence::Region& Sequence::add_region(int key, Dim bytes) {
    Region& region = regions_[key] = {scratch_bytes_, bytes};
    scratch_bytes_ += round_up(bytes, cache_line);
    if (scratch_bytes_ > target().largest_buffer)
        refuse_unimplemented(
            "the request needs {} bytes of scratch memory, and the largest buffer on {} has {}",
            scratch_bytes_, target().device_name, target().largest_buffer);
    return region;
}

opencl::Storage Sequence::add_temporary(std::string name, Dim bytes, std::optional<std::uint8_t> fill) {
    const int key = fresh_key();
    add_region(key, bytes).fill = fill;
    return {key, std::move(name)};
}

int Sequence::add_alias(const opencl::Storage& temporary, Dim first_byte) {
    const int key = fresh_key();
    regions_[key] = {regions_.at(temporary.key).byte + first_byte, 0};
    return key;
}

void Sequence::allow_copy(int key, const Layout& layout) {
    // An input may be dst itself, so dst stays where it is.
    if (key = resolved(key); key >= 0 && key != EPIFUSE_ARG_DST) copyable_.try_emplace(key, layout);
}

void Sequence::copy_surplus_arguments() {
    // Two are kept for the scratch buffer and the count of rows.
    const std::ptrdiff_t surplus = std::ssize(arguments_) + 2 - target().most_arguments;
    if (surplus <= 0) return;
    std::map<int, bool> is_written;
    for (const Launch& launch : launches_)
        for (std::size_t pointer = 0; pointer < launch.tensors.size(); ++pointer)
            is_written[launch.tensors[pointer]] |= launch.kernel.pointers()[pointer].is_written;
    // An output is copied back whole, which would undo what others wrote into its gaps.
    std::vector<std::pair<Dim, int>> by_size;
    for (const auto& [key, layout] : copyable_)
        if (is_written.contains(key) && !(is_written[key] && has_gaps(layout)))
            by_size.emplace_back(layout.span_bytes(), key);
    if (std::ssize(by_size) < surplus)
        refuse_unimplemented(
            "the request has {} tensors that must be a kernel's own arguments, and {} takes {}",
            arguments_.size() - by_size.size(), target().device_name, target().most_arguments - 2);
    std::sort(by_size.begin(), by_size.end());
    for (const auto& [bytes, key] : std::span(by_size).first(surplus))
        add_region(key, bytes).is_written = is_written[key];
}

void Sequence::finish() {
    copy_surplus_arguments();
    // The IR says where a product and a sum are rounded once.
    source_ = "#pragma OPENCL FP_CONTRACT OFF\n";
    for (Launch& launch : launches_) {
        std::vector<opencl::Place> places;
        for (const int key : launch.tensors) {
            const auto region = regions_.find(key);
            places.push_back(region == regions_.end() ? opencl::Place{key}
                                                      : opencl::Place{scratch_key, region->second.byte});
            find_or_append(launch.keys, places.back().key);
        }
        source_ += launch.kernel.print(launch.name, launch.keys, places);
    }
}

void Sequence::generate(const CodeSource& source) {
    code_ = source(device_.identity + source_, [&] { return device_.build(source_); });
}

void Sequence::execute(const backend::Stream* stream, backend::Storages arguments) const {
    const auto& queue = static_cast<const Queue&>(*stream->queue);
    std::vector<SharedBuffer> buffers;
    // A host scalar is copied, so that the caller may change it as soon as this returns.
    for (const backend::Storage* given : arguments)
        buffers.push_back(!given          ? nullptr
                          : given->buffer ? given->buffer
                                          : device_.make_buffer(given->scalar_bytes, given->data));
    // Each execution has its own, so that any number can be under way.
    const SharedBuffer scratch = scratch_bytes_ > 0 ? device_.make_buffer(scratch_bytes_, nullptr) : nullptr;
    const auto buffer_of = [&](int key) {
        if (key == scratch_key) return scratch.get();
        return buffers[std::find(arguments_.begin(), arguments_.end(), key) - arguments_.begin()].get();
    };
    for (const auto& [key, region] : regions_) {
        if (region.fill) queue.fill(*scratch, region.byte, region.bytes, *region.fill);
        if (key >= 0) queue.copy(*buffer_of(key), 0, *scratch, region.byte, region.bytes);
    }
    for (const Launch& launch : launches_) {
        std::vector<const Buffer*> given(launch.keys.size());
        std::transform(launch.keys.begin(), launch.keys.end(), given.begin(), buffer_of);
        const opencl::Kernel& kernel = launch.kernel;
        queue.launch(code_, launch.name, given, kernel.rows, kernel.groups, kernel.items);
    }
    for (const auto& [key, region] : regions_)
        if (region.is_written) queue.copy(*scratch, region.byte, *buffer_of(key), 0, region.bytes);
    queue.flush();
}

std::string Sequence::explain() const {
    const int matrix = target().matrix_sub_group;
    std::string text =
        fmt::format("device: {}, driver {}, {}\n", target().device_name, device_.driver_version,
                    matrix != 0               ? fmt::format("matrix engines for sub-groups of {}", matrix)
                    : target().has_sub_groups ? "Intel's sub-groups"
                                              : "portable kernels");
    text += description_;
    for (const Launch& launch : launches_)
        text += fmt::format("  launch: {}, {} work-groups of {} items\n", launch.name, launch.kernel.groups,
                            launch.kernel.items);
    return text + as_listing(fmt::format("OpenCL C:\n{}// The end of the source.\n", source_));
}

}  // namespace epifuse::gpu
