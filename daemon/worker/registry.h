/* Objects that a client finds again by number or by name. A zeroed registry is an empty one. */
#pragma once

#include "base/macro.h"

/* The first member of each such object. */
struct entry {
    uint64_t id;      /* 0 for an object with a name */
    const char *name; /* NULL for one with a number */
    unsigned users;   /* the prepared runs that need it */
    uint64_t mark;    /* for visiting each object of a list once */
};

struct registry {
    struct entry **entries; /* in order */
    size_t count;
};

void *registry_find_id(const struct registry *registry, uint64_t id);
void *registry_find_name(const struct registry *registry, const char *name);
void registry_add(struct registry *registry, struct entry *entry);
void registry_remove(struct registry *registry, const struct entry *entry);

/* Removes and returns any one object; NULL once it is empty, and holds no memory. */
void *registry_pop(struct registry *registry);
