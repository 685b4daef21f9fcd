/* JSON in, C structures out, as tables say. An error names the path to the field at fault. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"

enum {
    MAX_NAME_BYTES = 255
};

/* What each kind of field is decoded to follows its name. An absent or null one stays zeroed. */
enum field_kind {
    FIELD_BOOL,       /* bool */
    FIELD_COUNT,      /* struct count: an integer that is not negative */
    FIELD_INTEGER,    /* struct integer */
    FIELD_REAL,       /* struct real */
    FIELD_NAME,       /* const char *, of 1 to MAX_NAME_BYTES */
    FIELD_STRING,     /* const char * */
    FIELD_ENUM,       /* an enum: the index of one of the field's `choices` */
    FIELD_BASE64,     /* struct blob */
    FIELD_DIMENSIONS, /* struct dimensions */
    FIELD_OBJECT,     /* a pointer to the schema's structure; in a list, the structure itself */
};

struct count {
    bool given;
    uint64_t value;
};

struct integer {
    bool given;
    int64_t value;
};

struct real {
    bool given;
    double value;
};

struct blob {
    const uint8_t *bytes; /* NULL if it was not given */
    size_t size;
};

struct dimensions {
    unsigned count; /* 1 to 3 */
    uint64_t values[3];
};

#define LIST_OF(type) \
    struct {          \
        type *items;  \
        size_t count; \
    }

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset;
    bool required;
    const struct schema *schema;
    const char *const *choices;
    size_t choice_count;
    size_t max_items; /* if not 0, the field is a LIST_OF() its kind */
};

struct schema {
    size_t size;
    const struct field *fields; /* at most 32, then one with no name */
    /* Optional: the rules that span fields. */
    bool (*check)(const void *object, struct error *error);
};

/* Fills a zeroed object. It shares nothing with `json`, which may be NULL for an empty object. */
bool schema_decode(const struct schema *schema, json_t *json, void *object, struct arena *arena,
                   struct error *error);
