/* Reads a map of .ze_info into a struct, by a table of the attributes that it may have. */
#pragma once

#include "zebin/decoder.h"

/* An optional number that is absent, which the compiler also writes as -1. */
#define ABSENT UINT32_MAX

enum attribute_type {
    ATTRIBUTE_IGNORED, /* known to ask nothing of us */
    ATTRIBUTE_REFUSED, /* known to ask for what we lack, unless it is false or 0 */
    ATTRIBUTE_FLAG,    /* bool */
    ATTRIBUTE_NUMBER,  /* uint32_t */
    ATTRIBUTE_TRIPLE,  /* uint32_t[3] */
    ATTRIBUTE_CHOICE,  /* an enum: the index of its name */
    ATTRIBUTE_TEXT,    /* this and the rest: const struct tree_node * */
    ATTRIBUTE_LIST,
    ATTRIBUTE_MAP,
};

struct attribute {
    const char *name;
    enum attribute_type type;
    size_t offset;
    bool required;
    const char *const *choices;
    size_t choice_count;
    enum refusal refusal;
};

#define ATTRIBUTE(key, its_type, structure, member, ...)                                    \
    {                                                                                       \
        .name = (key), .type = ATTRIBUTE_##its_type, .offset = offsetof(structure, member), \
        __VA_ARGS__                                                                         \
    }
#define CHOICES(names) .choices = (names), .choice_count = ARRAY_SIZE(names)
#define IGNORED(key)                             \
    {                                            \
        .name = (key), .type = ATTRIBUTE_IGNORED \
    }
#define REFUSED(key, why)                                          \
    {                                                              \
        .name = (key), .type = ATTRIBUTE_REFUSED, .refusal = (why) \
    }

struct schema {
    const char *name;
    const struct attribute *attributes;
    size_t count;
    bool descriptive; /* no attribute here could change execution */
};

#define SCHEMA(its_name, table, ...)                                                       \
    {                                                                                      \
        .name = (its_name), .attributes = (table), .count = ARRAY_SIZE(table), __VA_ARGS__ \
    }

/* Members whose attribute is absent keep their value, as all do if the map is NULL. */
bool schema_read(struct decoder *decoder, const struct schema *schema, const struct tree_node *map,
                 void *structure);

/* What a list that is absent reads as. */
extern const struct tree_node empty_list;
