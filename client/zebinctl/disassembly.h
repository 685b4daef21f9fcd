/* SPDX-License-Identifier: MIT */
/* Machine code as text, with its source lines. */
#pragma once

#include <jansson.h>

#include "zebin/program.h"

/* A list of {offset, instruction, file, line}, for a range of the code segment. The program must
 * not have been linked, so a field that a relocation fills shows its placeholder. */
json_t *disassemble(const struct program *program, const struct hw_product *product,
                    uint32_t code_offset, uint32_t code_bytes);

void disassembly_print(const json_t *instructions);
