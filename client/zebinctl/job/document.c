#include "zebinctl/job/document.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/data/element.h"
#include "zebinctl/process_arena.h"

static const struct tree_limits limits = {JOB_FILE_MAX_VALUES, JOB_FILE_MAX_ANCHORS};

static const char *file_name;
static const char *folder = "";

const struct tree_node *document_parse(const char *path, const char *bytes, size_t size)
{
    const char *slash = strrchr(path, '/');
    struct tree_problem problem;

    file_name = strcmp(path, "-") == 0 ? "standard input" : path;
    /* A shell's <(...) is in no folder that the user means. */
    if (slash && strncmp(path, "/dev/", strlen("/dev/")) != 0)
        folder = arena_strndup(&process_arena, path, slash + 1 - path);

    const struct tree_node *root = tree_parse(bytes, size, limits, &process_arena, &problem);
    if (!root)
        die_at(&(struct tree_node){.line = problem.line},
               problem.over_limit ? EXIT_LIMIT_EXCEEDED : EXIT_INVALID_JOB, "%s", problem.message);
    return root;
}

struct tree_node *document_parse_value(const char *what, const char *text)
{
    struct tree_node *node = ARENA_NEW(&process_arena, struct tree_node, 1);
    struct tree_problem problem;
    bool bare_list = strchr(text, ',') && !strchr("[{\"'", text[0]);
    const char *yaml = bare_list ? arena_printf(&process_arena, "[%s]", text) : text;
    const struct tree_node *parsed =
        tree_parse(yaml, strlen(yaml), limits, &process_arena, &problem);

    if (!parsed)
        die(EXIT_USAGE, "%s '%s': %s", what, text, problem.message);
    *node = *parsed;
    return node;
}

const char *node_location(const struct tree_node *node)
{
    return node && file_name ? arena_printf(&process_arena, "%s:%u: ", file_name, node->line) : "";
}

void die_at(const struct tree_node *node, enum exit_code code, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (node && file_name) {
        report_attach("file", json_text(file_name));
        report_attach("line", json_integer(node->line));
    }
    die(code, "%s%s", node_location(node), message);
}

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (strcmp(*names, name) == 0)
            return true;
    return false;
}

static const char *advice(const char *given, const char *const *names)
{
    struct near_name search = {.given = given};
    const char *all = "; expected one of:";

    for (; *names; names++) {
        near_name_offer(&search, *names);
        all = arena_printf(&process_arena, "%s %s%s", all, *names, names[1] ? "," : "");
    }
    if (strchr(given, ':'))
        return "; put a space after the colon";
    return arena_printf(&process_arena, "%s", did_you_mean(&search, "'%s'", all));
}

static const char *label(const struct tree_node *node)
{
    return node->key ? arena_printf(&process_arena, "'%s'", node->key) : "this";
}

static const char *found(const struct tree_node *node)
{
    if (node->kind == TREE_SCALAR)
        return arena_printf(&process_arena, "'%.60s'", node->text);
    return node->kind == TREE_LIST ? "a list" : "a map";
}

void node_check_keys(const struct tree_node *node, const char *what, const char *const *keys)
{
    if (node->kind != TREE_MAP)
        JOB_MISTAKE(node, "%s is a map with keys such as '%s', not %s", what, keys[0], found(node));
    TREE_FOR_EACH(child, node)
        if (!is_among(child->key, keys))
            JOB_MISTAKE(child, "%s has no key '%s'%s", what, child->key, advice(child->key, keys));
}

const char *node_text(const struct tree_node *node)
{
    if (node->kind != TREE_SCALAR)
        JOB_MISTAKE(node, "%s must be text, not %s", label(node), found(node));
    return node->text;
}

const char *node_choice(const struct tree_node *node, const char *const *choices)
{
    if (!is_among(node_text(node), choices))
        JOB_MISTAKE(node, "%s cannot be %s%s", label(node), found(node),
                    advice(node->text, choices));
    return node->text;
}

const char *node_path(const struct tree_node *node)
{
    const char *path = node_text(node);

    if (path[0] == '/' || strcmp(path, "-") == 0)
        return path;
    return arena_printf(&process_arena, "%s%s", folder, path);
}

bool node_bool(const struct tree_node *node)
{
    bool value;

    if (!tree_to_bool(node, &value))
        JOB_MISTAKE(node, "%s must be true or false, not %s", label(node), found(node));
    return value;
}

long double node_number(const struct tree_node *node)
{
    long double value;

    if (!number_parse(node->text, &value) || !isfinite(value))
        JOB_MISTAKE(node, "%s must be a finite number, not %s", label(node), found(node));
    return value;
}

uint64_t node_size(const struct tree_node *node, uint64_t least)
{
    long double value;

    if (!number_parse(node->text, &value) || !(value >= least && value <= INT64_MAX) ||
        value != truncl(value))
        JOB_MISTAKE(node, "%s must be a whole number from %" PRIu64 " to 2^63 - 1, not %s",
                    label(node), least, found(node));
    return (uint64_t)value;
}

const struct tree_node *node_member(const struct tree_node *map, const char *key)
{
    const struct tree_node *member = map ? tree_find(map, key) : NULL;

    return member && !tree_is_null(member) ? member : NULL;
}

const struct tree_node *node_one_of(const struct tree_node *map, const char *const *keys)
{
    const struct tree_node *chosen = NULL;

    for (; *keys; keys++) {
        const struct tree_node *member = node_member(map, *keys);

        if (member && chosen)
            JOB_MISTAKE(member, "give '%s' or '%s', not both", chosen->key, member->key);
        chosen = member ?: chosen;
    }
    return chosen;
}
