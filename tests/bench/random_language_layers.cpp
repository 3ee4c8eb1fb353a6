#include "random_language_layers.hpp"

#include <fmt/format.h>

#include <numeric>

#include "random_programs.hpp"

namespace epifuse::bench {
namespace {

class LayerDraw {
public:
    LayerDraw(std::uint64_t seed, Size size)
        : random_(seed),
          scale_(size == Size::large    ? 8
                 : size == Size::medium ? 3
                                        : 1) {}

    std::vector<std::string> draw() {
        is_gated_ = random_.one_in(4);
        args_ = {is_gated_ ? "--gated" : "--matmul"};
        unit_ = 8 * std::stoi(random_.pick({"1", "2", "4", "4", "4", "3", "16"}));
        units_ = random_.size(4 * scale_);
        const int columns = random_.magnitude(50 * scale_);
        const int rows = add_groups();
        add_types();
        add_epilogue({rows, columns});
        const int k = unit_ * units_;
        args_.push_back(fmt::format("{}x{}:{}{}x{}", rows, k,
                                    experts_ > 0 ? fmt::format("{}x", experts_) : "", k, columns));
        return args_;
    }

private:
    /// Returns the rows.
    int add_groups() {
        if (random_.one_in(2)) return random_.magnitude(20 * scale_);
        experts_ = random_.size(7);
        std::vector<int> sizes(experts_);
        for (int& size : sizes) size = random_.one_in(3) ? 0 : random_.magnitude(20 * scale_);
        ++sizes[random_.between(0, experts_ - 1)];
        args_.push_back(fmt::format("--grouped=0:{}:{}", experts_, fmt::join(sizes, "+")));
        if (random_.one_in(3)) args_.push_back(fmt::format("--gather-rows={}", random_.size(20)));
        return std::accumulate(sizes.begin(), sizes.end(), 0);
    }

    int group_along_k() {
        const int units = random_.one_in(2) ? 1 : random_.between(1, units_);
        return unit_ * (units_ % units == 0 ? units : units_);
    }

    std::string weights_factor(std::initializer_list<const char*> types) {
        const int mask = random_.one_in(4) ? random_.between(1, 3) : 3;
        const std::string type = random_.pick(types);
        const int group = group_along_k();
        const std::string columns = random_.pick({"1", "1", "1", "1", "4", "64"});
        // The experts are the first axis.
        const int by_expert = random_.one_in(5) ? 0 : 1;
        return fmt::format("wei:{}:{}:{}x{}", experts_ > 0 ? 2 * mask + by_expert : mask, type, group,
                           columns);
    }

    std::string src_factor(std::initializer_list<const char*> types, bool may_vary_along_k) {
        const int mask = may_vary_along_k ? random_.between(1, 3) : 1;
        const std::string type = random_.pick(types);
        return fmt::format("src:{}:{}:1x{}", mask, type, group_along_k());
    }

    void add_types() {
        const std::string src = random_.pick({"f32", "f32", "bf16", "s8", "s8", "u8"});
        const bool is_integer_src = src.ends_with('8');
        const std::string weights = is_integer_src || random_.one_in(2)
                                        ? random_.pick({"s4", "u4", "s8", "u8"})
                                        : random_.pick({"f4_e2m1", "f8_e4m3", "f8_e5m2", "bf16", "f32"});
        const bool are_integers = weights.size() == 2;
        args_.push_back(
            fmt::format("--dt={}:{}:{}", src, weights, random_.pick({"f32", "f32", "bf16", "s8"})));
        args_.push_back("--wtag=" + (random_.one_in(3) ? random_.tag(experts_ > 0 ? 3 : 2) : "any"));
        args_.emplace_back("--attr-fpmath=strict:true");
        const bool is_ordered = random_.one_in(6);
        if (is_ordered) args_.emplace_back("--attr-src-order=true");

        std::vector<std::string> scales;
        std::vector<std::string> zero_points;
        if (!random_.one_in(5)) scales.push_back(weights_factor({"f32", "f16", "f16", "bf16", "e8m0"}));
        if (are_integers && random_.one_in(2))
            zero_points.push_back(weights_factor({"u4", "u8", "s8", "s32", "f32", "f16"}));
        if (is_integer_src && random_.one_in(2)) scales.push_back(src_factor({"f32", "f16"}, !is_ordered));
        if (is_integer_src && random_.one_in(4))
            zero_points.push_back(src_factor({"s32", "u8"}, !is_ordered));
        if (!is_integer_src && (are_integers || weights == "f4_e2m1") && random_.one_in(2))
            args_.push_back("--attr-dynamic-src=" +
                            (random_.one_in(4) ? "row" : std::to_string(group_along_k())));
        args_.push_back(fmt::format("--attr-scales={}", fmt::join(scales, "+")));
        args_.push_back(fmt::format("--attr-zero-points={}", fmt::join(zero_points, "+")));
    }

    void add_epilogue(const Dims& dst) {
        if (random_.one_in(3))
            args_.insert(args_.end(), {"--bia-dt=f32", "--bia_mask=" + std::to_string(random_.mask(2))});
        if (!is_gated_ && random_.one_in(2))
            return args_.push_back("--attr-post-ops=" + random_.post_ops(dst));
        const Reach reach = random_.one_in(4)   ? Reach::rows
                            : random_.one_in(4) ? Reach::tables
                                                : Reach::element;
        args_.push_back("--epilogue=" + random_program(random_, dst, is_gated_ ? 2 : 1, reach));
    }

    RandomChoices random_;
    int scale_;
    std::vector<std::string> args_;
    bool is_gated_ = false;
    int experts_ = 0;
    /// K is so many units, and each group along it a whole number of them.
    int unit_ = 0;
    int units_ = 0;
};

}  // namespace

std::vector<std::string> random_language_layer(std::uint64_t seed, Size size) {
    return LayerDraw(seed, size).draw();
}

}  // namespace epifuse::bench
