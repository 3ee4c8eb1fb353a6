// Reading programs, from a command line or a batch file.
#include <cstdlib>

#include "helpers.hpp"

namespace epifuse::bench {
namespace {

Result run_program(const std::string& text) {
    return run_words({"--mode=L", "--matmul", "--epilogue=" + text, "2x3:3x4"});
}

TEST(ProgramText, DeclaresTensors) {
    const Problem problem = problem_of(
        "--matmul --epilogue='input a:bf16; input b:s8:per_tensor:bA4a; scalar s:f16 = 0.1; output pre:f16; "
        "output top:f32:3:abc:9x2x1; pre = acc + a; dst = pre * b * s; top = reduce_max(dst)' 2x3x4:2x4x5");
    const auto spec = [&](int index) { return problem.tensors.at(key::named(index)); };
    EXPECT_EQ(spec(0).dims, (Dims{1, 1, 1}));
    EXPECT_EQ(spec(0).type, DataType::bf16);
    EXPECT_EQ(spec(1).dims, (Dims{3, 5}));
    EXPECT_EQ(spec(1).tag, "bA4a");
    EXPECT_TRUE(spec(2).is_host_scalar);
    EXPECT_EQ(problem.program.tensors[2].value, 0.0999755859375);
    EXPECT_EQ(spec(3).dims, (Dims{2, 3, 5}));
    EXPECT_EQ(spec(4).dims, (Dims{2, 3, 1}));
    EXPECT_EQ(spec(4).strides, (Dims{9, 2, 1}));
    EXPECT_EQ(problem.program.tensors[4].reduced, reduction::max);
}

TEST(ProgramText, OnlyCommasOutsideParenthesesMakeAList) {
    EXPECT_EQ(cases_of("--matmul --epilogue=,'dst = max(acc, 1)','dst = clip(acc, 0, 6)' 1x1:1x1").size(), 3);
}

TEST(ProgramText, MistakesPointAtTheirColumn) {
    EXPECT_TRUE(run_program("dst =  (acc + * 2)")
                    .says("--epilogue: column 15: expected a value\n"
                          "  dst =  (acc + * 2)\n"
                          "                ^\n"));
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"dst = (acc + 1", "column 15: expected ')'"},
        {"dst = acc 1", "column 11: expected an operator or ';'"},
        {"dst = acc & 1", "column 11: expected an operator or ';'"},
        {"dst = 2x", "column 7: the value '2x' is not a number"},
        {"dst = 1e39", "column 7: the value '1e39' is not a number in the range of f32"},
        {"dst = acc \xE2\x88\x92 1", "column 11: this character is not ASCII"},
        {"dst", "column 4: expected '='; a program with spaces needs quotes"},
        {"dst = gelu_efr(acc)", "column 7: unknown function 'gelu_efr'; did you mean 'gelu_erf'?"},
        {"input bias:f32; dst = acc + bais",
         "column 29: 'bais' is neither an input nor assigned a value yet; did you mean 'bias'?"},
        {"inptu b:f32; dst = b", "column 1: unknown declaration 'inptu'; did you mean 'input'?"},
        {"input b:bfl6; dst = b", "column 9: unknown data type 'bfl6'; did you mean 'bf16'?"},
        {"input b; dst = b", "column 8: expected ':' and a data type"},
        {"input b:f32 = 1; dst = b", "column 13: expected ';'"},
        {"input acc:f32; dst = acc", "column 7: the name 'acc' is taken"},
        {"input b:f32; output b:f32; dst = b", "column 21: the name 'b' is taken"},
        {"input b:f32; b = 1; dst = b", "column 14: 'b' can only be read"},
        {"dst = max(acc)", "column 14: expected ',': max takes 2 arguments"},
        {"dst = relu(acc, 1, 2)", "column 18: expected ')': relu takes 1 or 2 arguments"},
        {"dst = pow(2, acc)", "column 14: expected a plain number"},
        {"dst = index(0.5)", "column 7: no tensor has an axis 0.5"},
        {"x = acc", "column 8: expected 'dst = ...'"},
        {"dst = acc; dst = 1", "column 12: 'dst' is written twice"},
        {"output m:f32; dst = acc", "column 8: the output 'm' is never written"},
        {"dst = acc; m = reduce_max(dst)",
         "column 16: a reduction must be all that is assigned to a declared output"},
        {"output m:f32; dst = acc; m = reduce_amax(dst)",
         "column 30: unknown reduction 'reduce_amax'; did you mean 'reduce_max'?"},
        {"output m:f32; dst = acc; m = reduce_sum(dst) / 4",
         "column 46: expected ';': nothing can be computed"},
    };
    for (const auto& [text, message] : mistakes) {
        const Result result = run_program(text);
        EXPECT_EQ(result.status, 2) << text;
        EXPECT_TRUE(result.says(message));
    }
}

TEST(ProgramText, RefusesDeepNestingButNotLength) {
    const auto repeated = [](const std::string& part, int count) {
        std::string text;
        while (count-- > 0) text += part;
        return text;
    };
    EXPECT_EQ(run_program("dst = " + repeated("(", 200) + "acc" + repeated(")", 200)).status, 0);
    EXPECT_EQ(run_program("dst = acc" + repeated(" + 1", 30000)).status, 0);
    for (const char* opening : {"(", "-", "!", "abs(", "1 + (", "pow(acc, "}) {
        const Result result = run_program("dst = " + repeated(opening, 100000));
        EXPECT_TRUE(result.says("nested more than 200 deep"));
        EXPECT_LT(result.output.size(), 400);
    }
}

TEST(ProgramText, ReadsTheSameHoweverABatchFileHoldsIt) {
    const Folder folder;
    const std::string repro = "--matmul --epilogue='g = max(acc, 1); dst = g + g' 2x3:3x4";
    for (const char* content : {
             "--epilogue='g = max(acc, 1); dst = g + g' 2x3:3x4",
             "--epilogue=\"g = max(acc,\t1);   dst = g + g\"\r\n2x3:3x4\r\n",
             "# it's two lines\n--epilogue='g = max(acc, 1);  # g's value\n    dst = g + g'\n2x3:3x4",
             "--epilogue='g = max(acc, 1); \\\r\n dst = g \\\n + g' \\\n 2x3:3x4",
             "--epilogue='\n  g = max(acc, 1);\n\n  dst = g + g\n' 2x3:3x4",
         }) {
        EXPECT_EQ(cases_of("--matmul --batch=" + folder.write("variant", content)).at(0).repro, repro)
            << content;
    }
}

TEST(ProgramText, AnOpenQuoteIsNamedWithItsLine) {
    const Folder folder;
    const std::string path =
        folder.write("open", "\n--epilogue='dst = acc 2x3:3x4\n--epilogue='dst = 1' 2x3:3x4");
    EXPECT_TRUE(
        run_line("--matmul --batch=" + path).says(path + ":2: --epilogue: the quote ' is not closed"));
}

TEST(ProgramText, AShellGivesTheReproLineBackAsTheSameCase) {
    const std::vector<std::string> typed = {
        "--matmul", "--epilogue=\n X = -acc*2;\\\n\tDST = select(!x || x < 1 && x > -1, 0, x);", "2x3:3x4"};
    Case first;
    read_command_line(typed).at(0).for_each_case([&](const Case& found) { first = found; });

    const Folder folder;
    const std::string words = folder.write("words", "");
    ASSERT_EQ(std::system(("printf '%s\\n' " + first.repro + " >" + words).c_str()), 0);
    std::vector<std::string> pasted;
    std::ifstream file(words);
    for (std::string word; std::getline(file, word);) pasted.push_back(word);
    ASSERT_EQ(pasted.size(), 3);
    read_command_line(pasted).at(0).for_each_case([&](const Case& found) {
        EXPECT_EQ(found.repro, first.repro);
        EXPECT_EQ(found.seed(), first.seed());
    });
}

}  // namespace
}  // namespace epifuse::bench
