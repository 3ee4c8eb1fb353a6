// Programs together with their arguments.
#pragma once

#include <sys/mman.h>

#include <random>

#include "support/tensors.hpp"

namespace epifuse::test {

inline constexpr memory::dim runtime = EPIFUSE_RUNTIME_DIM_VAL;

/// Values whose sums are not exact, so that their order shows.
inline memory noise(const memory::desc& desc) {
    std::minstd_rand bits(desc.get_size());
    std::vector<float> pattern(1009);
    for (float& value : pattern) value = std::uniform_real_distribution<float>(-1, 1)(bits);
    return filled(desc, pattern);
}

struct Bound {
    program code;
    Args args;

    expression input(const memory& tensor) {
        expression value = code.input(next_name(), tensor.get_desc());
        bind(tensor);
        return value;
    }
    void store(const memory& tensor, const expression& value) { code.store(output(tensor), value); }
    void reduce(const memory& tensor, reduction kind, const expression& value) {
        code.reduce(output(tensor), kind, value);
    }

    primitive_attr attr() const {
        primitive_attr with_program;
        with_program.set_program(code);
        return with_program;
    }

    memory multiply(const memory& src, const memory& weights, const memory& dst) const {
        return test::multiply(src, weights, dst, {{}, attr(), args});
    }
    /// As a standalone epilogue, without an accumulator if that is empty.
    memory apply(const memory& sums, const memory& dst) const {
        run(epilogue::primitive_desc(cpu(), sums ? sums.get_desc() : memory::desc(), dst.get_desc(), attr()),
            Chain{{}, {}, args}.with(sums, {}, dst));
        return dst;
    }
    memory evaluate(const expression& value, const memory::desc& dst) {
        code.store("dst", value);
        return apply({}, poisoned(dst));
    }

private:
    std::string next_name() const { return std::to_string(args.size()); }
    std::string bind(const memory& tensor) {
        std::string name = next_name();
        args[code.key(name)] = tensor;
        return name;
    }
    std::string output(const memory& tensor) {
        code.output(next_name(), tensor.get_desc());
        return bind(tensor);
    }
};

/// A buffer whose first bytes, a whole number of pages, fault when they are touched.
class UnreadableStart {
public:
    UnreadableStart(std::size_t unreadable, std::size_t bytes)
        : bytes_(bytes),
          data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        EXPECT_EQ(mprotect(data_, unreadable, PROT_NONE), 0);
    }
    ~UnreadableStart() { munmap(data_, bytes_); }
    UnreadableStart(const UnreadableStart&) = delete;
    UnreadableStart& operator=(const UnreadableStart&) = delete;

    void* data() const { return data_; }

private:
    std::size_t bytes_;
    void* data_;
};

}  // namespace epifuse::test
