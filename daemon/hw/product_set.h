/* SPDX-License-Identifier: MIT */
/* A set of products, with a bit for each of hw_products, as a person writes it: "bdw:icllp, dg2".
 */
#pragma once

#include "base/macro.h"

uint64_t product_set_all(void);

/* Takes a target, or a range FIRST:LAST of which either end may be left out. Returns 0 if it is
 * neither. */
uint64_t product_set_parse(const char *text);

/* Returns text for the caller to free. */
char *product_set_format(uint64_t products);
