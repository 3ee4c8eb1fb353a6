// What a primitive descriptor holds.
#pragma once

#include <mutex>

#include "api/state.hpp"
#include "request/primitives.hpp"

namespace epifuse::detail {

using Arguments = std::unordered_map<int, memory>;
class RuntimePlans;

struct Argument : backend::Argument {
    memory::desc desc;  ///< What the memory must have.
    /// In a plan that several sizes of M share. Whoever found the plan has checked the memory's descriptor.
    bool may_have_fewer_rows = false;
};

struct plan_state {
    primitive::kind kind = primitive::kind::undef;
    engine owner;
    /// A reorder whose src and dst are on two engines. Its owner is the CPU.
    bool crosses_engines = false;
    /// The groups of its grouped memory must hold all of dst's rows.
    bool needs_all_rows = false;
    attr_state attr;
    std::string name;
    std::vector<Argument> arguments;  ///< dst comes first.

    std::unique_ptr<backend::Executable> executable;  ///< Null if dst has no elements.
    /// For each buffer of the executable, its place in `arguments`; a temporary has that of dst.
    std::vector<std::size_t> buffer_sources;
    /// With run-time sizes: what makes the plans that run. This one is then a sample, for `explain`.
    std::shared_ptr<RuntimePlans> runtime;

    /// For the `FloatControl` of an execution on this thread.
    unsigned flushing() const;
    /// The primitives of one descriptor share its code, so this does its work once.
    void generate(const CodeSource& source) const;

private:
    mutable std::mutex generation_;
    mutable bool is_generated_ = false;
};

/// @name From handles to a request, and from that to a plan.
/// @{
request::Setting setting_of(const engine& owner, primitive::kind kind, const attr_state& attr);
request::Tensors tensors_of(const memory::desc& src, const memory::desc& weights, const memory::desc& bias,
                            const memory::desc& dst);
void check_forward(prop_kind direction);
std::shared_ptr<plan_state> make_plan(const engine& owner, request::Request request);
/// @}

const plan_state& plan_of(const primitive_desc& pd);

/// Left uninitialised where they are used: clearing them would take longer than a small matmul.
using StorageList = std::array<const backend::Storage*, backend::max_arguments>;
/// Checks `args` against the plan, and lists the executable's buffers in `room`.
backend::Storages collect_storages(const plan_state& plan, const Arguments& args, StorageList& room);
/// Null if the argument has no elements, or is unused.
const memory_state* find_memory(const Argument& argument, const Arguments& args);
[[noreturn]] void refuse_missing(const std::string& name, int key);

}  // namespace epifuse::detail
