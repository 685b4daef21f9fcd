/* The job file as a tree, and mistakes in it, reported by file and line. */
#pragma once

#include <stdnoreturn.h>

#include "base/text.h"
#include "base/yaml_tree.h"
#include "zebinctl/report.h"

#define JOB_FILE_MAX_BYTES (16 * MIB)

enum {
    JOB_FILE_MAX_VALUES = 1 << 21,
    JOB_FILE_MAX_ANCHORS = 256
};

/* Paths in the document are then relative to its folder. "-" is standard input. */
const struct tree_node *document_parse(const char *path, const char *bytes, size_t size);

/* For a job made from the command line: `text` is the value of the option or operand `what`. */
struct tree_node *document_parse_value(const char *what, const char *text);

noreturn void die_at(const struct tree_node *node, enum exit_code code, const char *format, ...)
    PRINTF_LIKE(3);
#define JOB_MISTAKE(node, ...) die_at(node, EXIT_INVALID_JOB, __VA_ARGS__)

/* "FILE:LINE: ", or "" for a job with no file. The node may be NULL. */
const char *node_location(const struct tree_node *node);

/* Each of these dies unless the node is as it says. Lists of names end with NULL. */
void node_check_keys(const struct tree_node *node, const char *what, const char *const *keys);
const char *node_text(const struct tree_node *node);
const char *node_choice(const struct tree_node *node, const char *const *choices);
const char *node_path(const struct tree_node *node);
bool node_bool(const struct tree_node *node);
long double node_number(const struct tree_node *node);
uint64_t node_size(const struct tree_node *node, uint64_t least);

/* A key with no value counts as absent. The map may be NULL. */
const struct tree_node *node_member(const struct tree_node *map, const char *key);
/* The one member, if any, whose key is among `keys`. */
const struct tree_node *node_one_of(const struct tree_node *map, const char *const *keys);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
