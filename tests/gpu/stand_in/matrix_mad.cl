// The functions of cl_intel_subgroup_matrix_multiply_accumulate in plain OpenCL C, from revision 1.1.0 of its
// specification. SUB_GROUP is 8 or 16. With WRONG_ORDER they are faulty on purpose.
//
// Component m of `a` is row m of the first matrix, whose 32 bytes are spread over the items in order.
// `b` is the item's own column of the second matrix, and `acc` its column of the sums.

#define OVERLOADED __attribute__((overloadable))

#if SUB_GROUP == 8
#define WORD int
#define WORD8 int8
#define UNSIGNED_WORD uint
#define UNSIGNED_WORD8 uint8
uint word_of_row(uint share, uint word) { return intel_sub_group_shuffle(share, word); }
#else
#define WORD short
#define WORD8 short8
#define UNSIGNED_WORD ushort
#define UNSIGNED_WORD8 ushort8
uint word_of_row(uint share, uint word) {
    return (intel_sub_group_shuffle(share, 2 * word) & 0xffff) | intel_sub_group_shuffle(share, 2 * word + 1) << 16;
}
#endif

// Field `at` of a word, the lowest first.
int field_i8(uint word, int at) { return (char)(word >> 8 * at); }
int field_u8(uint word, int at) { return (uchar)(word >> 8 * at); }
float field_bf16(uint word, int at) { return as_float(word >> 16 * at << 16); }
float field_f16(uint word, int at) { return vload_half(at, (const half*)&word); }

#ifdef WRONG_ORDER
#define PARTNER(at) ((at) ^ 1)
#else
#define PARTNER(at) (at)
#endif

#define MATRIX_MAD(A, B, K, A_TYPE, A_TYPE8, B_TYPE8, SUM, SUM8)                                             \
    SUM OVERLOADED intel_sub_group_##A##_##B##_matrix_mad_k##K(A_TYPE a, B_TYPE8 b, SUM acc) {               \
        uint column[8];                                                                                      \
        vstore8(as_uint8(b), 0, column);                                                                     \
        /* Any other use is undefined. */                                                                    \
        if (get_sub_group_size() != SUB_GROUP || sub_group_reduce_add(1) != SUB_GROUP) return 12345;         \
        _Pragma("unroll 1") for (int word = 0; word < 8; ++word) {                                           \
            const uint row = word_of_row(a, word);                                                           \
            for (int at = 0; at < K / 8; ++at) acc += field_##A(row, at) * field_##B(column[word], PARTNER(at)); \
        }                                                                                                    \
        return acc;                                                                                          \
    }                                                                                                        \
    SUM8 OVERLOADED intel_sub_group_##A##_##B##_matrix_mad_k##K(A_TYPE8 a, B_TYPE8 b, SUM8 acc) {            \
        _Pragma("unroll 1") for (int row = 0; row < 8; ++row) {                                              \
            acc = (SUM8)(acc.s1234, acc.s567, intel_sub_group_##A##_##B##_matrix_mad_k##K(a.s0, b, acc.s0)); \
            a = a.s12345670;                                                                                 \
        }                                                                                                    \
        return acc;                                                                                          \
    }

MATRIX_MAD(i8, i8, 32, WORD, WORD8, int8, int, int8)
MATRIX_MAD(i8, u8, 32, WORD, WORD8, uint8, int, int8)
MATRIX_MAD(u8, i8, 32, UNSIGNED_WORD, UNSIGNED_WORD8, int8, int, int8)
MATRIX_MAD(u8, u8, 32, UNSIGNED_WORD, UNSIGNED_WORD8, uint8, int, int8)
MATRIX_MAD(bf16, bf16, 16, WORD, WORD8, int8, float, float8)
MATRIX_MAD(f16, f16, 16, WORD, WORD8, int8, float, float8)
