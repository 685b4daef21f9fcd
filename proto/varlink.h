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

/* Fails with InvalidJob or LimitExceeded. `oneway` is then still set, if it could be read. */
bool varlink_parse_call(struct varlink_call *call, const struct stream_message *message,
                        struct error *error);

/* The reply's parameters go between these two. */
/* About what parsing takes, apart from the text of strings; 0 if that would be refused. */
size_t varlink_tree_bytes(const char *text);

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
