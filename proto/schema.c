#include "proto/schema.h"

#include <string.h>

#include "base/text.h"
#include "proto/base64.h"

/* Each level adds its own part of the path on the way out. */
#define INVALID(error, ...) FAIL(error, ERROR_INVALID_JOB, "", __VA_ARGS__)

static bool mistyped(const json_t *json, const char *expected, struct error *error)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "a list",       [JSON_STRING] = "a string",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a real number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",        [JSON_NULL] = "null",
    };

    return INVALID(error, "expected %s, not %s", expected, names[json_typeof(json)]);
}

static bool decode_unsigned(const json_t *json, uint64_t *value, struct error *error)
{
    if (!json_is_integer(json))
        return mistyped(json, "an integer", error);

    json_int_t number = json_integer_value(json);
    *value = number;
    return number >= 0 || INVALID(error, "%lld is negative", number);
}

static bool decode_dimensions(const json_t *json, struct dimensions *out, struct error *error)
{
    if (!json_is_array(json))
        return mistyped(json, "a list of one to three integers", error);

    size_t count = json_array_size(json);
    if (count < 1 || count > ARRAY_SIZE(out->values))
        return INVALID(error, "expected one to three dimensions, not %zu", count);
    for (out->count = 0; out->count < count; out->count++) {
        if (!decode_unsigned(json_array_get(json, out->count), &out->values[out->count], error))
            return false;
    }
    return true;
}

static bool decode_string(const json_t *json, bool is_name, const char **out, struct arena *arena,
                          struct error *error)
{
    if (!json_is_string(json))
        return mistyped(json, "a string", error);

    size_t length = json_string_length(json);
    if (is_name && length == 0)
        return INVALID(error, "a name cannot be empty");
    if (is_name && length > MAX_NAME_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "name-length",
                    "a name of %zu bytes is longer than the limit of %d", length, MAX_NAME_BYTES);
    *out = arena_strndup(arena, json_string_value(json), length);
    return true;
}

static bool decode_enum(const struct field *field, const json_t *json, unsigned *out,
                        struct arena *arena, struct error *error)
{
    const char *name = json_string_value(json), *known = field->choices[0];

    if (!name)
        return mistyped(json, "a string", error);
    for (*out = 0; *out < field->choice_count; ++*out) {
        if (!strcmp(name, field->choices[*out]))
            return true;
    }
    for (size_t i = 1; i < field->choice_count; i++)
        known = arena_printf(arena, "%s, %s", known, field->choices[i]);
    return INVALID(error, "\"%.64s\" is not one of: %s", name, known);
}

static bool decode_base64(const json_t *json, struct blob *out, struct arena *arena,
                          struct error *error)
{
    if (!json_is_string(json))
        return mistyped(json, "a string of base64", error);

    const char *text = json_string_value(json);
    size_t length = json_string_length(json), size = base64_decoded_size(text, length);
    uint8_t *bytes = arena_alloc_uninitialized(arena, size);
    *out = (struct blob){bytes, size};
    return base64_decode(bytes, text, length) || INVALID(error, "this is not valid base64");
}

static bool decode_item(const struct field *field, json_t *json, void *out, struct arena *arena,
                        struct error *error)
{
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)out = json_is_true(json);
        return json_is_boolean(json) || mistyped(json, "true or false", error);
    case FIELD_COUNT:
        ((struct count *)out)->given = true;
        return decode_unsigned(json, &((struct count *)out)->value, error);
    case FIELD_INTEGER:
        *(struct integer *)out = (struct integer){true, json_integer_value(json)};
        return json_is_integer(json) || mistyped(json, "an integer", error);
    case FIELD_REAL:
        *(struct real *)out = (struct real){true, json_number_value(json)};
        return json_is_number(json) || mistyped(json, "a number", error);
    case FIELD_NAME:
    case FIELD_STRING:
        return decode_string(json, field->kind == FIELD_NAME, out, arena, error);
    case FIELD_ENUM:
        return decode_enum(field, json, out, arena, error);
    case FIELD_BASE64:
        return decode_base64(json, out, arena, error);
    case FIELD_DIMENSIONS:
        return decode_dimensions(json, out, error);
    case FIELD_OBJECT:
        break;
    }
    return json_is_object(json) ? schema_decode(field->schema, json, out, arena, error)
                                : mistyped(json, "an object", error);
}

static bool decode_list(const struct field *field, const json_t *json, void *out,
                        struct arena *arena, struct error *error)
{
    static const size_t item_sizes[FIELD_OBJECT] = {
        [FIELD_COUNT] = sizeof(struct count),
        [FIELD_NAME] = sizeof(const char *),
    };

    if (!json_is_array(json))
        return mistyped(json, "a list", error);

    LIST_OF(char) list = {.count = json_array_size(json)};
    if (list.count > field->max_items)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, field->name,
                    "\"%s\" has %zu items, and the limit is %zu", field->name, list.count,
                    field->max_items);

    size_t item_size = field->kind == FIELD_OBJECT ? field->schema->size : item_sizes[field->kind];
    list.items = arena_alloc(arena, list.count, item_size);
    memcpy(out, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++) {
        if (!decode_item(field, json_array_get(json, i), list.items + i * item_size, arena,
                         error)) {
            error_nest_field(error, "[%zu]", i);
            return false;
        }
    }
    return true;
}

static bool decode_field(const struct field *field, json_t *json, void *object, struct arena *arena,
                         struct error *error)
{
    void *out = (char *)object + field->offset;

    if (field->max_items)
        return decode_list(field, json, out, arena, error);
    if (field->kind == FIELD_OBJECT) {
        void *inner = arena_alloc(arena, 1, field->schema->size);
        memcpy(out, &inner, sizeof inner);
        out = inner;
    }
    return decode_item(field, json, out, arena, error);
}

static const struct field *find_field(const struct schema *schema, const char *name,
                                      struct error *error)
{
    for (const struct field *field = schema->fields; field->name; field++) {
        if (field->name[0] == name[0] && !strcmp(field->name, name))
            return field;
    }

    struct near_name near = {.given = name};
    for (const struct field *field = schema->fields; field->name; field++)
        near_name_offer(&near, field->name);
    error_set(error, ERROR_INVALID_JOB, name, "unknown field \"%s\"%s", name,
              did_you_mean(&near, "\"%s\"", ""));
    return NULL;
}

bool schema_decode(const struct schema *schema, json_t *json, void *object, struct arena *arena,
                   struct error *error)
{
    uint32_t given = 0;

    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const struct field *field = find_field(schema, json_object_iter_key(at), error);
        json_t *value = json_object_iter_value(at);

        if (!field)
            return false;
        if (json_is_null(value))
            continue;
        given |= 1U << (field - schema->fields);
        if (!decode_field(field, value, object, arena, error)) {
            error_nest_field(error, "%s", field->name);
            return false;
        }
    }
    for (const struct field *field = schema->fields; field->name; field++, given >>= 1) {
        if (field->required && !(given & 1))
            return FAIL(error, ERROR_INVALID_JOB, field->name, "\"%s\" is missing", field->name);
    }
    return !schema->check || schema->check(object, error);
}
