// An epilogue on top of OpenBLAS's sgemm: first on the whole product, then on each tile while it is in the
// cache.
#include <cblas.h>

#include <utility>
#include <vector>

#include "example.hpp"

using namespace epifuse;
using namespace example;

static void after_openblas() {
    const int m = 100, k = 96, n = 200, tile_rows = 32, tile_columns = 128;
    const memory a = random_tensor({m, k}), b = random_tensor({k, n}), bias = random_tensor({n}),
                 c(plain({m, n}), cpu()), norms(plain({m, 1}), cpu());
    const auto multiply = [&](int row, int column, int rows, int columns, float* sums, int row_stride) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, k, 1, data(a) + row * k, k,
                    data(b) + column, n, 0, sums, row_stride);
    };
    const auto check_and_clear = [&] {
        for (int i = 0; i < m; ++i) {
            double squares = 0;
            for (int j = 0; j < n; ++j) {
                const double expected = std::max(product(a, b, i, j) + data(bias)[j], 0.);
                expect_near("c", std::exchange(data(c)[i * n + j], NAN), expected);
                squares += expected * expected;
            }
            expect_near("a squared norm", std::exchange(data(norms)[i], NAN), squares);
        }
    };

    program p;
    const expression activated = relu(p.accumulator() + p.input("bias", bias.get_desc()));
    p.store("dst", activated);
    p.output("norms", norms.get_desc());
    p.reduce("norms", reduction::sum, square(activated));
    primitive_attr attr;
    attr.set_program(p);
    const epilogue::primitive_desc pd(cpu(), c.get_desc(), c.get_desc(), attr);
    const std::unordered_map<int, memory> args{
        {EPIFUSE_ARG_SRC, c}, {EPIFUSE_ARG_DST, c}, {p.key("bias"), bias}, {p.key("norms"), norms}};

    multiply(0, 0, m, n, data(c), n);
    epilogue(pd).execute(stream(cpu()), args);
    check_and_clear();

    tile_epilogue tiles(pd, tile_rows, tile_columns);
    std::vector<float> sums(std::size_t{tile_rows} * tile_columns);
    tiles.begin(args);
    for (int row = 0; row < m; row += tile_rows)
        for (int column = 0; column < n; column += tile_columns) {
            multiply(row, column, std::min(tile_rows, m - row), std::min(tile_columns, n - column),
                     sums.data(), tile_columns);
            tiles.apply(0, row, column, sums.data(), tile_columns);
        }
    tiles.finish();
    check_and_clear();
}

int main() { return run(after_openblas); }
