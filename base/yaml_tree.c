#include "base/yaml_tree.h"

#include <ctype.h>
#include <errno.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

/* libyaml is quadratic in these, before it gives any event that we could count. */
enum {
    MAX_TAG_DIRECTIVES = 16
};

struct anchor {
    const char *name;
    const struct tree_node *node;
    size_t node_count;
    const struct anchor *older;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const uint8_t *bytes;
    size_t size;
    struct tree_limits limits;
    size_t node_count;
    const struct anchor *anchors;
    unsigned anchor_count;
    struct arena *arena;
    struct tree_problem *problem;
};

static PRINTF_LIKE(3) void describe(struct reader *reader, unsigned line, const char *format, ...)
{
    va_list arguments;

    reader->problem->line = line;
    va_start(arguments, format);
    vsnprintf(reader->problem->message, sizeof reader->problem->message, format, arguments);
    va_end(arguments);
}

#define REFUSE(...) (describe(__VA_ARGS__), false)

static unsigned event_line(const struct reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static bool refuse_excess(struct reader *reader, size_t limit, const char *what)
{
    reader->problem->over_limit = true;
    return REFUSE(reader, event_line(reader), "more than %zu %s", limit, what);
}

static size_t count_occurrences(const uint8_t *bytes, size_t size, const char *text, size_t length)
{
    const uint8_t *end = bytes + size;
    size_t count = 0;

    for (; (bytes = memmem(bytes, end - bytes, text, length)); bytes++)
        count++;
    return count;
}

/* libyaml's own words for these do not name them. It notices on their line or the next. */
static const char *usual_cause(const struct reader *reader, unsigned line)
{
    static const char comment[] = "found a // comment; a comment starts with #";
    static const struct {
        const char *text;
        const char *cause;
    } causes[] = {
        {"\u00a0", "found a no-break space; use a plain one"},
        {"```", "found a Markdown fence; remove it"},
        {"// ", comment},
    };
    const uint8_t *start = reader->bytes, *end = start + reader->size;

    /* At the top, one becomes the start of a text that runs on for lines. */
    if (reader->size >= 2 && memcmp(start, "//", 2) == 0)
        return comment;
    for (unsigned number = 1; number <= line && start < end; number++) {
        const uint8_t *newline = memchr(start, '\n', end - start) ?: end;

        for (size_t i = 0; number + 1 >= line && i < ARRAY_SIZE(causes); i++)
            if (memmem(start, newline - start, causes[i].text, strlen(causes[i].text)))
                return causes[i].cause;
        start = newline + (newline < end);
    }
    return NULL;
}

static bool refuse_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    unsigned line = parser->problem_mark.line + 1;

    if (parser->error == YAML_MEMORY_ERROR)
        return REFUSE(reader, line, "out of memory");
    if (parser->error == YAML_READER_ERROR) {
        line +=
            count_occurrences(reader->bytes, MIN(parser->problem_offset, reader->size), "\n", 1);
        return REFUSE(reader, line, "%s; the text must be UTF-8, or UTF-16 with a byte-order mark",
                      parser->problem);
    }
    if (parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t')
        return REFUSE(reader, line, "found a tab; YAML is indented with spaces");
    const char *cause = usual_cause(reader, line);
    if (cause)
        return REFUSE(reader, line, "%s (%s)", cause, parser->problem);
    if (parser->context)
        return REFUSE(reader, line, "%s %s from line %zu", parser->problem, parser->context,
                      parser->context_mark.line + 1);
    return REFUSE(reader, line, "%s", parser->problem);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static bool count_nodes(struct reader *reader, size_t count)
{
    reader->node_count += count;
    return reader->node_count <= reader->limits.max_nodes ||
           refuse_excess(reader, reader->limits.max_nodes, "values");
}

static bool read_text(struct reader *reader, const char **text)
{
    const char *value = (const char *)reader->event.data.scalar.value;
    size_t length = reader->event.data.scalar.length;

    if (memchr(value, '\0', length))
        return REFUSE(reader, event_line(reader), "text holds a NUL character");
    *text = arena_strndup(reader->arena, value, length);
    return true;
}

static bool read_alias(struct reader *reader, struct tree_node *node)
{
    const char *name = (const char *)reader->event.data.alias.anchor;

    for (const struct anchor *anchor = reader->anchors; anchor; anchor = anchor->older) {
        if (strcmp(anchor->name, name) == 0) {
            *node = *anchor->node;
            node->key = NULL;
            node->next = NULL;
            return count_nodes(reader, anchor->node_count);
        }
    }
    return REFUSE(reader, event_line(reader), "no anchor is named '%.64s'", name);
}

static int compare_keys(const void *left, const void *right)
{
    const struct tree_node *a = *(struct tree_node *const *)left;
    const struct tree_node *b = *(struct tree_node *const *)right;

    return strcmp(a->key, b->key);
}

static bool check_keys_differ(struct reader *reader, const struct tree_node *map)
{
    typedef const struct tree_node *entry;
    entry *sorted = ARENA_NEW(reader->arena, entry, map->count);
    size_t count = 0;

    TREE_FOR_EACH(child, map)
        sorted[count++] = child;
    qsort(sorted, count, sizeof(entry), compare_keys);
    for (size_t i = 1; i < count; i++) {
        entry a = sorted[i - 1], b = sorted[i];

        if (strcmp(a->key, b->key) == 0)
            return REFUSE(reader, MAX(a->line, b->line), "'%.64s' is already given on line %u",
                          a->key, MIN(a->line, b->line));
    }
    return true;
}

static bool read_node(struct reader *reader, struct tree_node *node, unsigned depth);

static bool read_children(struct reader *reader, struct tree_node *parent, unsigned depth)
{
    const struct tree_node **link = &parent->first;

    if (depth >= TREE_MAX_DEPTH)
        return refuse_excess(reader, TREE_MAX_DEPTH, "levels of nesting");
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return check_keys_differ(reader, parent);

        struct tree_node *child = ARENA_NEW(reader->arena, struct tree_node, 1);
        unsigned line = event_line(reader);
        const char *key = NULL;

        if (parent->kind == TREE_MAP) {
            if (reader->event.type != YAML_SCALAR_EVENT)
                return REFUSE(reader, line, "a key must be text");
            if (!read_text(reader, &key) || !advance(reader))
                return false;
        }
        if (!read_node(reader, child, depth + 1))
            return false;
        child->key = key;
        child->line = line;
        *link = child;
        link = &child->next;
        parent->count++;
    }
    return false;
}

static const char *anchor_name(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    default:
        return (const char *)event->data.mapping_start.anchor;
    }
}

/* Reads the node that starts with the current event. */
static bool read_node(struct reader *reader, struct tree_node *node, unsigned depth)
{
    const yaml_event_t *event = &reader->event;
    size_t count_before = reader->node_count;

    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node);

    const char *name = anchor_name(event);
    if (name && ++reader->anchor_count > reader->limits.max_anchors)
        return refuse_excess(reader, reader->limits.max_anchors, "anchors");
    if (name)
        name = arena_strndup(reader->arena, name, strlen(name));
    if (!count_nodes(reader, 1))
        return false;

    *node = (struct tree_node){.line = event_line(reader), .text = ""};
    if (event->type == YAML_SCALAR_EVENT) {
        node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        if (!read_text(reader, &node->text))
            return false;
    } else {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? TREE_MAP : TREE_LIST;
        if (!read_children(reader, node, depth))
            return false;
    }
    if (name) {
        struct anchor *anchor = ARENA_NEW(reader->arena, struct anchor, 1);
        *anchor = (struct anchor){name, node, reader->node_count - count_before, reader->anchors};
        reader->anchors = anchor;
    }
    return true;
}

/* Empty documents, as a last "---" makes, are passed over. */
static bool read_stream(struct reader *reader, struct tree_node *root)
{
    static const char utf8[] = "%TAG", utf16[] = "%\0T\0A\0G";
    size_t directives = count_occurrences(reader->bytes, reader->size, utf8, sizeof utf8 - 1) +
                        count_occurrences(reader->bytes, reader->size, utf16, sizeof utf16 - 1);

    if (directives > MAX_TAG_DIRECTIVES)
        return refuse_excess(reader, MAX_TAG_DIRECTIVES, "%TAG lines");
    while (advance(reader)) {
        struct tree_node document;

        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct anchor *earlier = reader->anchors;
        if (!advance(reader) || !read_node(reader, &document, 0))
            return false;
        reader->anchors = earlier;
        if (tree_is_null(&document))
            continue;
        if (!tree_is_null(root))
            return REFUSE(reader, document.line, "a second document starts here; give only one");
        *root = document;
    }
    return false;
}

const struct tree_node *tree_parse(const void *bytes, size_t size, struct tree_limits limits,
                                   struct arena *arena, struct tree_problem *problem)
{
    struct reader reader = {
        .bytes = size ? bytes : "",
        .size = size,
        .limits = limits,
        .arena = arena,
        .problem = problem,
    };
    struct tree_node *root = ARENA_NEW(arena, struct tree_node, 1);

    *root = (struct tree_node){.plain = true, .line = 1, .text = ""};
    *problem = (struct tree_problem){0};
    if (!yaml_parser_initialize(&reader.parser)) {
        describe(&reader, 1, "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, reader.bytes, size);
    bool read = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return read ? root : NULL;
}

/* Every node but the root has one of these marks. libyaml holds a scalar twice more. */
size_t tree_bytes_needed(const void *bytes, size_t size, struct tree_limits limits)
{
    const size_t node_bytes = sizeof(struct tree_node) + 3 * alignof(max_align_t);
    size_t nodes = 1;

    for (const char *next = bytes, *end = next + size; next < end; next++)
        nodes += *next && strchr(":-?,[{", *next);
    return 2 * MIN(nodes, limits.max_nodes) * node_bytes + 3 * size;
}

const struct tree_node *tree_find(const struct tree_node *map, const char *key)
{
    if (map->kind != TREE_MAP)
        return NULL;
    TREE_FOR_EACH(child, map)
        if (strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

bool tree_is_null(const struct tree_node *node)
{
    return node->plain &&
           (!*node->text || strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0);
}

bool tree_to_bool(const struct tree_node *node, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (strcasecmp(node->text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

bool tree_to_unsigned(const struct tree_node *node, uint64_t *value)
{
    char *end;

    if (!isdigit((unsigned char)node->text[0]))
        return false;
    errno = 0;
    *value = strtoull(node->text, &end, strncasecmp(node->text, "0x", 2) == 0 ? 16 : 10);
    return errno == 0 && *end == '\0';
}
