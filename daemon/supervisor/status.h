/* The reply to io.zebind.admin.Status. */
#pragma once

#include "proto/writer.h"

struct supervisor;

void status_write(struct supervisor *supervisor, struct writer *out);
