#pragma once

#include "base/yaml_tree.h"

/* Whether the file is a kernel's, by its name or its first bytes, and not a job file. */
bool one_line_applies(const char *path);

/* The document that the command line stands for. */
const struct tree_node *one_line_document(void);

/* A program whose sources are the operands. */
const struct tree_node *one_line_sources(void);
