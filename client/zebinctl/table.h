/* Text in columns that are as wide as their contents. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

struct table {
    const char *const *headings; /* ends with NULL */
    const char *indent;
    const char **cells;
    size_t cell_count;
};

/* Cells fill the rows from left to right. */
void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* Adds a member of an object; "-" if it is absent. */
void table_add_member(struct table *table, const json_t *object, const char *key);

/* Prints nothing if there are no rows. The table is then empty. */
void table_print(struct table *table);

/* A value as a person reads it: lists are joined with spaces, and absence is "-". */
const char *json_display(const json_t *value);

static inline const char *json_member_text(const json_t *object, const char *key)
{
    return json_display(json_object_get(object, key));
}

static inline json_int_t json_member_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
