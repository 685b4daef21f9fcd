/* Buffers to the daemon and back, always by descriptor. */
#pragma once

#include "zebinctl/job/job.h"

/* Makes sure of every output file, before any work is done. */
void transfer_stage_outputs(struct job *job);

/* With `keeps`, it can be sent again, to another device. */
void transfer_upload(struct zebind *zebind, struct buffer *buffer, bool keeps);

/* Sets buffer->result, and writes the staged file, if the buffer is an output. */
void transfer_download(struct zebind *zebind, struct buffer *buffer);
