/* SPDX-License-Identifier: MIT */
/* Findings, counts and the place of a failure, as parts of replies. */
#pragma once

#include "core/diagnosis.h"
#include "proto/writer.h"

/* Writes "findings", from that one on, and "omittedFindings". */
void reply_findings(struct writer *writer, const struct findings *findings, size_t first);

/* Writes "counts". */
void reply_profile(struct writer *writer, const struct profile *profile);

/* Writes the members that say where a Fault or a timeout was. */
void reply_stop(struct writer *writer, const struct diagnosis *diagnosis);

/* The most that the first two can take. */
uint64_t reply_diagnosis_bytes(const struct diagnosis *diagnosis);
