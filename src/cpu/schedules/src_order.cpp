#include "cpu/schedules/src_order.hpp"

#include <cstring>

#include <epifuse/arguments.hpp>

#include "cpu/schedules/chain.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

/// `row` has one more element, a zero, which any index outside it reads.
template <class Element>
void pick_channels(const std::byte* row, std::span<const std::uint32_t> order, std::byte* to) {
    const auto* const elements = reinterpret_cast<const Element*>(row);
    std::ranges::transform(order, reinterpret_cast<Element*>(to),
                           [&](std::size_t index) { return elements[std::min(index, order.size())]; });
}

class OrderedCopy final : public Executable {
public:
    OrderedCopy(const x64::Target& target, SrcOrder order)
        : Executable(target),
          order_(std::move(order)),
          channels_(order_.sizes.back()),
          element_bytes_(bytes_of(order_.from.type)),
          copy_(buffer_of(EPIFUSE_ARG_DST)),
          src_(buffer_of(EPIFUSE_ARG_SRC)),
          orders_(buffer_of(EPIFUSE_ARG_SRC_ORDER)),
          ends_(order_.groups > 0 ? buffer_of(group_ends_key) : 0),
          indices_(order_.gathers_rows ? buffer_of(EPIFUSE_ARG_SRC_ROWS) : 0),
          row_(reserve((channels_ + 1) * element_bytes_)) {
        prepare_moves();
    }

    void generate(const CodeSource& /*source*/) override {}
    std::string explain() const override { return "src: copied with its channels in order\n"; }

private:
    void add_kernels(x64::Module& /*module*/) override {}

    void run(Buffers buffers) const override {
        const Dim rows = product(order_.sizes) / channels_;
        const auto parts =
            static_cast<int>(std::min<Dim>(rows, threads_for(real(rows * channels_), available_threads())));
        run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
            const Range mine = share(rows, parts, part);
            for (Dim row = mine.begin; row < mine.end; ++row) copy_row(row, workspace);
        });
    }

    void copy_row(Dim row, const Workspace& workspace) const {
        const auto integers = [&](int buffer) {
            return reinterpret_cast<const std::uint32_t*>(workspace.buffers[buffer]);
        };
        std::byte* const to = workspace.buffers[copy_] + row * channels_ * element_bytes_;
        const Dim group =
            std::upper_bound(integers(ends_), integers(ends_) + order_.groups, row) - integers(ends_);
        if (group > 0 && group == order_.groups) return void(std::memset(to, 0, channels_ * element_bytes_));

        const Layout& from = order_.from;
        const auto outer = std::span(order_.sizes).first(order_.sizes.size() - 1);
        std::array at = unravel(row, outer);
        if (order_.gathers_rows) at[0] = integers(indices_)[row];
        std::byte* const dense = row_.in(workspace.scratch);
        read_patch(workspace.buffers[src_],
                   {from.type,
                    from.offset(std::span(at).first(outer.size())),
                    Axis{},
                    from.axes.back(),
                    {0, 1},
                    {0, channels_}},
                   dense, channels_ * element_bytes_);
        std::memset(dense + channels_ * element_bytes_, 0, element_bytes_);
        const auto pick = element_bytes_ == 4   ? pick_channels<std::uint32_t>
                          : element_bytes_ == 2 ? pick_channels<std::uint16_t>
                                                : pick_channels<std::uint8_t>;
        pick(dense, {integers(orders_) + group * channels_, static_cast<std::size_t>(channels_)}, to);
    }

    SrcOrder order_;
    Dim channels_;
    int element_bytes_;
    /// Buffers.
    int copy_;
    int src_;
    int orders_;
    int ends_;
    int indices_;
    ScratchArea<> row_;
};

}  // namespace

std::unique_ptr<Executable> after_ordering_src(const SrcOrder& order, std::unique_ptr<Executable> product) {
    constexpr int copy = -EPIFUSE_ARG_SRC_ORDER;
    auto chain = std::make_unique<Chain>(product->target());
    chain->reserve_temporary(chain->buffer_of(copy),
                             row_major_layout(order.sizes, order.from.type).span_bytes());
    chain->add(std::make_unique<OrderedCopy>(chain->target(), order), {{EPIFUSE_ARG_DST, copy}});
    chain->add(std::move(product), {{EPIFUSE_ARG_SRC, copy}});
    return chain;
}

}  // namespace epifuse::cpu
