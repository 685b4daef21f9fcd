/* SPDX-License-Identifier: MIT */
/* Short names for writing schemas, for the files that hold them. */
#pragma once

#include "proto/schema.h"

/* clang-format off */

/* In each table, TYPE is the structure that it fills. */
#define SCHEMA(check, ...) {sizeof(TYPE), (const struct field[]){__VA_ARGS__, {0}}, check}
#define OPTIONAL(key, member, ...) {.name = key, .offset = offsetof(TYPE, member), __VA_ARGS__}
#define REQUIRED(key, member, ...) OPTIONAL(key, member, __VA_ARGS__, .required = true)

#define A(type) .kind = FIELD_##type
#define OBJECT(inner) A(OBJECT), .schema = &(inner)
#define ONE_OF(names) A(ENUM), .choices = (names), .choice_count = ARRAY_SIZE(names)
#define LIST(item, most) item, .max_items = (most)

/* clang-format on */
