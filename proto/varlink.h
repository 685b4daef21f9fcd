/* A Varlink server's part: the envelope of calls and replies, errors, and org.varlink.service. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "proto/stream.h"

enum {
    VARLINK_MAX_DEPTH = 16,
    VARLINK_MAX_TREE_BYTES = 128 * MIB,
};

struct varlink_call {
    json_t *root;       /* the caller's to release, even after a failure */
    const char *method; /* with its interface */
    json_t *parameters; /* an object, or NULL */
    bool more;
    bool oneway;
};

struct varlink_interface {
    const char *name;
    const char *description;
};

/* The text of io.zebind.varlink. */
extern const struct varlink_interface varlink_zebind_interface;

/* What parsing a message takes: jansson's stack grows with the depth of values, and its memory with
 * their count. */
struct varlink_shape {
    size_t depth;
    size_t tree_bytes; /* about, and apart from the text of strings */
};

struct varlink_shape varlink_shape_of(const struct stream_message *message);

/* A message whose shape does not fit is refused before it is parsed. */
bool varlink_shape_fits(struct varlink_shape shape);

/* Fails with InvalidJob or LimitExceeded. `oneway` is then still set, if it could be read. */
bool varlink_parse_call(struct varlink_call *call, const struct stream_message *message,
                        struct varlink_shape shape, struct error *error);

/* The reply's parameters go between these two. */
void varlink_begin_reply(struct writer *writer);
void varlink_end_reply(struct writer *writer, bool continues);

/* Begins an error by its full name, or one of io.zebind's. More parameters may follow; then call
 * varlink_end_reply(). */
void varlink_begin_named_error(struct writer *writer, const char *name);
void varlink_begin_error(struct writer *writer, const struct error *error);

void varlink_write_error(struct writer *writer, const struct error *error);

/* Answers a call that is none of the server's own methods: org.varlink.service, or else
 * MethodNotFound or InterfaceNotFound. Returns false if the answer is an error. */
bool varlink_answer_service(struct writer *writer, const struct varlink_call *call,
                            const struct varlink_interface *interface);
