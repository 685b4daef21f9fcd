/* SPDX-License-Identifier: MIT */
#pragma once

/* The path of another of our files. `installed` and `built` are its folders, from this program's
 * own, when installed and in the build tree. If it is in neither, this gives the name, which leaves
 * the search to the system. */
const char *installation_find(const char *name, const char *installed, const char *built);
