/* From instructions to operations. Each of these checks all that can be known of its instruction
 * beforehand, and emits nothing if it fails. */
#pragma once

#include "soft/eu/op.h"

bool eu_translate(struct eu_builder *builder, struct isa_instruction *instruction,
                  struct error *error);

bool eu_translate_branch(struct eu_builder *builder, const struct isa_instruction *instruction,
                         struct error *error);
bool eu_translate_send(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error);
/* wait and sync. */
bool eu_translate_wait(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error);
bool eu_translate_dpas(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error);
