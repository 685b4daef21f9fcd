/* SPDX-License-Identifier: MIT */
#include "hw/product_set.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "hw/product.h"

uint64_t product_set_all(void)
{
    assert(hw_product_count < 64);
    return low_bits(hw_product_count);
}

uint64_t product_set_parse(const char *text)
{
    CLEANUP(free) char *copy = xstrdup(text);
    char *to = copy, *from = strsep(&to, ":");
    const struct hw_product *first = *from || !to ? hw_product_by_target(from) : hw_products;
    const struct hw_product *last = first;

    if (to)
        last = *to ? hw_product_by_target(to) : &hw_products[hw_product_count - 1];
    if (!first || !last)
        return 0;
    return low_bits(last - hw_products + 1) & ~low_bits(first - hw_products);
}

char *product_set_format(uint64_t products)
{
    char *text = xstrdup("");

    while (products) {
        unsigned first = __builtin_ctzll(products), count = __builtin_ctzll(~(products >> first));
        CLEANUP(free) char *before = text;

        text =
            xasprintf("%s%s%s%s%s", before, *before ? ", " : "", hw_products[first].target,
                      count > 1 ? ":" : "", count > 1 ? hw_products[first + count - 1].target : "");
        products &= ~low_bits(first + count);
    }
    return text;
}
