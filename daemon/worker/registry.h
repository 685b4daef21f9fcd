/* Objects that a client finds again by number or by name. A zeroed registry is an empty one. */
#pragma once

#include "base/macro.h"

/* One registry has only one of the two. A name must last as long as its entry. */
struct key {
    uint64_t id;
    const char *name;
};

#define BY_ID(number) ((struct key){.id = (number)})
#define BY_NAME(text) ((struct key){.name = (text)})

struct registry {
    struct entry {
        struct key key;
        void *object;
    } * entries; /* in order */
    size_t count;
    uint64_t last_id; /* for the owner, if it numbers the objects */
};

void registry_add(struct registry *registry, struct key key, void *object);

/* These return the object, or NULL if there is none. */
void *registry_find(const struct registry *registry, struct key key);
void *registry_find_at_most(const struct registry *registry, uint64_t id);
void *registry_remove(struct registry *registry, struct key key);

/* Removes any one. An empty registry then holds no memory. */
void *registry_pop(struct registry *registry);
