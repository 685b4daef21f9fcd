/* The socket, and the calls that await their replies, in order. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/error.h"
#include "libzebind/zebind.h"
#include "proto/stream.h"

struct failure {
    int status;
    int64_t dispatch;
    struct error text;
};

struct call {
    /* `failure` is NULL unless the call failed; `parameters` may always be NULL. */
    void (*on_reply)(struct call *call, json_t *parameters, const struct failure *failure,
                     bool last);
    struct call *next;
};

struct request {
    const char *method;
    json_t *parameters; /* released by the call; NULL means that it could not be built */
    const int *fds;
    size_t fd_count;
    bool more;
};

/* Something that the daemon keeps for one connection: a program or a prepared run. */
struct handle {
    struct zebind *zebind;
    unsigned connection_number;
    json_t *reply;
    struct handle *next;
};

struct zebind {
    char *socket_path;
    struct stream stream;
    pid_t pid;                  /* that connected */
    unsigned connection_number; /* 0 before the first */
    struct failure ended;       /* its status is 0 while the connection lives */
    bool sending_failed;
    bool in_callback;
    struct call *first_call, *last_call;

    struct failure latest;
    json_t *devices;
    struct handle *handles;
};

/* Returns the status, which is never 0. */
#define SET_FAILURE(failure, code, ...)                                                    \
    (error_set(&(failure)->text, ERROR_NONE, NULL, __VA_ARGS__), (failure)->dispatch = -1, \
     (failure)->status = (code))
#define FAIL_WITH(zebind, code, ...) SET_FAILURE(&(zebind)->latest, code, __VA_ARGS__)

/* Why jansson could not build a value from the caller's. */
int fail_to_build(struct failure *failure);

/* With a NULL call, the reply is dropped. */
int connection_send(struct zebind *zebind, struct request request, struct call *call);

/* Checks that this is a place where a call may wait; do so before sending it. */
int connection_may_wait(struct zebind *zebind);
/* Dispatches while `*pending`, which a reply, or the end of the connection, makes false. */
void connection_wait(struct zebind *zebind, const bool *pending);

/* Sends and waits. `reply` may be NULL. */
int connection_call(struct zebind *zebind, struct request request, json_t **reply);

static inline const char *member_string(const void *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline int64_t member_integer(const void *object, const char *key, int64_t absent)
{
    json_t *value = json_object_get(object, key);

    return json_is_integer(value) ? json_integer_value(value) : absent;
}

static inline json_t *member_at(const void *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}
