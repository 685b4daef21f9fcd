/* SPDX-License-Identifier: MIT */
/* Results of earlier builds, one file each, in $XDG_CACHE_HOME/zebind.
 *
 * A file appears whole, by a rename, and ends with a checksum, so processes need no lock. Whatever
 * goes wrong here is a miss. */
#pragma once

#include <xxhash.h>

#include "libzebind/includes.h"

/* Starts as zero. Headers from files are not in it: only a build shows which there are. */
struct cache_key {
    XXH128_hash_t hash;
};

void cache_key_add(struct cache_key *key, const void *bytes, size_t size);
void cache_key_add_text(struct cache_key *key, const char *text);

/* Finds a result whose headers are still what `source` would include. */
bool cache_load(struct cache_key key, const struct zebind_source *source,
                struct zebind_built *built);

/* Past the limits, this removes the entries that have gone unused for longest. */
void cache_store(struct cache_key key, const struct includes *includes,
                 const struct zebind_built *built);
