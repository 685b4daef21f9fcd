/* SPDX-License-Identifier: MIT */
/* What every OpenCL object begins with.
 *
 * An object counts the program's handles apart from the references that keep it alive, so that the
 * driver's own uses never show in a query. All the handles together are one reference. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>

#include "base/macro.h"

/* Returns from the caller unless a status is CL_SUCCESS. */
#define TRY(call)              \
    do {                       \
        cl_int tried = (call); \
        if (tried)             \
            return tried;      \
    } while (0)

struct object_type {
    cl_int invalid;                /* the error for a handle that is not of this type */
    void (*destroy)(void *object); /* frees what it owns, but not itself; no lock is held */
    void (*abandon)(void *object); /* the program has let go of it; may be NULL */
};

typedef void object_destructor(void *object, void *userdata);

struct object {
    const cl_icd_dispatch *dispatch; /* where the loader looks for it */
    const struct object_type *type;
    unsigned forks; /* between the first process and the one that made it */
    atomic_uint handles, references;
    atomic_uint pins; /* on this header; all the references together are one */
    struct destructor *_Atomic destructors;
};

extern const cl_icd_dispatch dispatch_table;

/* Zeros, with one handle. Returns NULL if memory has run out. */
void *object_new(const struct object_type *type, size_t size);

/* What a parent process made is not valid in its child. */
cl_int object_validate(const void *handle, const struct object_type *type);
void objects_disown_after_fork(void);

/* The program's handles. These check them. */
cl_int object_retain(void *handle, const struct object_type *type);
cl_int object_release(void *handle, const struct object_type *type);

/* The driver's references. These take NULL too. */
void *object_hold(void *object);
void object_drop(void *object);

/* A pin does not keep an object alive, but lets its holder find out whether it is. These take NULL
 * too. object_hold_if_alive() gives a reference, or NULL if the object has been destroyed. */
void *object_pin(void *object);
void object_unpin(void *object);
void *object_hold_if_alive(void *object);

/* For CLEANUP(object_drop), whatever the variable's type. */
static inline void object_drop_at_exit(void *variable)
{
    object_drop(*(void **)variable);
}

/* Destructors are called latest first. */
cl_int object_add_destructor(void *object, object_destructor *function, void *userdata);

/* A copy from malloc(), or NULL. It has a NUL after it, in case it is text. */
void *duplicate(const void *bytes, size_t size);
