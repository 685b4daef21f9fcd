#include "worker/registry.h"

#include <string.h>

#include "base/alloc.h"

static int compare(const struct entry *a, const struct entry *b)
{
    return a->name ? strcmp(a->name, b->name) : (a->id > b->id) - (a->id < b->id);
}

/* Finds where `key` is, or else where it belongs. */
static struct entry *search(const struct registry *registry, const struct entry *key, size_t *index)
{
    size_t low = 0, high = registry->count;

    while (low < high) {
        *index = (low + high) / 2;
        int order = compare(key, registry->entries[*index]);
        if (order == 0)
            return registry->entries[*index];
        if (order < 0)
            high = *index;
        else
            low = *index + 1;
    }
    *index = low;
    return NULL;
}

void *registry_find_id(const struct registry *registry, uint64_t id)
{
    return search(registry, &(struct entry){.id = id}, &(size_t){0});
}

void *registry_find_name(const struct registry *registry, const char *name)
{
    return search(registry, &(struct entry){.name = name}, &(size_t){0});
}

void registry_add(struct registry *registry, struct entry *entry)
{
    size_t index;

    search(registry, entry, &index);
    registry->entries =
        xreallocarray(registry->entries, registry->count + 1, sizeof(struct entry *));
    memmove(registry->entries + index + 1, registry->entries + index,
            (registry->count++ - index) * sizeof(struct entry *));
    registry->entries[index] = entry;
}

void registry_remove(struct registry *registry, const struct entry *entry)
{
    size_t index;

    if (search(registry, entry, &index))
        memmove(registry->entries + index, registry->entries + index + 1,
                (--registry->count - index) * sizeof(struct entry *));
}

void *registry_pop(struct registry *registry)
{
    if (registry->count)
        return registry->entries[--registry->count];
    free(TAKE_POINTER(registry->entries));
    return NULL;
}
