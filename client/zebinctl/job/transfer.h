/* Buffers to the daemon and back, always by descriptor. */
#pragma once

#include "zebinctl/job/job.h"

/* Makes sure of every output file, before any work is done. */
void transfer_stage_outputs(struct job *job);

void transfer_upload(struct zebind *zebind, struct buffer *buffer);

/* Sets buffer->result, and writes the staged file, if the buffer is an output. */
void transfer_download(struct zebind *zebind, struct buffer *buffer);
