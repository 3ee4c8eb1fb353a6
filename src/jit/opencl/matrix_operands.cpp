#include "jit/opencl/matrix_operands.hpp"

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

/// Whether each step starts at a multiple of so many channels, counted from that of `first`.
bool starts_at_multiples(const Terms& terms, const MatrixArithmetic& arithmetic, Dim count, Dim first = 0) {
    return first % count == 0 && (arithmetic.run == terms.problem().k.size || arithmetic.run % count == 0);
}

/// Of the right size.
DataType word_of(int sub_group) { return sub_group == src_words ? DataType::s32 : DataType::bf16; }

std::optional<View> weights_in_words(const Terms& terms, const MatrixArithmetic& arithmetic, int sub_group,
                                     int set) {
    const View& elements = terms.weights(set).elements;
    const int channels = arithmetic.step() / sub_group;
    if (!is_stored_as(elements, arithmetic.weights) || !starts_at_multiples(terms, arithmetic, channels))
        return std::nullopt;
    return elements.in_words("channel", channels, word_of(sub_group));
}

}  // namespace

bool has_weights_in_blocks(const Terms& terms, const MatrixArithmetic& arithmetic, int sub_group) {
    const std::optional<View> words = weights_in_words(terms, arithmetic, sub_group, 0);
    if (!words) return false;
    const Axis columns = words->axis_of("column");
    // A block's columns past the last are padding, and it starts at a multiple of 4 bytes.
    return columns.step() == sub_group && even_run(columns, matrix_columns) == matrix_columns &&
           terms.problem().n.padded_size() % matrix_columns == 0 &&
           even_run(words->axis_of("word"), sub_group) == sub_group &&
           starts_at_multiples(terms, arithmetic, arithmetic.step()) &&
           weights_in_words(terms, arithmetic, src_words, 0);
}

MatrixOperands::MatrixOperands(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                               const MatrixArithmetic& arithmetic)
    : kernel_(kernel),
      tiling_(tiling),
      terms_(terms),
      arithmetic_(arithmetic),
      channels_in_a_word_(arithmetic.step() / tiling.tile.sub_group) {}

std::string_view MatrixOperands::word_type() const { return unsigned_type(word_of(tiling_.tile.sub_group)); }

bool MatrixOperands::src_starts_at_multiples(Dim count) const {
    return starts_at_multiples(terms_, arithmetic_, count,
                               tiling_.space.groups > 1 ? terms_.problem().k.size : 0);
}

Lanes MatrixOperands::column_lanes() const {
    Lanes lanes = tiling_.column_lanes(tiling_.space.columns());
    if (!lanes.are_ragged && !tiling_.tile.shares_weights) lanes.room.clear();
    return lanes;
}

std::optional<std::string> MatrixOperands::src_as_stored(const std::string& guard) const {
    const View& elements = terms_.src().elements;
    const int count = arithmetic_.step() / src_words;
    const std::optional<View> words = elements.in_words("src_channel", count, DataType::s32);
    if (!is_stored_as(elements, arithmetic_.src) || !words || !src_starts_at_multiples(count))
        return std::nullopt;
    const auto width = static_cast<int>(even_run(words->axis_of("word"), src_words));
    Lanes lanes{width, 1, {"word"}, src_starts_at_multiples(Dim{width} * count), guard};
    std::vector<std::string> pieces;
    for (int word = 0; word < src_words; word += width) {
        pieces.push_back(kernel_.open_value(vector_of("uint", width)));
        terms_.define_channel(kernel_, "first_channel");
        kernel_.line("const idx word = {} + {};", digit_of("src_channel", count, 0), word);
        kernel_.close_value(pieces.back(), load(kernel_, *words, lanes).widened("uint", width));
    }
    return fmt::format("(uint8)({})", fmt::join(pieces, ", "));
}

std::string MatrixOperands::load_src(bool is_whole) const {
    const std::string guard = terms_.taps().define_inputs(kernel_);
    if (const auto stored = is_whole ? src_as_stored(guard) : std::nullopt) return *stored;

    const std::string_view type = unsigned_type(arithmetic_.src.type);
    Lanes lanes{widest_vector, 1, {"channel", "src_channel"}, src_starts_at_multiples(widest_vector), guard};
    lanes.room = is_whole ? "" : "run_end - channel";
    lanes.are_ragged = !is_whole;
    const Formula decoder = decoder_of(terms_.src(), arithmetic_.src);
    const std::string piece = vector_of("uint", src_words * widest_vector / arithmetic_.step());
    std::vector<std::string> pieces;
    for (int channel = 0; channel < arithmetic_.step(); channel += widest_vector) {
        pieces.push_back(kernel_.open_value(piece));
        terms_.define_channel(kernel_, fmt::format("first_channel + {}", channel));
        Vector bits = decoder.bits(kernel_, lanes);
        // One element that serves all channels would serve those past the end too.
        if (bits.width == 1 && !is_whole)
            bits = {fmt::format("convert_{}({})", vector_of(type, widest_vector),
                                cleared_outside(kernel_, lanes, "uint", {"(uint)" + bits.text}).text),
                    widest_vector};
        kernel_.close_value(pieces.back(),
                            fmt::format("as_{}({})", piece, bits.widened(type, widest_vector)));
    }
    return fmt::format("(uint8)({})", fmt::join(pieces, ", "));
}

std::optional<std::string> MatrixOperands::weights_as_stored(int set) const {
    const int items = tiling_.tile.sub_group;
    const std::optional<View> words = weights_in_words(terms_, arithmetic_, items, set);
    if (!words) return std::nullopt;
    const bool is_block = has_weights_in_blocks(terms_, arithmetic_, items);
    kernel_.line("const idx word = {}{};", digit_of("first_channel", channels_in_a_word_, 0),
                 is_block ? "" : " + member");
    if (!is_block) return load(kernel_, *words, column_lanes()).widened(word_type(), matrix_columns);
    return fmt::format(
        "({0}16)(intel_sub_group_block_read{1}8({2}), intel_sub_group_block_read{1}8({2} + {3}))",
        word_type(), items == src_words ? "" : "_us", address_of(kernel_, *words),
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
