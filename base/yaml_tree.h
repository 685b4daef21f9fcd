/* One YAML (or JSON) document as a tree, read in linear time whatever it holds. */
#pragma once

#include "base/arena.h"

enum tree_kind {
    TREE_SCALAR,
    TREE_LIST,
    TREE_MAP,
};

struct tree_node {
    enum tree_kind kind;
    bool plain;       /* a scalar with no quotes, so perhaps a number, a boolean or null */
    unsigned line;    /* from 1; in a map, the key's */
    size_t count;     /* of children */
    const char *key;  /* in a map, where no two are the same */
    const char *text; /* of a scalar: UTF-8 with no NUL inside; "" for lists and maps */
    const struct tree_node *first, *next;
};

#define TREE_FOR_EACH(child, parent) \
    for (const struct tree_node *(child) = (parent)->first; (child); (child) = (child)->next)

struct tree_limits {
    size_t max_nodes; /* an alias counts as all that it stands for */
    unsigned max_anchors;
};

enum {
    TREE_MAX_DEPTH = 32
};

struct tree_problem {
    unsigned line;
    bool over_limit;
    char message[192]; /* may quote the input: pass it through error_set() or text_escape() */
};

/* Takes UTF-8, or UTF-16 with a byte-order mark. An empty document is a null scalar. */
const struct tree_node *tree_parse(const void *bytes, size_t size, struct tree_limits limits,
                                   struct arena *arena, struct tree_problem *problem);

/* About the most that tree_parse() can take, with as much again for a structure from each node. */
size_t tree_bytes_needed(const void *bytes, size_t size, struct tree_limits limits);

const struct tree_node *tree_find(const struct tree_node *map, const char *key);
bool tree_is_null(const struct tree_node *node);

/* These return false if the node is something else. Integers are decimal or 0x hexadecimal. */
bool tree_to_bool(const struct tree_node *node, bool *value);
bool tree_to_unsigned(const struct tree_node *node, uint64_t *value);
