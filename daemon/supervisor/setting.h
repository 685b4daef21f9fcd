/* One value of the configuration, as a person writes it: "512MiB", "90s", "low". */
#pragma once

#include <stdio.h>

#include "base/macro.h"

enum setting_kind {
    SETTING_NUMBER,
    SETTING_BYTES,
    SETTING_MILLISECONDS,
    SETTING_SWITCH,
    SETTING_CHOICE,
};

/* Every value is a uint64_t, at `offset` in its structure. A table ends with a null key. */
struct setting {
    const char *key;
    enum setting_kind kind;
    size_t offset;
    uint64_t least, most;
    const char *const *choices; /* ends with NULL; the value is an index */
};

/* What "100%" stands for: the machine's memory, or the control group's if that is less. */
uint64_t setting_all_memory_bytes(void);

const struct setting *setting_find(const struct setting *table, const char *key);

/* On failure, says in `expected` what the value must be. */
bool setting_parse(const struct setting *setting, const char *text, void *structure, char *expected,
                   size_t expected_size);

/* Writes the settings as lines of YAML. */
void settings_print(FILE *out, const char *indent, const struct setting *table,
                    const void *structure);
