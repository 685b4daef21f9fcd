#include "soft/isa/reader.h"

#include <inttypes.h>

static const struct field *find_in(const struct layout *layout, enum field_id id)
{
    for (; layout; layout = layout->parent)
        if (layout->fields[id].parts[0].count || layout->fields[id].removed)
            return &layout->fields[id];
    return NULL;
}

static const struct field *find(const struct reader *reader, enum field_id id)
{
    static const struct field absent;
    const struct field *field = find_in(reader->layout, id);

    if (!field && id < SLOT_DST)
        field = find_in(reader->encoding->basic, id);
    return field ?: &absent;
}

unsigned field_bits(const struct field *field)
{
    unsigned count = field->shift;

    for (unsigned i = 0; i < MAX_FIELD_PARTS; i++)
        count += field->parts[i].count;
    return count;
}

uint64_t field_extract(const struct field *field, unsigned __int128 bits)
{
    uint64_t value = field->implied;
    unsigned position = field->shift;

    for (unsigned i = 0; i < MAX_FIELD_PARTS && field->parts[i].count; i++) {
        uint64_t part = (uint64_t)(bits >> field->parts[i].low) & low_bits(field->parts[i].count);

        value |= part << position;
        position += field->parts[i].count;
    }
    return value;
}

unsigned reader_bits(const struct reader *reader, enum field_id id)
{
    return field_bits(find(reader, id));
}

uint64_t reader_get(const struct reader *reader, enum field_id id)
{
    return field_extract(find(reader, id), reader->bits);
}

int64_t reader_get_signed(const struct reader *reader, enum field_id id)
{
    unsigned bits = reader_bits(reader, id);

    return bits ? isa_sign_extend(reader_get(reader, id), bits) : 0;
}

void reader_set(struct reader *reader, enum field_id id, uint64_t value)
{
    const struct field *field = find(reader, id);
    unsigned __int128 rest = value >> field->shift;

    for (unsigned i = 0; i < MAX_FIELD_PARTS && field->parts[i].count; i++) {
        unsigned __int128 mask = low_bits(field->parts[i].count);

        reader->bits &= ~(mask << field->parts[i].low);
        reader->bits |= (rest & mask) << field->parts[i].low;
        rest >>= field->parts[i].count;
    }
}

bool reader_refuse(const struct reader *reader, enum field_id id, const char *complaint)
{
#define X(field, name) name,
    static const char *const instruction_names[] = {INSTRUCTION_FIELDS(X)};
    static const char *const operand_names[] = {OPERAND_FIELDS(X)};
#undef X
    static const char *const slots[] = {"Dst.", "Src0.", "Src1.", "Src2."};
    const char *slot = "", *name;

    if (id < SLOT_DST) {
        name = instruction_names[id];
    } else {
        slot = slots[(id - SLOT_DST) / OPERAND_FIELD_COUNT];
        name = operand_names[(id - SLOT_DST) % OPERAND_FIELD_COUNT];
    }
    return FAIL(
        reader->error, ERROR_FAULT, NULL, "illegal instruction: %s with %s%s %" PRIu64 " %s",
        isa_opcode_name(reader->opcode->opcode), slot, name, reader_get(reader, id), complaint);
}

bool reader_reserved(const struct reader *reader, enum field_id id)
{
    return reader_refuse(reader, id, "is reserved");
}
