/* What the parts of the node's i915 share. */
#pragma once

#include "i915_rest.h"
#include "node.h"

typedef int extension_handler(const struct i915_user_extension *extension, void *target);

/* Follows a chain. With no handler, any extension is refused. */
int apply_extensions(uint64_t first, extension_handler *handler, void *target);

/* The driver looks at user memory only when it first needs the pages. */
int pin_pages(struct buffer *buffer);

/* Finds a context, whose VM and engines are settled from then on. */
struct queue *use_context(uint32_t id);

bool has_shared_cache(void);
bool can_preempt(void);
bool has_engine(struct i915_engine_class_instance engine);

/* A page short of a power of two, as on the parts where the driver keeps the top one. */
uint64_t address_space_bytes(void);
