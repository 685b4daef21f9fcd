/* SPDX-License-Identifier: MIT */
#include "zebinctl/disassembly.h"

#include <stdio.h>

#include "soft/isa/instruction.h"
#include "zebin/source.h"
#include "zebinctl/report.h"
#include "zebinctl/source_text.h"
#include "zebinctl/table.h"

static size_t without_padding(const uint8_t *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return size;
}

json_t *disassemble(const struct program *program, const struct hw_product *product,
                    uint32_t code_offset, uint32_t code_bytes)
{
    const uint8_t *code = program_unlinked_code(program, code_offset, code_bytes);
    json_t *list = json_array();
    const uint32_t end = code ? without_padding(code, code_bytes) : 0;

    for (uint32_t at = 0, size; at < end; at += size) {
        const struct source_line *line = program_find_line(program, code_offset + at);
        struct isa_instruction instruction;
        char text[ISA_TEXT_BYTES];
        struct error error;
        const bool is_valid =
            isa_decode(product->generation->isa, code + at, code_bytes - at, &instruction, &error);

        if (is_valid)
            isa_format(&instruction, text);
        size = is_valid ? instruction.size_bytes : ISA_FULL_BYTES;
        json_array_append_new(
            list,
            json_pack("{s:i, s:o, s:s*, s:o*}", "offset", at, "instruction",
                      is_valid ? json_string(text) : json_sprintf("(%s)", error.message), "file",
                      line ? line->file : NULL, "line", line ? json_integer(line->number) : NULL));
    }
    return list;
}

void disassembly_print(const json_t *instructions)
{
    const json_t *entry, *shown = NULL;
    size_t i;

    json_array_foreach(instructions, i, entry) {
        const json_t *file = json_object_get(entry, "file"), *line = json_object_get(entry, "line");

        if (file && !(json_equal(file, json_object_get(shown, "file")) &&
                      json_equal(line, json_object_get(shown, "line")))) {
            const char *text = source_text(json_string_value(file), json_integer_value(line));

            printf("  %s:%s:%s%s\n", json_display(file), json_display(line), *text ? " " : "",
                   text);
            shown = entry;
        }
        printf("    0x%04x  %s\n", (unsigned)json_member_integer(entry, "offset"),
               json_string_value(json_object_get(entry, "instruction")));
    }
    if (!shown)
        note_missing_lines();
}
