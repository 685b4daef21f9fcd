/* SPDX-License-Identifier: MIT */
/* Helpers for jansson. Its allocator belongs to the host program, so nothing that jansson made may
 * be given to free(), or to the caller. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

/* Compact text from malloc(), or NULL. */
char *text_from_json(const json_t *value);

/* A shallow copy, or NULL. json_copy() would leave out the members that it had no memory for. */
json_t *object_copy(json_t *object);

static inline const char *member_string(const void *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline int64_t member_integer(const void *object, const char *key, int64_t absent)
{
    json_t *value = json_object_get(object, key);

    return json_is_integer(value) ? json_integer_value(value) : absent;
}

static inline bool member_is_true(const void *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline json_t *member_at(const void *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}
