// Runs the program that the variable RESNET50 names, as a user would.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>

#include <fmt/core.h>

#include "reference.hpp"

namespace resnet50_test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

constexpr double f32_tolerance = 1e-4;
constexpr std::size_t pixels = std::size_t{side} * side;

void write(const std::string& file, const std::string& bytes) {
    std::ofstream(file, std::ios::binary) << bytes;
}

std::string read(const std::string& file) {
    return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

/// What the program prints, which on success is its output and on failure its message.
std::string run(const std::string& arguments, int expected_status = 0) {
    const int status = std::system(("\"${RESNET50:?}\" " + arguments + " >output 2>message").c_str());
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == expected_status)
        << arguments << ": " << read("message");
    return read(expected_status == 0 ? "output" : "message");
}

std::vector<double> logits(const std::string& arguments) {
    std::istringstream lines(run("--logits weights " + arguments));
    return {std::istream_iterator<double>(lines), {}};
}

/// Writes a PNG file whose samples are `sample(channel, y, x)`.
void write_picture(const char* file, int width, int height, int channels, const auto& sample) {
    std::vector<unsigned char> bytes(std::size_t{1} * width * height * channels);
    for (int i = 0; i < std::ssize(bytes); ++i)
        bytes[i] = sample(i % channels, i / channels / width, i / channels % width);
    ASSERT_NE(stbi_write_png(file, width, height, channels, bytes.data(), 0), 0);
}

/// The input for a picture that needs no resizing.
std::vector<float> normalized(const auto& sample) {
    constexpr std::array mean{0.485f, 0.456f, 0.406f}, deviation{0.229f, 0.224f, 0.225f};
    std::vector<float> input;
    for (int c = 0; c < 3; ++c)
        for (int i = 0; i < side * side; ++i)
            input.push_back((sample(c, i / side, i % side) / 255.f - mean[c]) / deviation[c]);
    return input;
}

class ResNet50 : public testing::Test {
protected:
    static void SetUpTestSuite() {
        folder = testing::TempDir() + "resnet50.XXXXXX";
        ASSERT_NE(mkdtemp(folder.data()), nullptr);
        std::filesystem::current_path(folder);

        std::mt19937 random(1);
        std::vector<float> input(3 * pixels);
        std::ranges::generate(input, [&] { return std::normal_distribution<float>()(random); });
        expected = reference_logits(parameters, input);
        write("weights", serialize(parameters));
        write("input", {reinterpret_cast<const char*>(input.data()), input.size() * sizeof(float)});
    }
    static void TearDownTestSuite() { std::filesystem::remove_all(folder); }

    static std::string refusal_of_weights(const std::string& bytes) {
        write("bad", bytes);
        return run("--raw bad input", 1);
    }
    static std::string refusal_with(const std::string& name, const Parameter& parameter) {
        Parameters changed = parameters;
        changed[name] = parameter;
        return refusal_of_weights(serialize(changed));
    }
    static std::string refusal_of_edit(const std::string& from, const std::string& to) {
        std::string bytes = read("weights");
        return refusal_of_weights(bytes.replace(bytes.find(from), from.size(), to));
    }

    static inline std::string folder;
    static inline Parameters parameters;
    static inline std::vector<double> expected;
};

TEST_F(ResNet50, F32MatchesTheReference) {
    EXPECT_THAT(logits("--raw input"), Pointwise(DoubleNear(f32_tolerance), expected));
}

TEST_F(ResNet50, Bf16IsCloseButRounded) {
    const std::vector<double> result = logits("--bf16 --raw input");
    EXPECT_THAT(result, Pointwise(DoubleNear(0.05), expected));
    EXPECT_THAT(result, Not(Pointwise(DoubleNear(f32_tolerance), expected)));
}

TEST_F(ResNet50, NamesTheLikeliestClassFirst) {
    std::string names;
    for (int i = 0; i < classes; ++i) names += fmt::format(R"({0}"{1}":"thing {1}")", i == 0 ? "" : ",", i);
    write("labels", R"({"id2label":{)" + names + "}}");
    const auto best = std::ranges::max_element(expected);
    double total = 0;
    for (const double logit : expected) total += std::exp(logit - *best);

    const std::string output = run("--labels=labels --raw weights input");
    EXPECT_THAT(output, testing::StartsWith(fmt::format("{0:5.1f}%  class {1}: thing {1}\n", 100 / total,
                                                        best - expected.begin())));
    EXPECT_EQ(std::ranges::count(output, '\n'), 5);
    EXPECT_THAT(run("--time=3 --raw weights input"),
                testing::MatchesRegex("best [0-9.]+ ms, median [0-9.]+ ms\n"));
}

TEST_F(ResNet50, CropsTheCentreAndIgnoresAlpha) {
    const auto sample = [](int channel, int y, int x) { return (channel * 90 + x * y / 7 + x) % 256; };
    write_picture("rgba.png", 300, 235, 4, sample);
    const auto crop = normalized([&](int channel, int y, int x) { return sample(channel, y + 6, x + 38); });
    EXPECT_THAT(logits("rgba.png"), Pointwise(DoubleNear(f32_tolerance), reference_logits(parameters, crop)));
}

TEST_F(ResNet50, ResizesGreyPicturesOfAnySize) {
    const auto grey = [](int, int, int) { return 200; };
    const std::vector<double> of_grey = reference_logits(parameters, normalized(grey));
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 500}, {31, 17}, {640, 480}}) {
        write_picture("grey.png", width, height, 1, grey);
        EXPECT_THAT(logits("grey.png"), Pointwise(DoubleNear(f32_tolerance), of_grey))
            << width << 'x' << height;
    }
}

TEST_F(ResNet50, RefusesDamagedWeights) {
    const std::string whole = read("weights");
    EXPECT_THAT(run("--raw absent input", 1), HasSubstr("absent: cannot be read as a file: No such file"));
    EXPECT_THAT(refusal_of_weights(""), HasSubstr("bad: is not a safetensors file"));
    EXPECT_THAT(refusal_of_weights("<!DOCTYPE html>"), HasSubstr("is not a safetensors file"));
    EXPECT_THAT(refusal_of_weights(whole.substr(0, 100)), HasSubstr("is cut short: its header"));
    EXPECT_THAT(refusal_of_weights(whole.substr(0, whole.size() - 1)),
                HasSubstr("is cut short: layer4.2.conv3.weight"));
    EXPECT_THAT(refusal_of_edit("dtype", "dtipe"), HasSubstr("has a damaged header"));
    EXPECT_THAT(refusal_of_edit("[5]", "[6]"), HasSubstr("bn1.bias has the shape [6], which does not fit"));
}

TEST_F(ResNet50, RefusesOtherNetworks) {
    EXPECT_THAT(refusal_of_edit("F32", "F16"), HasSubstr("bn1.bias is F16"));
    EXPECT_THAT(refusal_of_edit("fc.bias", "fc.beta"), HasSubstr("has no tensor fc.bias"));
    EXPECT_THAT(refusal_with("layer3.6.bn1.bias", {{1}, {0}}),
                HasSubstr("also has the tensor layer3.6.bn1.bias"));
    EXPECT_THAT(refusal_with("fc.bias", {{2}, {0, 0}}), HasSubstr("fc.bias has the shape [2], not [10]"));
    EXPECT_THAT(refusal_with("fc.bias", {{classes}, std::vector(classes, NAN)}), HasSubstr("not finite"));
}

TEST_F(ResNet50, RefusesOtherBadArguments) {
    write_picture("whole.png", 40, 40, 3, [](int channel, int y, int x) { return channel + x * y; });
    write("half.png", read("whole.png").substr(0, 200));
    write("one_label", R"({"id2label":{"0":"thing"}})");
    EXPECT_THAT(run("weights half.png", 1), HasSubstr("half.png: is damaged, cut short"));
    EXPECT_THAT(run("weights input", 1), HasSubstr("input: is not a JPEG or PNG picture"));
    EXPECT_THAT(run("weights .", 1), HasSubstr("Is a directory"));
    EXPECT_THAT(run("--raw weights half.png", 1), HasSubstr("has 200 bytes"));
    EXPECT_THAT(run("--labels=half.png weights whole.png", 1), HasSubstr("half.png: is not a config.json"));
    EXPECT_THAT(run("--labels=one_label weights whole.png", 1), HasSubstr("names 1 classes"));
    EXPECT_THAT(run("--time=0 weights whole.png", 1), HasSubstr("--time takes a count"));
    EXPECT_THAT(run("--fast weights whole.png", 1), HasSubstr("unknown option --fast"));
    EXPECT_THAT(run("weights", 1), HasSubstr("two files are needed"));
}

}  // namespace
}  // namespace resnet50_test
