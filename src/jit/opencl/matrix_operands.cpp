#include "jit/opencl/matrix_operands.hpp"

#include <bit>
#include <numeric>

namespace epifuse::opencl {
namespace {

constexpr int src_words = matrix_step_bytes / 4;
constexpr int widest_vector = 16;

Formula decoder_of(Quantized tensor, const MatrixOperand& operand) {
    if (!operand.has_scale) tensor.scale.reset();
    if (!operand.has_zero_point) tensor.zero_point.reset();
    return decoding(tensor, operand.type, operand.is_exact);
}

bool is_stored_as(const View& elements, const MatrixOperand& operand) {
    return elements.type == operand.type && !operand.has_scale && !operand.has_zero_point;
}

/// How many neighbours along an axis are evenly spaced, if that divides `most`.
Dim even_run(const Axis& axis, Dim most) {
    return axis.blocks.empty() ? most : std::gcd(axis.blocks.front().size, most);
}

}  // namespace

MatrixOperands::MatrixOperands(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                               const MatrixArithmetic& arithmetic)
    : kernel_(kernel),
      tiling_(tiling),
      terms_(terms),
      arithmetic_(arithmetic),
      word_(tiling.tile.sub_group == src_words ? DataType::s32 : DataType::bf16),
      channels_in_a_word_(arithmetic.step() / tiling.tile.sub_group) {}

Lanes MatrixOperands::column_lanes() const {
    Lanes lanes = tiling_.column_lanes(tiling_.space.columns());
    if (!lanes.are_ragged) lanes.room.clear();
    return lanes;
}

bool MatrixOperands::starts_at_multiples(Dim count, Dim first) const {
    return first % count == 0 && (arithmetic_.run == terms_.problem().k.size || arithmetic_.run % count == 0);
}

std::optional<std::string> MatrixOperands::src_as_stored(const std::string& guard) const {
    const View& elements = terms_.src().elements;
    const int count = arithmetic_.step() / src_words;
    const Dim group = tiling_.space.groups > 1 ? terms_.problem().k.size : 0;
    const std::optional<View> words = elements.in_words("src_channel", count, DataType::s32);
    if (!is_stored_as(elements, arithmetic_.src) || !words || !starts_at_multiples(count, group))
        return std::nullopt;
    const auto width = static_cast<int>(even_run(words->axis_of("word"), src_words));
    Lanes lanes{width, 1, {"word"}, starts_at_multiples(Dim{width} * count, group), guard};
    std::vector<std::string> pieces;
    for (int word = 0; word < src_words; word += width) {
        pieces.push_back(kernel_.open_value(vector_of("uint", width)));
        terms_.define_channel(kernel_, "first_channel");
        kernel_.line("const idx word = (src_channel >> {}) + {};", std::countr_zero<unsigned>(count), word);
        kernel_.close_value(pieces.back(), load(kernel_, *words, lanes).widened("uint", width));
    }
    return fmt::format("(uint8)({})", fmt::join(pieces, ", "));
}

std::string MatrixOperands::load_src(bool is_whole) const {
    const std::string guard = terms_.taps().define_inputs(kernel_);
    if (const auto stored = is_whole ? src_as_stored(guard) : std::nullopt) return *stored;

    const std::string_view type = unsigned_type(arithmetic_.src.type);
    const Dim group = tiling_.space.groups > 1 ? terms_.problem().k.size : 0;
    Lanes lanes{
        widest_vector, 1, {"channel", "src_channel"}, starts_at_multiples(widest_vector, group), guard};
    lanes.room = is_whole ? "" : "run_end - channel";
    lanes.are_ragged = !is_whole;
    const Formula decoder = decoder_of(terms_.src(), arithmetic_.src);
    const std::string piece = vector_of("uint", src_words * widest_vector / arithmetic_.step());
    std::vector<std::string> pieces;
    for (int channel = 0; channel < arithmetic_.step(); channel += widest_vector) {
        pieces.push_back(kernel_.open_value(piece));
        terms_.define_channel(kernel_, fmt::format("first_channel + {}", channel));
        const Vector bits = decoder.bits(kernel_, lanes);
        kernel_.close_value(pieces.back(),
                            fmt::format("as_{}({})", piece, bits.widened(type, widest_vector)));
    }
    return fmt::format("(uint8)({})", fmt::join(pieces, ", "));
}

std::optional<std::string> MatrixOperands::weights_as_stored(int set) const {
    const View& elements = terms_.weights(set).elements;
    const std::optional<View> words = elements.in_words("channel", channels_in_a_word_, word_);
    if (!is_stored_as(elements, arithmetic_.weights) || !words ||
        !starts_at_multiples(channels_in_a_word_, 0))
        return std::nullopt;
    const int items = tiling_.tile.sub_group;
    const Axis columns = words->axis_of("column");
    // A block starts at a multiple of 4 bytes. Its columns past the last are padding.
    const bool is_block = columns.step() == items && even_run(columns, matrix_columns) == matrix_columns &&
                          terms_.problem().n.padded_size() % matrix_columns == 0 &&
                          even_run(words->axis_of("word"), items) == items &&
                          starts_at_multiples(arithmetic_.step(), 0) &&
                          elements.in_words("channel", arithmetic_.step() / src_words, DataType::s32);
    kernel_.line("const idx word = (first_channel >> {}){};", std::countr_zero<unsigned>(channels_in_a_word_),
                 is_block ? "" : " + member");
    if (!is_block) return load(kernel_, *words, column_lanes()).widened(word_type(), matrix_columns);
    return fmt::format(
        "({0}16)(intel_sub_group_block_read{1}8({2}), intel_sub_group_block_read{1}8({2} + {3}))",
        word_type(), word_ == DataType::s32 ? "" : "_us", address_of(kernel_, *words),
        items * matrix_columns / 2);
}

std::string MatrixOperands::load_weights(int set, bool is_whole) const {
    if (const auto stored = is_whole ? weights_as_stored(set) : std::nullopt) return *stored;

    const DataType type = arithmetic_.weights.type;
    const std::string words = vector_of(word_type(), matrix_columns);
    Lanes lanes = column_lanes();
    lanes.guard = is_whole ? "" : "channel < run_end";
    const Formula decoder = decoder_of(terms_.weights(set), arithmetic_.weights);
    std::vector<std::string> fields;
    for (int field = 0; field < channels_in_a_word_; ++field) {
        fields.push_back(kernel_.open_value(words));
        terms_.define_channel(kernel_,
                              fmt::format("first_channel + member * {} + {}", channels_in_a_word_, field));
        const std::string bits = decoder.bits(kernel_, lanes).widened(unsigned_type(type), matrix_columns);
        kernel_.close_value(fields.back(), fmt::format("convert_{}({}) << ({}){}", words, bits, word_type(),
                                                       field * bits_of(type)));
    }
    return fmt::format("{}", fmt::join(fields, " | "));
}

}  // namespace epifuse::opencl
