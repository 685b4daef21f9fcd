#pragma once

#include "support/unit.h"

#include "hw/product.h"

static inline const struct hw_generation *generation_of(const char *target)
{
    return hw_product_by_target(target)->generation;
}

static inline struct hw_gpu gpu_of(const char *target)
{
    const struct hw_product *product = hw_product_by_target(target);

    return (struct hw_gpu){.product = product,
                           .topology = product->topology,
                           .address_bits = 48,
                           .max_buffer_bytes = 4 * GIB};
}
