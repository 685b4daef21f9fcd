/* An EU instruction, decoded into one form for every generation. */
#pragma once

#include "base/error.h"
#include "hw/product.h"

#define ISA_COMPACT_BYTES 8
#define ISA_FULL_BYTES 16

/* Gen9's sends and sendsc are SEND and SENDC with a second source, and Xe3p's sendg and sendgx with
 * another kind of descriptor. bdpas is DPAS with scales. */
#define ISA_OPCODES(X)    \
    X(ILLEGAL, "illegal") \
    X(NOP, "nop")         \
    X(SYNC, "sync")       \
    X(WAIT, "wait")       \
    X(SEND, "send")       \
    X(SENDC, "sendc")     \
    X(JMPI, "jmpi")       \
    X(BRD, "brd")         \
    X(BRC, "brc")         \
    X(IF, "if")           \
    X(ELSE, "else")       \
    X(ENDIF, "endif")     \
    X(WHILE, "while")     \
    X(BREAK, "break")     \
    X(CONT, "cont")       \
    X(HALT, "halt")       \
    X(GOTO, "goto")       \
    X(JOIN, "join")       \
    X(CALL, "call")       \
    X(CALLA, "calla")     \
    X(RET, "ret")         \
    X(MOV, "mov")         \
    X(MOVI, "movi")       \
    X(SMOV, "smov")       \
    X(SEL, "sel")         \
    X(CSEL, "csel")       \
    X(CMP, "cmp")         \
    X(CMPN, "cmpn")       \
    X(NOT, "not")         \
    X(AND, "and")         \
    X(OR, "or")           \
    X(XOR, "xor")         \
    X(BFN, "bfn")         \
    X(SHR, "shr")         \
    X(SHL, "shl")         \
    X(ASR, "asr")         \
    X(ROR, "ror")         \
    X(ROL, "rol")         \
    X(BFREV, "bfrev")     \
    X(BFE, "bfe")         \
    X(BFI1, "bfi1")       \
    X(BFI2, "bfi2")       \
    X(LZD, "lzd")         \
    X(FBH, "fbh")         \
    X(FBL, "fbl")         \
    X(CBIT, "cbit")       \
    X(ADD, "add")         \
    X(ADD3, "add3")       \
    X(ADDC, "addc")       \
    X(SUBB, "subb")       \
    X(AVG, "avg")         \
    X(MUL, "mul")         \
    X(MAC, "mac")         \
    X(MACH, "mach")       \
    X(MACL, "macl")       \
    X(MULLH, "mullh")     \
    X(MAD, "mad")         \
    X(MADM, "madm")       \
    X(MATH, "math")       \
    X(FRC, "frc")         \
    X(RNDU, "rndu")       \
    X(RNDD, "rndd")       \
    X(RNDE, "rnde")       \
    X(RNDZ, "rndz")       \
    X(SRND, "srnd")       \
    X(DNSCL, "dnscl")     \
    X(LFSR, "lfsr")       \
    X(SHFL, "shfl")       \
    X(SAD2, "sad2")       \
    X(SADA2, "sada2")     \
    X(DP2, "dp2")         \
    X(DP3, "dp3")         \
    X(DP4, "dp4")         \
    X(DPH, "dph")         \
    X(LINE, "line")       \
    X(PLN, "pln")         \
    X(LRP, "lrp")         \
    X(DP4A, "dp4a")       \
    X(DPAS, "dpas")       \
    X(DPASW, "dpasw")

enum isa_opcode {
#define X(opcode, name) ISA_OP_##opcode,
    ISA_OPCODES(X)
#undef X
    ISA_OPCODE_COUNT
};

/* Type, name, bits. UV and V are immediates of eight 4-bit integers that execute as UW and W; VF
 * is one of four 8-bit floats that executes as F. NF is Gen11's accumulator at its own precision.
 * E2M1 to S2 are only sources of dpas, and results of dnscl. */
#define ISA_TYPES(X)    \
    X(NONE, "", 0)      \
    X(UB, "ub", 8)      \
    X(B, "b", 8)        \
    X(UW, "uw", 16)     \
    X(W, "w", 16)       \
    X(UD, "ud", 32)     \
    X(D, "d", 32)       \
    X(UQ, "uq", 64)     \
    X(Q, "q", 64)       \
    X(HF, "hf", 16)     \
    X(F, "f", 32)       \
    X(DF, "df", 64)     \
    X(BF, "bf", 16)     \
    X(TF32, "tf32", 32) \
    X(BF8, "bf8", 8)    \
    X(HF8, "hf8", 8)    \
    X(NF, "nf", 32)     \
    X(UV, "uv", 32)     \
    X(V, "v", 32)       \
    X(VF, "vf", 32)     \
    X(E2M1, "e2m1", 4)  \
    X(U4, "u4", 4)      \
    X(S4, "s4", 4)      \
    X(U2, "u2", 2)      \
    X(S2, "s2", 2)

enum isa_type {
#define X(type, name, bits) ISA_TYPE_##type,
    ISA_TYPES(X)
#undef X
    ISA_TYPE_COUNT
};

static inline unsigned isa_type_bits(enum isa_type type)
{
#define X(type, name, bits) bits,
    static const uint8_t sizes[] = {ISA_TYPES(X)};
#undef X
    return sizes[type];
}

enum isa_file {
    ISA_FILE_NONE, /* the instruction has no such operand */
    ISA_FILE_GRF,
    ISA_FILE_INDIRECT, /* the GRF, through a0 */
    ISA_FILE_IMMEDIATE,
    ISA_FILE_NULL,
    ISA_FILE_ADDRESS,        /* a0 */
    ISA_FILE_ACCUMULATOR,    /* acc0 and up; mme0 to mme7 are ISA_FIRST_MACRO_ACCUMULATOR and up */
    ISA_FILE_FLAG,           /* f0 to f3 */
    ISA_FILE_CHANNEL_ENABLE, /* ce0 */
    ISA_FILE_MESSAGE,        /* msg0 and up */
    ISA_FILE_STACK_POINTER,  /* sp */
    ISA_FILE_SCALAR,         /* s0, from Xe3 on */
    ISA_FILE_STATE,          /* sr0, sr1 */
    ISA_FILE_CONTROL,        /* cr0 */
    ISA_FILE_NOTIFICATION,   /* n0 */
    ISA_FILE_IP,
    ISA_FILE_THREAD_DEPENDENCY, /* tdr0 */
    ISA_FILE_TIMESTAMP,         /* tm0 */
    ISA_FILE_FLOW_CONTROL,      /* fc0 and up */
    ISA_FILE_DEBUG,             /* dbg0 */
    ISA_FILE_COUNT
};

#define ISA_FIRST_MACRO_ACCUMULATOR 8

/* Where madm, math.invm and math.rsqtm keep an operand's extra bits: ISA_MACRO_MME0 + 0 to 7. */
enum isa_macro {
    ISA_MACRO_NONE, /* not one of those instructions */
    ISA_MACRO_NOMME,
    ISA_MACRO_MME0,
};

/* Lane i is element (i / width) * vertical + (i % width) * horizontal. Every register operand has
 * a whole region, whatever its encoding leaves out; a destination's is <stride;1,0>. */
struct isa_region {
    uint8_t vertical, width, horizontal;
};

struct isa_operand {
    enum isa_file file;
    enum isa_type type;
    uint16_t number; /* of the register */
    uint8_t byte;    /* within the register */
    struct isa_region region;
    bool negate; /* for not, and, or and xor, it inverts the bits */
    bool absolute;
    uint8_t macro; /* enum isa_macro */

    /* ISA_FILE_INDIRECT: the operand starts at GRF byte a0.<address_word>:uw + address_offset.
     * With `address_per_row` (Vx1 and VxH), row r starts at the word `address_word + r` instead. */
    bool address_per_row;
    uint8_t address_word;
    int16_t address_offset;

    uint64_t immediate; /* the type's bits, zero-extended */
};

enum isa_predicate {
    ISA_PREDICATE_NONE,
    ISA_PREDICATE_LANE,
    ISA_PREDICATE_ANY_VERTICAL, /* across the same bit of f0.x and f1.x */
    ISA_PREDICATE_ALL_VERTICAL,
    ISA_PREDICATE_ANY, /* across each aligned run of `predicate_group` flag bits */
    ISA_PREDICATE_ALL,
};

/* These three have the hardware's values. Xe3p's tanh and sigmoid take those of fdiv and pow. */
enum isa_condition {
    ISA_CONDITION_NONE,
    ISA_CONDITION_EQ,
    ISA_CONDITION_NE,
    ISA_CONDITION_GT,
    ISA_CONDITION_GE,
    ISA_CONDITION_LT,
    ISA_CONDITION_LE,
    ISA_CONDITION_OVERFLOW = 8,
    ISA_CONDITION_UNORDERED,
    ISA_CONDITION_EARLY_OUT = 16, /* implied by math.invm and math.rsqtm */
};

enum isa_math {
    ISA_MATH_SIGMOID,
    ISA_MATH_INV,
    ISA_MATH_LOG,
    ISA_MATH_EXP,
    ISA_MATH_SQRT,
    ISA_MATH_RSQRT,
    ISA_MATH_SIN,
    ISA_MATH_COS,
    ISA_MATH_TANH,
    ISA_MATH_FDIV,
    ISA_MATH_POW,
    ISA_MATH_INT_DIVIDE, /* the quotient, and the remainder in the registers after it */
    ISA_MATH_INT_QUOTIENT,
    ISA_MATH_INT_REMAINDER,
    ISA_MATH_INVM,
    ISA_MATH_RSQRTM,
};

enum isa_sync {
    ISA_SYNC_NOP = 0,
    ISA_SYNC_ALL_READS = 2,
    ISA_SYNC_ALL_WRITES = 3,
    ISA_SYNC_FLUSH = 12,
    ISA_SYNC_FENCE = 13,
    ISA_SYNC_BARRIER = 14, /* src[0], unless null, is the named barrier's id */
    ISA_SYNC_HOST = 15,
};

/* The shared function that a message goes to. Its number differs between generations. */
enum isa_sfid {
    ISA_SFID_NULL,
    ISA_SFID_SAMPLER,
    ISA_SFID_GATEWAY,
    ISA_SFID_DC0,
    ISA_SFID_DC1,
    ISA_SFID_DC2,  /* on Gen8, the sampler cache's data port */
    ISA_SFID_DCRO, /* the constant cache */
    ISA_SFID_RENDER_CACHE,
    ISA_SFID_URB,
    ISA_SFID_THREAD_SPAWNER,
    ISA_SFID_VME,
    ISA_SFID_CRE,
    ISA_SFID_PIXEL_INTERPOLATOR,
    ISA_SFID_BTD,
    ISA_SFID_RAY_TRACING,
    ISA_SFID_UGM,
    ISA_SFID_UGML,
    ISA_SFID_TGM,
    ISA_SFID_SLM,
    ISA_SFID_COUNT
};

/* The payload is src[0] and then src[1], which is null if there is no second part. The lengths of
 * src[0] and dst are in the descriptor. From Xe3 on src[0] can be ISA_FILE_SCALAR: the bytes of s0
 * from `byte` on are then the numbers of the payload's registers. */
struct isa_send {
    enum isa_sfid sfid;
    bool sfid_in_register; /* Gen9 and Gen11: see isa_decode_sfid */
    bool end_of_thread;

    bool descriptor_in_register; /* a0.0:ud */
    uint32_t descriptor;

    /* An immediate has its bits where a register would, with 0 for SFID, EOT and src[1]'s length.
     * Beside a register, on Xe2 and later, `extended` holds the instruction's own offset bits. */
    bool extended_in_register; /* a0.<extended_dword>:ud */
    uint8_t extended_dword;
    uint32_t extended;
    bool extended_is_surface_offset; /* ExBSO: all of the register is a surface state's offset */

    bool src1_length_in_register; /* bits 10:6 of the extended descriptor, before Xe-LP 9:6 */
    uint8_t src1_length;

    /* sendg's descriptor has 47 bits, of which `extended` holds those from 32 on. It has no
     * lengths, and a0 has no part in it. Qwords of s0 give a base address or a surface state's, and
     * a sampler state's. A null src[0] stands for zeros. */
    bool is_general;
    bool reaches_all_registers; /* sendgx: all 512, and no other file */
    uint8_t src0_length;
    struct isa_send_scalar {
        bool is_present;
        uint8_t byte;
    } scalars[2];
};

/* Powers of two, as bytes with a bias of 127: one for each run of 32 elements of a column or row.
 */
struct isa_scales {
    bool are_present;
    uint8_t byte;
    uint16_t number;
};

/* dnscl converts two words of src[0] and two of src[1] to four bits each. */
struct isa_downscale {
    enum isa_type from, to;
    bool interleaves; /* a byte has one from each source, rather than both of one */
    bool fills_odd_bytes;
    bool is_stochastic; /* by the random bits of src[2] */
};

/* Align16 instructions become their Align1 equivalents. */
struct isa_instruction {
    enum isa_opcode opcode;
    uint8_t size_bytes;
    uint8_t lanes;      /* 1 to 32 */
    uint8_t first_lane; /* in the execution mask and the flag: M0, M4, ... M28 */
    bool no_mask;
    bool saturate;
    bool writes_accumulator; /* AccWrEn; always false from Xe-HPC on, which lacks the bit */

    enum isa_predicate predicate;
    uint8_t predicate_group; /* 2 to 32; 0 for all of the instruction's lanes (Xe-HPC and later) */
    bool predicate_inverted;
    enum isa_condition condition;
    uint8_t flag; /* in 16-bit halves: f1.0 is 2 */

    uint8_t source_count;
    struct isa_operand dst, src[3];

    union {
        enum isa_math math;
        enum isa_sync sync;
        uint8_t truth_table; /* bfn: bit (src0 | src1 << 1 | src2 << 2) is the result */
        uint8_t lfsr_bits;   /* of each of the registers in a dword */
        struct isa_downscale downscale;
        struct {
            uint8_t depth, repeat;
            bool chained;  /* {Atomic}: the next dpas does not wait for this one */
            bool forwards; /* {Fwd}: the result is the next one's src0 */
            bool is_scaled;
            struct isa_scales scales[2]; /* of src[1] and src[2] */
        } dpas;
        struct isa_send send;

        /* Offsets are in bytes from this instruction's own address, but calla's is from the
         * instruction base. If source_count is 1, src[0] holds the target instead (brc: JIP, and
         * UIP in the next dword), to which `jip` is then added: before Xe-LP, jmpi counts from
         * the next instruction. call and calla write dst; ret reads src[0]. */
        struct {
            int32_t jip, uip;
            bool control; /* BranchCtrl */
        } branch;
    };
};

/* Decodes the instruction at the start of `size` bytes of code. What is cut short, reserved or
 * unknown is an ERROR_FAULT that names the field. */
bool isa_decode(enum hw_isa isa, const uint8_t *code, size_t size, struct isa_instruction *out,
                struct error *error);

/* From the low four bits of an extended descriptor. False if that number is reserved. */
bool isa_decode_sfid(enum hw_isa isa, unsigned number, enum isa_sfid *sfid);

#define ISA_TEXT_BYTES 192

/* One line, close to the syntax of Intel's assembler. */
void isa_format(const struct isa_instruction *instruction, char text[static ISA_TEXT_BYTES]);

const char *isa_opcode_name(enum isa_opcode opcode);
const char *isa_type_name(enum isa_type type);
const char *isa_file_name(enum isa_file file);
const char *isa_math_name(enum isa_math math);
const char *isa_sfid_name(enum isa_sfid sfid);
