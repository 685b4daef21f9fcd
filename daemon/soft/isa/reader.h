/* Reads and writes the named fields of one instruction. Private to the decoder. */
#pragma once

#include "soft/isa/encoding.h"

struct reader {
    unsigned __int128 bits;
    const struct encoding *encoding;
    const struct layout *layout;
    const struct opcode_encoding *opcode;
    bool was_compacted;
    struct error *error;
};

unsigned field_bits(const struct field *field);
uint64_t field_extract(const struct field *field, unsigned __int128 bits);

/* A field that this layout lacks has no bits, reads as 0, and ignores what is written. */
unsigned reader_bits(const struct reader *reader, enum field_id id);
uint64_t reader_get(const struct reader *reader, enum field_id id);
int64_t reader_get_signed(const struct reader *reader, enum field_id id);
void reader_set(struct reader *reader, enum field_id id, uint64_t value);

/* Each reports the field's name and value, and returns false. */
bool reader_reserved(const struct reader *reader, enum field_id id);
bool reader_refuse(const struct reader *reader, enum field_id id, const char *complaint);

static inline int64_t isa_sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
