/* SPDX-License-Identifier: MIT */
/* Carries out a struct soft_watch. It sees each instruction and each message just before it runs:
 *
 *   checker    follows walks, groups and threads, and counts instructions
 *   access     takes a message apart, and hands each element to those below; `pixels` for images
 *   traffic    counts bytes and cache lines
 *   territory  what memory an address is in, if any; `overrun` sees an index leave its object
 *   race       the recent accesses to each dword; `order` knows which came before which
 *   usage      which bytes of a load the source asked for
 *   taint      which bits nothing has written; `propagate` follows them through instructions
 *   barrier    whether all of a group reaches each barrier
 *
 * Where it must approximate, it misses a bug rather than invent one. */
#pragma once

#include "soft/eu/thread.h"
#include "soft/walk.h"

/* Fails with LimitExceeded. */
struct checker *checker_new(struct soft_watch *watch, struct error *error);
void checker_free(struct checker *checker);

void checker_begin_walk(struct checker *checker, const struct soft_walk *walk,
                        struct soft_memory *memory, struct eu_code *code);
void checker_end_walk(struct checker *checker, struct eu_code *code);

/* For a place in which groups will be resident. It lasts until the end of the walk. */
bool checker_pay_for_group(struct checker *checker, struct error *error);
struct check_group *checker_add_group(struct checker *checker, struct soft_shared *shared);
void check_group_begin(struct check_group *group, const uint32_t id[3]);

/* After eu_thread_reset(). */
void check_thread_begin(struct check_group *group, unsigned index, struct eu_thread *eu);
void check_thread_end(struct eu_thread *eu);

/* It waits at a barrier that can never complete. */
void check_thread_is_stuck(struct eu_thread *eu);
