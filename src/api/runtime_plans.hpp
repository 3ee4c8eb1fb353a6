// Run-time sizes. A request is planned anew for each shape that it meets, as if it had been made for that
// shape, and recent plans are kept. Planning is quick; the code is what takes time, and plans share that.
#pragma once

#include "api/description.hpp"
#include "core/lru_cache.hpp"

namespace epifuse::detail {

class RuntimePlans {
public:
    /// `declared` has no layout left open.
    explicit RuntimePlans(Description declared);

    /// For the smallest sizes that the request allows.
    std::shared_ptr<plan_state> plan_a_sample() const;
    /// Generates and keeps the code for every M, if N and K are known.
    void generate();
    /// With its code.
    std::shared_ptr<const plan_state> plan_for(const Arguments& args) const;

    struct SharedPlan {
        std::shared_ptr<const plan_state> plan;
        Dim rows;  ///< Of these arguments.
    };
    /// One that was made for more rows, and so for many sizes of M, if these arguments can use it.
    std::optional<SharedPlan> shared_plan_for(const Arguments& args) const;

private:
    struct Tensor {
        int key;
        std::string name;
        bool is_operand;
        Layout declared;
    };

    /// `outer` is for dst's run-time axes but its rows.
    std::shared_ptr<plan_state> plan_dense(Dim rows, Dim outer) const;
    /// With `rows`, each tensor that has dst's rows gets that many instead.
    std::shared_ptr<plan_state> plan_actual(const Arguments& args, std::optional<Dim> rows) const;
    std::shared_ptr<const plan_state> find_plan(const Arguments& args, std::optional<Dim> rows) const;

    Description declared_;
    std::vector<Tensor> tensors_;  ///< Those with a run-time size or stride.
    bool can_share_plans_;
    std::unordered_map<std::string, AnyCode> own_code_;
    mutable LruCache<plan_state> recent_;
};

}  // namespace epifuse::detail
