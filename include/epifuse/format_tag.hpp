/// @file
/// Names of memory layouts. `memory::desc::from_tag` takes any other as text.
#pragma once

#include <cstdint>
#include <string_view>

namespace epifuse::detail {

/// A tag's value is its own text, five bits a symbol, so the library parses tags and keeps no list of them.
/// The codes after those of the letters stand for `tag_block_sizes`.
inline constexpr std::string_view tag_symbols = " abcdefghijklABCDEFGHIJKL";
inline constexpr int tag_block_sizes[] = {2, 4, 8, 16, 32, 48, 64};  // NOLINT(*-avoid-c-arrays)
inline constexpr int tag_symbol_bits = 5;

constexpr std::uint64_t encode_tag(std::string_view text) {
    std::uint64_t code = 0;
    int number = 0;
    for (const char c : text) {
        if (c >= '0' && c <= '9') {
            number = number * 10 + (c - '0');
            continue;
        }
        if (number != 0) {
            std::uint64_t index = 0;
            while (tag_block_sizes[index] != number) ++index;
            code = (code << tag_symbol_bits) | (tag_symbols.size() + index);
            number = 0;
        }
        code = (code << tag_symbol_bits) | tag_symbols.find(c);
    }
    return code;
}

/// Known to users as `memory::format_tag`.
enum class format_tag : std::uint64_t {
    undef = 0,                ///< No layout.
    any = ~std::uint64_t{0},  ///< The primitive chooses; ask its descriptor what it chose.

    // Plain layouts, outermost axis first.
    a = encode_tag("a"),
    ab = encode_tag("ab"),
    ba = encode_tag("ba"),
    abc = encode_tag("abc"),
    acb = encode_tag("acb"),
    bac = encode_tag("bac"),
    bca = encode_tag("bca"),
    cab = encode_tag("cab"),
    cba = encode_tag("cba"),
    abcd = encode_tag("abcd"),
    adecb = encode_tag("adecb"),
    abdfce = encode_tag("abdfce"),
    adefcb = encode_tag("adefcb"),
    abdc = encode_tag("abdc"),
    acbd = encode_tag("acbd"),
    acdb = encode_tag("acdb"),
    adbc = encode_tag("adbc"),
    adcb = encode_tag("adcb"),
    bacd = encode_tag("bacd"),
    badc = encode_tag("badc"),
    bcad = encode_tag("bcad"),
    bcda = encode_tag("bcda"),
    bdac = encode_tag("bdac"),
    bdca = encode_tag("bdca"),
    cabd = encode_tag("cabd"),
    cadb = encode_tag("cadb"),
    cbad = encode_tag("cbad"),
    cbda = encode_tag("cbda"),
    cdab = encode_tag("cdab"),
    cdba = encode_tag("cdba"),
    dabc = encode_tag("dabc"),
    dacb = encode_tag("dacb"),
    dbac = encode_tag("dbac"),
    dbca = encode_tag("dbca"),
    dcab = encode_tag("dcab"),
    dcba = encode_tag("dcba"),
    abcde = encode_tag("abcde"),
    abced = encode_tag("abced"),
    abdec = encode_tag("abdec"),
    acbde = encode_tag("acbde"),
    acdeb = encode_tag("acdeb"),
    adebc = encode_tag("adebc"),
    bacde = encode_tag("bacde"),
    bcdea = encode_tag("bcdea"),
    cdeab = encode_tag("cdeab"),
    cdeba = encode_tag("cdeba"),
    decab = encode_tag("decab"),
    abcdef = encode_tag("abcdef"),
    abcdfe = encode_tag("abcdfe"),
    acbdef = encode_tag("acbdef"),
    abdefc = encode_tag("abdefc"),
    defcab = encode_tag("defcab"),
    abcdefg = encode_tag("abcdefg"),
    abcdegf = encode_tag("abcdegf"),
    abcdefgh = encode_tag("abcdefgh"),
    abcdefhg = encode_tag("abcdefhg"),
    abcdefghi = encode_tag("abcdefghi"),
    abcdefgih = encode_tag("abcdefgih"),
    abcdefghij = encode_tag("abcdefghij"),
    abcdefghji = encode_tag("abcdefghji"),
    abcdefghijk = encode_tag("abcdefghijk"),
    abcdefghikj = encode_tag("abcdefghikj"),
    abcdefghijkl = encode_tag("abcdefghijkl"),
    abcdefghijlk = encode_tag("abcdefghijlk"),

    // Blocked layouts. A capital letter is an axis in blocks; the blocks follow, outermost first.
    aB8b = encode_tag("aB8b"),
    aB16b = encode_tag("aB16b"),
    AB16a16b = encode_tag("AB16a16b"),
    AB32a32b = encode_tag("AB32a32b"),
    BA16a64b = encode_tag("BA16a64b"),
    aBc4b = encode_tag("aBc4b"),
    aBc8b = encode_tag("aBc8b"),
    aBc16b = encode_tag("aBc16b"),
    aBc32b = encode_tag("aBc32b"),
    ABc16a16b = encode_tag("ABc16a16b"),
    ABc32a32b = encode_tag("ABc32a32b"),
    ABc8b8a = encode_tag("ABc8b8a"),
    ABc16b16a = encode_tag("ABc16b16a"),
    aBcd4b = encode_tag("aBcd4b"),
    aBcd8b = encode_tag("aBcd8b"),
    aBcd16b = encode_tag("aBcd16b"),
    aBcd32b = encode_tag("aBcd32b"),
    ABcd16a16b = encode_tag("ABcd16a16b"),
    ABcd32a32b = encode_tag("ABcd32a32b"),
    ABcd8b8a = encode_tag("ABcd8b8a"),
    ABcd16b16a = encode_tag("ABcd16b16a"),
    aBcde4b = encode_tag("aBcde4b"),
    aBcde8b = encode_tag("aBcde8b"),
    aBcde16b = encode_tag("aBcde16b"),
    aBcde32b = encode_tag("aBcde32b"),
    ABcde16a16b = encode_tag("ABcde16a16b"),
    ABcde32a32b = encode_tag("ABcde32a32b"),
    ABcde8b8a = encode_tag("ABcde8b8a"),
    ABcde16b16a = encode_tag("ABcde16b16a"),
    aBC32b32c = encode_tag("aBC32b32c"),
    abCD32c32d = encode_tag("abCD32c32d"),

    // Activations: batch n, channels c, then depth, height and width; t is time.
    x = a,
    nc = ab,
    cn = ba,
    tn = ab,
    nt = ba,
    tnc = abc,
    ntc = bac,
    ncw = abc,
    nwc = acb,
    nchw = abcd,
    nhwc = acdb,
    chwn = bcda,
    ncdhw = abcde,
    ndhwc = acdeb,
    nCw4c = aBc4b,
    nCw8c = aBc8b,
    nCw16c = aBc16b,
    nCw32c = aBc32b,
    NCw16n16c = ABc16a16b,
    NCw32n32c = ABc32a32b,
    nChw4c = aBcd4b,
    nChw8c = aBcd8b,
    nChw16c = aBcd16b,
    nChw32c = aBcd32b,
    NChw16n16c = ABcd16a16b,
    NChw32n32c = ABcd32a32b,
    nCdhw4c = aBcde4b,
    nCdhw8c = aBcde8b,
    nCdhw16c = aBcde16b,
    nCdhw32c = aBcde32b,
    NCdhw16n16c = ABcde16a16b,
    NCdhw32n32c = ABcde32a32b,

    // Weights: groups g, output channels o, input channels i, then depth, height and width.
    oi = ab,
    io = ba,
    oiw = abc,
    owi = acb,
    wio = cba,
    iwo = bca,
    oihw = abcd,
    hwio = cdba,
    ohwi = acdb,
    ihwo = bcda,
    iohw = bacd,
    oidhw = abcde,
    dhwio = cdeba,
    odhwi = acdeb,
    iodhw = bacde,
    idhwo = bcdea,
    goiw = abcd,
    gowi = abdc,
    wigo = dcab,
    goihw = abcde,
    gohwi = abdec,
    hwigo = decab,
    giohw = acbde,
    goidhw = abcdef,
    godhwi = abdefc,
    giodhw = acbdef,
    dhwigo = defcab,
    gwio = encode_tag("adcb"),
    ghwio = adecb,
    gdhwio = adefcb,
    woi = cab,
    hwoi = encode_tag("cdab"),
    dhwoi = encode_tag("cdeab"),
    OIw8i8o = ABc8b8a,
    OIw16i16o = ABc16b16a,
    OIhw8i8o = ABcd8b8a,
    OIhw16i16o = ABcd16b16a,
    OIdhw8i8o = ABcde8b8a,
    OIdhw16i16o = ABcde16b16a,
};

}  // namespace epifuse::detail
