/* SPDX-License-Identifier: MIT */
#pragma once

#include "libzebind/json.h"
#include "libzebind/zebind.h"

/* Hands a Finding of io.zebind to the host. With no memory, it has only its plain members. */
void finding_deliver(const json_t *json, zebind_finding_callback *callback, void *userdata);
