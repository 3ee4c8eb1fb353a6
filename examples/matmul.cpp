#include <iostream>
#include <vector>

#include <epifuse/epifuse.hpp>

int main() try {
    using namespace epifuse;
    const engine cpu(engine::kind::cpu, 0);
    const auto matrix = [&](memory::dim rows, memory::dim columns, std::vector<float>& data) {
        return memory({{rows, columns}, memory::data_type::f32, memory::format_tag::ab}, cpu, data.data());
    };
    std::vector<float> a{1, 2, 3, 4, 5, 6}, b{1, -1, 0, 1, 2, -1}, d{1, 4}, c(4);
    const memory src = matrix(2, 3, a), weights = matrix(3, 2, b), divisors = matrix(2, 1, d),
                 dst = matrix(2, 2, c);

    // dst = relu(src * weights / divisors), with a divisor for each row, as one kernel.
    post_ops ops;
    ops.append_binary(algorithm::binary_div, divisors.get_desc());
    ops.append_eltwise(algorithm::eltwise_relu, 0, 0);
    primitive_attr attr;
    attr.set_post_ops(ops);
    const matmul layer(matmul::primitive_desc(cpu, src.get_desc(), weights.get_desc(), dst.get_desc(), attr));

    layer.execute(stream(cpu), {{EPIFUSE_ARG_SRC, src},
                                {EPIFUSE_ARG_WEIGHTS, weights},
                                {EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(0) | EPIFUSE_ARG_SRC_1, divisors},
                                {EPIFUSE_ARG_DST, dst}});
    std::cout << c[0] << ' ' << c[1] << ' ' << c[2] << ' ' << c[3] << '\n';  // 7 0 4 0
} catch (const epifuse::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
