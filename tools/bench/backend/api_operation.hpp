// `Operation`, for any library with oneDNN's API.
#pragma once

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "bench/backend/operation.hpp"
#include "bench/backend/request.hpp"
#include "bench/data/buffer.hpp"
#include "bench/perf/stopwatch.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

template <class Api>
class ApiOperation final : public Operation {
public:
    /// `describe(engine)` makes the primitive descriptor. An empty one gives null.
    template <class Describe>
    static std::unique_ptr<Operation> create(const Problem& problem, const Describe& describe) {
        return translating_errors([&]() -> std::unique_ptr<Operation> {
            auto operation = std::make_unique<ApiOperation>(problem);
            const Stopwatch stopwatch;
            operation->descriptor_ = describe(operation->engine_);
            operation->times_.descriptor_milliseconds = stopwatch.milliseconds();
            if (!operation->descriptor_) return nullptr;
            operation->instantiate();
            return operation;
        });
    }

    explicit ApiOperation(Problem problem) : problem_(std::move(problem)) {}

    std::string implementation() const override { return descriptor_.impl_info_str(); }
    std::string explain() const override { return Api::explain(descriptor_); }
    CreationTimes creation_times() const override { return times_; }

    Storage storage(int tensor) const override {
        const TensorSpec& spec = problem_.tensors.at(tensor);
        if (spec.is_host_scalar) return {{{1}, {1}, {1}}, host_scalar_size(spec)};
        const Desc desc = argument(tensor).get_desc();
        if (spec.groups != 0) return {{spec.dims, spec.dims, {spec.dims.back(), 1}}, desc.get_size()};
        // oneDNN picks blocked layouts for 4-bit weights that its own reorder cannot fill. The driver can.
        const bool is_blocked_4_bit =
            info(spec.type).bits == 4 && desc.get_format_kind() == Memory::format_kind::blocked;
        const bool packed = key::is_weights(tensor) && spec.is_any() && !is_blocked_4_bit;
        return {layout_of(packed ? row_major_weights() : desc), desc.get_size(), packed};
    }

    void pack_weights(void* row_major, void* packed) override {
        translating_errors([&] {
            Memory from = make_memory(row_major_weights());
            Memory to = make_memory(argument(key::weights).get_desc());
            send(from, row_major);
            send(to, packed);
            typename Api::Reorder(from, to).execute(stream_, from, to);
            stream_.wait();
            fetch(to, packed);
        });
    }

    void bind(int tensor, void* data) override {
        const TensorSpec& spec = problem_.tensors.at(tensor);
        bound_[tensor] = data;
        if (!spec.is_host_scalar) return send(argument(tensor), data);
        const std::size_t size = host_scalar_size(spec);
        arguments_[keys_.at(tensor)] = size == 1   ? host_scalar<std::uint8_t>(spec, data)
                                       : size == 2 ? host_scalar<std::uint16_t>(spec, data)
                                                   : host_scalar<std::uint32_t>(spec, data);
    }

    void execute() override {
        primitive_.execute(stream_, arguments_);
        stream_.wait();
    }

    void fetch_outputs() override {
        for (const auto& [tensor, name] : problem_.outputs()) fetch(argument(tensor), bound_.at(tensor));
    }

private:
    using Engine = typename Api::Engine;
    using Memory = typename Api::Memory;
    using Desc = typename Memory::desc;

    template <class Action>
    static auto translating_errors(Action action) {
        try {
            return action();
        } catch (const typename Api::Error& refusal) {
            if (refusal.status == Api::unimplemented) throw NotCovered(refusal.what());
            if (refusal.status == Api::invalid_arguments) throw InvalidArguments(refusal.what());
            throw;
        }
    }

    const Memory& argument(int tensor) const { return arguments_.at(keys_.at(tensor)); }

    /// On the CPU a memory has no buffer of its own, and is pointed at the driver's.
    Memory make_memory(const Desc& desc) const {
        return problem_.on_gpu ? Memory(desc, engine_) : Memory(desc, engine_, nullptr);
    }

    void send(const Memory& to, void* data) const {
        if (!problem_.on_gpu) return to.set_data_handle(data);
        auto* const mapped = to.template map_data<std::byte>();
        std::copy_n(static_cast<const std::byte*>(data), to.get_desc().get_size(), mapped);
        to.unmap_data(mapped);
    }

    void send_offsets(const Memory& grouped) {
        if (!problem_.on_gpu) return grouped.set_data_handle(problem_.group_ends.data(), 1);
        auto* const mapped = grouped.template map_data<std::int32_t>(1);
        std::ranges::copy(problem_.group_ends, mapped);
        grouped.unmap_data(mapped, 1);
    }

    void fetch(const Memory& from, void* data) const {
        if (!problem_.on_gpu) return;
        auto* const mapped = from.template map_data<std::byte>();
        std::copy_n(mapped, from.get_desc().get_size(), static_cast<std::byte*>(data));
        from.unmap_data(mapped);
    }

    static std::size_t host_scalar_size(const TensorSpec& spec) { return (info(spec.type).bits + 7) / 8; }

    template <class Bits>
    static Memory host_scalar(const TensorSpec& spec, const void* data) {
        Bits bits = 0;
        std::memcpy(&bits, data, sizeof(bits));
        return Memory(describe<Api>(spec), bits);
    }

    static Layout layout_of(const Desc& desc) {
        return {desc.get_dims(), desc.get_padded_dims(), desc.get_strides(), desc.get_inner_blks(),
                desc.get_inner_idxs()};
    }

    Desc row_major_weights() const {
        const TensorSpec& weights = problem_.weights();
        return describe<Api>({weights.dims, weights.type, std::string("abcdefghijkl", weights.dims.size())});
    }

    /// A dst that is not written still carries the run-time sizes, or the offsets. Touching its memory
    /// faults.
    void add_unwritten_dst() {
        const Desc desc = describe_memory<Api>(problem_.dst());
        unwritten_dst_.emplace(desc.get_size(), Placement::all_guard);
        arguments_.emplace(
            key::dst, problem_.on_gpu ? make_memory(desc) : Memory(desc, engine_, unwritten_dst_->data()));
    }

    void instantiate() {
        const Stopwatch stopwatch;
        primitive_ = Api::make_primitive(problem_, descriptor_);
        times_.primitive_milliseconds = stopwatch.milliseconds();

        keys_ = Api::keys_of_named_tensors(problem_, descriptor_);
        for (const auto& [tensor, spec] : problem_.arguments()) {
            const int id = keys_.try_emplace(tensor, tensor).first->second;
            if (spec.is_host_scalar) continue;  // It holds its value, so `bind` makes it.
            const Desc desc = spec.is_any() ? descriptor_.query_md(Api::Query::exec_arg_md, id)
                                            : describe_memory<Api>(spec);
            arguments_.emplace(id, make_memory(desc));
        }
        if (!problem_.writes_dst() && (problem_.dst().runtime_axes != 0 || problem_.dst().groups != 0))
            add_unwritten_dst();
        for (const auto& [tensor, spec] : problem_.tensors)
            if (spec.groups != 0) send_offsets(arguments_.at(tensor == key::dst ? tensor : keys_.at(tensor)));
        if (problem_.modes.scratchpad == scratchpad_mode::user) {
            arguments_.emplace(EPIFUSE_ARG_SCRATCHPAD, Memory(descriptor_.scratchpad_desc(), engine_));
        }
    }

    Problem problem_;
    Engine engine_{problem_.on_gpu ? Engine::kind::gpu : Engine::kind::cpu, 0};
    typename Api::Stream stream_{engine_};
    typename Api::Descriptor descriptor_;
    typename Api::Primitive primitive_;
    std::map<int, int> keys_;  ///< The library's, by the driver's.
    std::unordered_map<int, Memory> arguments_;
    std::unordered_map<int, void*> bound_;
    std::optional<Buffer> unwritten_dst_;
    CreationTimes times_;
};

}  // namespace epifuse::bench
