/* SPDX-License-Identifier: MIT */
/* zebind-igc asks Intel's code generator, libigc, for system routines, which ocloc does not give.
 * It is a program of its own, with no library but libc, so that it can run as ocloc does: confined,
 * and under the loader and the libraries of that installation.
 *
 *     zebind-igc REQUESTS REPLIES
 *
 * The first file holds requests. To the second it writes a reply, and then the code, for each that
 * has a routine. */
#pragma once

#include <stdint.h>

#define IGC_PROGRAM "zebind-igc"

struct igc_request {
    uint32_t product; /* an index of hw_products */
    uint32_t product_family, core_family, ip_version;
    uint32_t subslice_slm_kib;
};

struct igc_reply {
    uint32_t product;
    uint32_t code_bytes;
    uint64_t save_area_bytes; /* 0 if libigc says it in a way that we do not know */
};
