/* SPDX-License-Identifier: MIT */
#include "opencl/object.h"

#include <string.h>

struct destructor {
    object_destructor *function;
    void *userdata;
    struct destructor *next;
};

static unsigned forks;

void *object_new(const struct object_type *type, size_t size)
{
    struct object *object = calloc(1, size);

    if (object)
        *object =
            (struct object){&dispatch_table, type, forks, .handles = 1, .references = 1, .pins = 1};
    return object;
}

static bool has_type(const struct object *object, const struct object_type *type)
{
    return object && object->dispatch == &dispatch_table && object->type == type;
}

cl_int object_validate(const void *handle, const struct object_type *type)
{
    const struct object *object = handle;

    return has_type(object, type) && object->forks == forks ? CL_SUCCESS : type->invalid;
}

void objects_disown_after_fork(void)
{
    forks++;
}

cl_int object_retain(void *handle, const struct object_type *type)
{
    struct object *object = handle;

    TRY(object_validate(handle, type));
    /* A query can give the program back what it had let go of, such as a queue's context. */
    if (object->handles++ == 0)
        object_hold(object);
    return CL_SUCCESS;
}

cl_int object_release(void *handle, const struct object_type *type)
{
    struct object *object = handle;

    if (!has_type(object, type) || !object->handles)
        return type->invalid;
    /* A child may tidy up its parent's objects, but their locks may be held for ever. */
    if (object->forks != forks || --object->handles)
        return CL_SUCCESS;
    if (type->abandon)
        type->abandon(object);
    object_drop(object);
    return CL_SUCCESS;
}

void *object_hold(void *object)
{
    if (object)
        ((struct object *)object)->references++;
    return object;
}

void object_drop(void *object)
{
    struct object *header = object;

    if (!header || --header->references)
        return;
    for (struct destructor *each = header->destructors, *next; each; each = next) {
        next = each->next;
        each->function(object, each->userdata);
        free(each);
    }
    header->type->destroy(object);
    /* So that a stale handle is likely to be refused. The compiler would drop a plain store. */
    explicit_bzero(&header->type, sizeof(void *));
    object_unpin(object);
}

void *object_pin(void *object)
{
    if (object)
        ((struct object *)object)->pins++;
    return object;
}

void object_unpin(void *object)
{
    if (object && --((struct object *)object)->pins == 0)
        free(object);
}

void *object_hold_if_alive(void *object)
{
    struct object *header = object;
    unsigned seen = header ? header->references : 0;

    while (seen && !atomic_compare_exchange_weak(&header->references, &seen, seen + 1))
        ;
    return seen ? object : NULL;
}

cl_int object_add_destructor(void *object, object_destructor *function, void *userdata)
{
    struct object *header = object;

    if (!function)
        return CL_INVALID_VALUE;

    struct destructor *added = malloc(sizeof *added);
    if (!added)
        return CL_OUT_OF_HOST_MEMORY;
    *added = (struct destructor){function, userdata, header->destructors};
    while (!atomic_compare_exchange_weak(&header->destructors, &added->next, added))
        ;
    return CL_SUCCESS;
}

void *duplicate(const void *bytes, size_t size)
{
    char *copy = malloc(size + 1);

    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}
