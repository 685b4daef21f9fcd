/* Writes a decoded instruction as text. Subregisters count elements, as in Intel's syntax. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "soft/isa/operand.h"

struct line {
    char *text;
    size_t length;
};

const char *isa_opcode_name(enum isa_opcode opcode)
{
#define X(opcode, name) name,
    static const char *const names[] = {ISA_OPCODES(X)};
#undef X
    return names[opcode];
}

const char *isa_type_name(enum isa_type type)
{
#define X(type, name, bits) name,
    static const char *const names[] = {ISA_TYPES(X)};
#undef X
    return names[type];
}

const char *isa_file_name(enum isa_file file)
{
    static const char *const names[ISA_FILE_COUNT] = {
        [ISA_FILE_NONE] = "none",
        [ISA_FILE_GRF] = "r",
        [ISA_FILE_INDIRECT] = "r[]",
        [ISA_FILE_IMMEDIATE] = "immediate",
        [ISA_FILE_NULL] = "null",
        [ISA_FILE_ADDRESS] = "a",
        [ISA_FILE_ACCUMULATOR] = "acc",
        [ISA_FILE_FLAG] = "f",
        [ISA_FILE_CHANNEL_ENABLE] = "ce",
        [ISA_FILE_MESSAGE] = "msg",
        [ISA_FILE_STACK_POINTER] = "sp",
        [ISA_FILE_SCALAR] = "s",
        [ISA_FILE_STATE] = "sr",
        [ISA_FILE_CONTROL] = "cr",
        [ISA_FILE_NOTIFICATION] = "n",
        [ISA_FILE_IP] = "ip",
        [ISA_FILE_THREAD_DEPENDENCY] = "tdr",
        [ISA_FILE_TIMESTAMP] = "tm",
        [ISA_FILE_FLOW_CONTROL] = "fc",
        [ISA_FILE_DEBUG] = "dbg",
    };
    return names[file];
}

const char *isa_math_name(enum isa_math math)
{
    static const char *const names[] = {
        [ISA_MATH_INV] = "inv",           [ISA_MATH_LOG] = "log",
        [ISA_MATH_EXP] = "exp",           [ISA_MATH_SQRT] = "sqt",
        [ISA_MATH_RSQRT] = "rsqt",        [ISA_MATH_SIN] = "sin",
        [ISA_MATH_COS] = "cos",           [ISA_MATH_FDIV] = "fdiv",
        [ISA_MATH_POW] = "pow",           [ISA_MATH_INT_DIVIDE] = "idiv",
        [ISA_MATH_INT_QUOTIENT] = "iqot", [ISA_MATH_INT_REMAINDER] = "irem",
        [ISA_MATH_INVM] = "invm",         [ISA_MATH_RSQRTM] = "rsqtm",
        [ISA_MATH_TANH] = "tanh",         [ISA_MATH_SIGMOID] = "sigm",
    };
    return names[math];
}

const char *isa_sfid_name(enum isa_sfid sfid)
{
    static const char *const names[ISA_SFID_COUNT] = {
        [ISA_SFID_NULL] = "null",
        [ISA_SFID_SAMPLER] = "smpl",
        [ISA_SFID_GATEWAY] = "gtwy",
        [ISA_SFID_DC0] = "dc0",
        [ISA_SFID_DC1] = "dc1",
        [ISA_SFID_DC2] = "dc2",
        [ISA_SFID_DCRO] = "dcro",
        [ISA_SFID_RENDER_CACHE] = "rc",
        [ISA_SFID_URB] = "urb",
        [ISA_SFID_THREAD_SPAWNER] = "ts",
        [ISA_SFID_VME] = "vme",
        [ISA_SFID_CRE] = "cre",
        [ISA_SFID_PIXEL_INTERPOLATOR] = "pixi",
        [ISA_SFID_BTD] = "btd",
        [ISA_SFID_RAY_TRACING] = "rta",
        [ISA_SFID_UGM] = "ugm",
        [ISA_SFID_UGML] = "ugml",
        [ISA_SFID_TGM] = "tgm",
        [ISA_SFID_SLM] = "slm",
    };
    return names[sfid];
}

PRINTF_LIKE(2) static void add(struct line *line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length =
        vsnprintf(line->text + line->length, ISA_TEXT_BYTES - line->length, format, arguments);
    va_end(arguments);
    line->length = MIN(line->length + length, ISA_TEXT_BYTES - 1);
}

static void add_predicate(struct line *line, const struct isa_instruction *instruction)
{
    static const char *const names[] = {
        [ISA_PREDICATE_LANE] = "",    [ISA_PREDICATE_ANY_VERTICAL] = ".anyv",
        [ISA_PREDICATE_ANY] = ".any", [ISA_PREDICATE_ALL_VERTICAL] = ".allv",
        [ISA_PREDICATE_ALL] = ".all",
    };

    if (!instruction->predicate) {
        add(line, "%s", instruction->no_mask ? "(W) " : "");
        return;
    }
    add(line, "(%s%sf%u.%u%s", instruction->no_mask ? "W&" : "",
        instruction->predicate_inverted ? "~" : "", instruction->flag / 2, instruction->flag % 2,
        names[instruction->predicate]);
    if (instruction->predicate_group)
        add(line, "%uh", instruction->predicate_group);
    add(line, ") ");
}

static bool is_send(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_SEND || instruction->opcode == ISA_OP_SENDC;
}

static bool is_branch(const struct isa_instruction *instruction)
{
    return instruction->opcode >= ISA_OP_JMPI && instruction->opcode <= ISA_OP_RET;
}

static void add_opcode(struct line *line, const struct isa_instruction *instruction)
{
    if (is_send(instruction) && instruction->send.is_general)
        add(line, "sendg%s%s", instruction->send.reaches_all_registers ? "x" : "",
            instruction->opcode == ISA_OP_SENDC ? "c" : "");
    else if (isa_is_dpas(instruction) && instruction->dpas.is_scaled)
        add(line, "bdpas");
    else
        add(line, "%s", isa_opcode_name(instruction->opcode));
}

static void add_downscale(struct line *line, const struct isa_downscale *downscale)
{
    add(line, ".%sto%s.mode%d.%s", isa_type_name(downscale->from),
        downscale->to == ISA_TYPE_S4 ? "int4" : isa_type_name(downscale->to),
        downscale->interleaves + 2 * downscale->fills_odd_bytes,
        downscale->is_stochastic ? "srnd" : "rne");
}

static void add_mnemonic(struct line *line, const struct isa_instruction *instruction)
{
    static const char *const syncs[] = {
        [ISA_SYNC_NOP] = "nop",     [ISA_SYNC_ALL_READS] = "allrd", [ISA_SYNC_ALL_WRITES] = "allwr",
        [ISA_SYNC_FLUSH] = "flush", [ISA_SYNC_FENCE] = "fence",     [ISA_SYNC_BARRIER] = "bar",
        [ISA_SYNC_HOST] = "host",
    };

    add_opcode(line, instruction);
    if (instruction->opcode == ISA_OP_MATH)
        add(line, ".%s", isa_math_name(instruction->math));
    else if (instruction->opcode == ISA_OP_SYNC)
        add(line, ".%s", syncs[instruction->sync]);
    else if (instruction->opcode == ISA_OP_BFN)
        add(line, ".0x%02X", instruction->truth_table);
    else if (instruction->opcode == ISA_OP_SHFL)
        add(line, ".idx4");
    else if (instruction->opcode == ISA_OP_LFSR && instruction->lfsr_bits == 32)
        add(line, ".b32");
    else if (instruction->opcode == ISA_OP_LFSR)
        add(line, ".b%uv%u", instruction->lfsr_bits, 32 / instruction->lfsr_bits);
    else if (instruction->opcode == ISA_OP_DNSCL)
        add_downscale(line, &instruction->downscale);
    else if (isa_is_dpas(instruction))
        add(line, ".%ux%u", instruction->dpas.depth, instruction->dpas.repeat);
    else if (is_send(instruction) && !instruction->send.sfid_in_register)
        add(line, ".%s", isa_sfid_name(instruction->send.sfid));
    else if (is_branch(instruction) && instruction->branch.control)
        add(line, ".b");
}

static void add_location(struct line *line, const struct isa_operand *operand)
{
    unsigned element = operand->byte * 8 / isa_type_bits(operand->type);

    if (operand->file == ISA_FILE_INDIRECT)
        add(line, "r[a0.%u,%d]", operand->address_word, operand->address_offset);
    else if (operand->file == ISA_FILE_NULL)
        add(line, "null");
    else
        add(line, "%s%u", isa_file_name(operand->file), operand->number);

    if (operand->macro == ISA_MACRO_NOMME)
        add(line, ".nomme");
    else if (operand->macro)
        add(line, ".mme%u", operand->macro - ISA_MACRO_MME0);
    else if (operand->file != ISA_FILE_INDIRECT && operand->file != ISA_FILE_NULL)
        add(line, ".%u", element);
}

static void add_source(struct line *line, const struct isa_operand *operand)
{
    const struct isa_region *region = &operand->region;

    add(line, " %s%s", operand->negate ? "-" : "", operand->absolute ? "(abs)" : "");
    if (operand->file == ISA_FILE_IMMEDIATE) {
        add(line, "0x%" PRIX64, operand->immediate);
    } else {
        add_location(line, operand);
        if (operand->address_per_row)
            add(line, "<%u,%u>", region->width, region->horizontal);
        else
            add(line, "<%u;%u,%u>", region->vertical, region->width, region->horizontal);
    }
    add(line, ":%s", isa_type_name(operand->type));
}

static void add_dpas(struct line *line, const struct isa_instruction *instruction)
{
    for (unsigned i = 0; instruction->dpas.is_scaled && i < 2; i++) {
        const struct isa_scales *scales = &instruction->dpas.scales[i];

        if (scales->are_present)
            add(line, " r%u.%u:ub", scales->number, scales->byte);
        else
            add(line, " null:ub");
    }
    add(line, "%s%s", instruction->dpas.chained ? " {Atomic}" : "",
        instruction->dpas.forwards ? " {Fwd}" : "");
}

static void add_arithmetic(struct line *line, const struct isa_instruction *instruction)
{
    static const char *const conditions[] = {
        [ISA_CONDITION_EQ] = "eq",        [ISA_CONDITION_NE] = "ne",
        [ISA_CONDITION_GT] = "gt",        [ISA_CONDITION_GE] = "ge",
        [ISA_CONDITION_LT] = "lt",        [ISA_CONDITION_LE] = "le",
        [ISA_CONDITION_OVERFLOW] = "ov",  [ISA_CONDITION_UNORDERED] = "un",
        [ISA_CONDITION_EARLY_OUT] = "eo",
    };
    const struct isa_operand *dst = &instruction->dst;

    if (instruction->condition)
        add(line, " (%s)f%u.%u", conditions[instruction->condition], instruction->flag / 2,
            instruction->flag % 2);
    if (dst->file) {
        add(line, " %s", instruction->saturate ? "(sat)" : "");
        add_location(line, dst);
        add(line, "<%u>:%s", dst->region.vertical, isa_type_name(dst->type));
    }
    for (unsigned i = 0; i < instruction->source_count; i++)
        add_source(line, &instruction->src[i]);
    if (instruction->writes_accumulator)
        add(line, " {AccWrEn}");
    if (isa_is_dpas(instruction))
        add_dpas(line, instruction);
}

static void add_plain(struct line *line, const struct isa_operand *operand)
{
    if (!operand->file)
        return;
    add(line, " ");
    if (operand->file == ISA_FILE_SCALAR)
        add(line, "r[s0.%u]", operand->byte);
    else
        add_location(line, operand);
}

static void add_general_descriptor(struct line *line, const struct isa_send *send)
{
    for (unsigned i = 0; i < ARRAY_SIZE(send->scalars); i++) {
        if (send->scalars[i].is_present)
            add(line, " s0.%u", send->scalars[i].byte);
    }
    add(line, " 0x%" PRIX64, (uint64_t)send->extended << 32 | send->descriptor);
}

static void add_descriptors(struct line *line, const struct isa_send *send)
{
    add(line, " 0x%X", send->extended);
    if (send->extended_in_register)
        add(line, ":a0.%u", send->extended_dword);
    if (send->descriptor_in_register)
        add(line, " a0.0");
    else
        add(line, " 0x%X", send->descriptor);
}

static void add_send(struct line *line, const struct isa_instruction *instruction)
{
    const struct isa_send *send = &instruction->send;

    add_plain(line, &instruction->dst);
    add_plain(line, &instruction->src[0]);
    if (send->is_general)
        add(line, ":%u", send->src0_length);
    add_plain(line, &instruction->src[1]);
    if (!send->src1_length_in_register)
        add(line, ":%u", send->src1_length);

    if (send->is_general)
        add_general_descriptor(line, send);
    else
        add_descriptors(line, send);
    add(line, "%s%s", send->extended_is_surface_offset ? " {ExBSO}" : "",
        send->end_of_thread ? " {EOT}" : "");
}

static void add_branch(struct line *line, const struct isa_instruction *instruction)
{
    add_plain(line, &instruction->dst);
    add_plain(line, &instruction->src[0]);
    if (instruction->source_count)
        return;
    add(line, " %" PRId32, instruction->branch.jip);
    if (instruction->branch.uip)
        add(line, " %" PRId32, instruction->branch.uip);
}

void isa_format(const struct isa_instruction *instruction, char text[static ISA_TEXT_BYTES])
{
    struct line line = {.text = text};

    add_predicate(&line, instruction);
    add_mnemonic(&line, instruction);
    if (instruction->opcode == ISA_OP_ILLEGAL || instruction->opcode == ISA_OP_NOP)
        return;
    add(&line, " (%u|M%u)", instruction->lanes, instruction->first_lane);
    if (is_send(instruction))
        add_send(&line, instruction);
    else if (is_branch(instruction))
        add_branch(&line, instruction);
    else
        add_arithmetic(&line, instruction);
}
