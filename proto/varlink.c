#include "proto/varlink.h"

#include <stdio.h>
#include <string.h>

#include "proto/descriptions.h"

#define SERVICE "org.varlink.service"

const struct varlink_interface varlink_zebind_interface = {"io.zebind", DESCRIPTION_IO_ZEBIND};

static const struct varlink_interface service_interface = {SERVICE,
                                                           DESCRIPTION_ORG_VARLINK_SERVICE};

/* About what jansson takes for each, apart from the text of strings. */
enum {
    OBJECT_BYTES = 256,
    LIST_BYTES = 128,
    MEMBER_BYTES = 128,
};

/* Returns what follows the closing quote, or the end of the text. */
static const char *skip_string(const char *text)
{
    while (*text && *text != '"')
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return text + (*text != '\0');
}

struct varlink_shape varlink_shape_of(const struct stream_message *message)
{
    const char *text = message->text;
    struct varlink_shape shape = {0};

    for (size_t depth = 0; *text;) {
        char character = *text++;

        if (character == '"') {
            text = skip_string(text);
        } else if (character == ',') {
            shape.tree_bytes += MEMBER_BYTES;
        } else if (character == '}' || character == ']') {
            depth -= depth > 0;
        } else if (character == '{' || character == '[') {
            shape.tree_bytes += MEMBER_BYTES + (character == '{' ? OBJECT_BYTES : LIST_BYTES);
            depth++;
            shape.depth = MAX(shape.depth, depth);
        }
    }
    return shape;
}

static bool check_shape(struct varlink_shape shape, struct error *error)
{
    if (shape.depth > VARLINK_MAX_DEPTH)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "nesting", "the call is nested more than %d deep",
                    VARLINK_MAX_DEPTH);
    if (shape.tree_bytes > VARLINK_MAX_TREE_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "values",
                    "the call's JSON values would take %zu bytes, and the limit is %d",
                    shape.tree_bytes, VARLINK_MAX_TREE_BYTES);
    return true;
}

bool varlink_shape_fits(struct varlink_shape shape)
{
    return check_shape(shape, &(struct error){0});
}

static bool parse_json(struct varlink_call *call, const struct stream_message *message,
                       struct varlink_shape shape, struct error *error)
{
    json_error_t problem;

    if (message->too_long)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                    "the message is longer than %d bytes; send large data by descriptor",
                    STREAM_MAX_MESSAGE_BYTES);
    if (!check_shape(shape, error))
        return false;

    call->root = json_loadb(message->text, message->length, JSON_REJECT_DUPLICATES, &problem);
    if (!call->root)
        return FAIL(error, ERROR_INVALID_JOB, "", "the call cannot be read as JSON: %s, at byte %d",
                    problem.text, problem.position);
    if (!json_is_object(call->root))
        return FAIL(error, ERROR_INVALID_JOB, "", "a call must be a JSON object");
    return true;
}

static bool read_flag(bool *flag, const char *key, const json_t *value, struct error *error)
{
    *flag = json_is_true(value);
    return json_is_boolean(value) ||
           FAIL(error, ERROR_INVALID_JOB, key, "\"%s\" must be true or false", key);
}

static bool read_member(struct varlink_call *call, const char *key, json_t *value,
                        struct error *error)
{
    if (!strcmp(key, "method")) {
        call->method = json_string_value(value);
        return true;
    }
    if (!strcmp(key, "parameters")) {
        call->parameters = json_is_object(value) ? value : NULL;
        return call->parameters || json_is_null(value) ||
               FAIL(error, ERROR_INVALID_JOB, key, "\"parameters\" must be an object");
    }
    if (!strcmp(key, "more"))
        return json_is_null(value) || read_flag(&call->more, key, value, error);
    if (!strcmp(key, "oneway"))
        return json_is_null(value) || read_flag(&call->oneway, key, value, error);
    if (!strcmp(key, "upgrade"))
        return json_is_null(value) || json_is_false(value) ||
               FAIL(error, ERROR_INVALID_JOB, key, "no method upgrades the connection");
    return FAIL(error, ERROR_INVALID_JOB, key, "a call has no field \"%s\"", key);
}

bool varlink_parse_call(struct varlink_call *call, const struct stream_message *message,
                        struct varlink_shape shape, struct error *error)
{
    const char *key;
    json_t *value;

    *call = (struct varlink_call){0};
    if (!parse_json(call, message, shape, error))
        return false;
    json_object_foreach(call->root, key, value) {
        if (!read_member(call, key, value, error)) {
            call->oneway = json_is_true(json_object_get(call->root, "oneway"));
            return false;
        }
    }
    if (!call->method)
        return FAIL(error, ERROR_INVALID_JOB, "method", "a call needs a \"method\", as a string");
    if (message->too_many_fds)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "descriptors",
                    "the message has more descriptors than can be taken; the limit is %d",
                    STREAM_MAX_FDS);
    return true;
}

void varlink_begin_reply(struct writer *writer)
{
    static const char start[] = "{\"parameters\":{";

    writer_raw(writer, start, sizeof start - 1);
}

void varlink_end_reply(struct writer *writer, bool continues)
{
    static const char last[] = "}}", not_last[] = "},\"continues\":true}";

    writer_raw(writer, continues ? not_last : last, continues ? sizeof not_last : sizeof last);
}

void varlink_begin_named_error(struct writer *writer, const char *name)
{
    writer_begin_object(writer, NULL);
    writer_string(writer, "error", name);
    writer_begin_object(writer, "parameters");
}

void varlink_begin_error(struct writer *writer, const struct error *error)
{
    const char *subject_key = error_kind_subject_key(error->kind);
    char name[64];

    snprintf(name, sizeof name, "%s.%s", varlink_zebind_interface.name,
             error_kind_name(error->kind));
    varlink_begin_named_error(writer, name);
    if (subject_key)
        writer_string(writer, subject_key, error->subject);
    writer_string(writer, "message", error->message);
}

void varlink_write_error(struct writer *writer, const struct error *error)
{
    varlink_begin_error(writer, error);
    varlink_end_reply(writer, false);
}

/* The name is the client's, and is cut so that the reply stays short. */
static bool refuse(struct writer *writer, const char *error, const char *key, const char *name,
                   size_t length)
{
    varlink_begin_named_error(writer, error);
    writer_text(writer, key, name, MIN(length, KIB));
    varlink_end_reply(writer, false);
    return false;
}

static bool refuse_parameter(struct writer *writer, const char *name)
{
    return refuse(writer, SERVICE ".InvalidParameter", "parameter", name, strlen(name));
}

static bool refuse_interface(struct writer *writer, const char *name, size_t length)
{
    return refuse(writer, SERVICE ".InterfaceNotFound", "interface", name, length);
}

static bool takes_only(struct writer *writer, const struct varlink_call *call, const char *known)
{
    const char *key;
    json_t *value;

    json_object_foreach(call->parameters, key, value) {
        if (!known || strcmp(key, known) != 0)
            return refuse_parameter(writer, key);
    }
    return true;
}

static bool get_info(struct writer *writer, const struct varlink_interface *interface)
{
    varlink_begin_reply(writer);
    writer_string(writer, "vendor", "The zebind project");
    writer_string(writer, "product", "zebind");
    writer_string(writer, "version", ZEBIND_VERSION);
    writer_string(writer, "url", "man:zebind(8)");
    writer_begin_array(writer, "interfaces");
    writer_string(writer, NULL, interface->name);
    writer_string(writer, NULL, service_interface.name);
    writer_end_array(writer);
    varlink_end_reply(writer, false);
    return true;
}

static const struct varlink_interface *find_interface(const struct varlink_interface *own,
                                                      const char *name, size_t length)
{
    const struct varlink_interface *all[] = {own, &service_interface};

    for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
        if (strlen(all[i]->name) == length && !memcmp(all[i]->name, name, length))
            return all[i];
    }
    return NULL;
}

static bool get_description(struct writer *writer, const struct varlink_call *call,
                            const struct varlink_interface *interface)
{
    const char *name = json_string_value(json_object_get(call->parameters, "interface"));

    if (!name)
        return refuse_parameter(writer, "interface");
    interface = find_interface(interface, name, strlen(name));
    if (!interface)
        return refuse_interface(writer, name, strlen(name));

    varlink_begin_reply(writer);
    writer_string(writer, "description", interface->description);
    varlink_end_reply(writer, false);
    return true;
}

bool varlink_answer_service(struct writer *writer, const struct varlink_call *call,
                            const struct varlink_interface *interface)
{
    const char *method = call->method, *dot = strrchr(method, '.');

    if (!strcmp(method, SERVICE ".GetInfo"))
        return takes_only(writer, call, NULL) && get_info(writer, interface);
    if (!strcmp(method, SERVICE ".GetInterfaceDescription"))
        return takes_only(writer, call, "interface") && get_description(writer, call, interface);
    if (dot && !find_interface(interface, method, dot - method))
        return refuse_interface(writer, method, dot - method);
    return refuse(writer, SERVICE ".MethodNotFound", "method", method, strlen(method));
}
