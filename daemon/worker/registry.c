#include "worker/registry.h"

#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

static int compare(struct key a, struct key b)
{
    return a.name ? strcmp(a.name, b.name) : (a.id > b.id) - (a.id < b.id);
}

static size_t first_after(const struct registry *registry, struct key key)
{
    return FIRST_WHERE(i, registry->count, compare(registry->entries[i].key, key) > 0);
}

static struct entry *find_entry(const struct registry *registry, struct key key)
{
    size_t after = first_after(registry, key);

    return after && !compare(registry->entries[after - 1].key, key) ? &registry->entries[after - 1]
                                                                    : NULL;
}

void registry_add(struct registry *registry, struct key key, void *object)
{
    size_t index = first_after(registry, key);

    registry->entries = xreallocarray(registry->entries, registry->count + 1, sizeof(struct entry));
    memmove(registry->entries + index + 1, registry->entries + index,
            (registry->count++ - index) * sizeof(struct entry));
    registry->entries[index] = (struct entry){key, object};
}

void *registry_find(const struct registry *registry, struct key key)
{
    const struct entry *entry = find_entry(registry, key);

    return entry ? entry->object : NULL;
}

void *registry_find_at_most(const struct registry *registry, uint64_t id)
{
    size_t after = first_after(registry, BY_ID(id));

    return after ? registry->entries[after - 1].object : NULL;
}

void *registry_remove(struct registry *registry, struct key key)
{
    struct entry *entry = find_entry(registry, key);

    if (!entry)
        return NULL;

    void *object = entry->object;
    memmove(entry, entry + 1, (registry->entries + --registry->count - entry) * sizeof *entry);
    return object;
}

void *registry_pop(struct registry *registry)
{
    if (registry->count)
        return registry->entries[--registry->count].object;
    free(TAKE_POINTER(registry->entries));
    return NULL;
}
