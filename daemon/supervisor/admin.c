#include "supervisor/admin.h"

#include <string.h>

#include "base/alloc.h"
#include "proto/descriptions.h"
#include "proto/varlink.h"
#include "supervisor/listener.h"
#include "supervisor/refusal.h"
#include "supervisor/status.h"

#define INTERFACE "io.zebind.admin"

static const struct varlink_interface interface = {INTERFACE, DESCRIPTION_IO_ZEBIND_ADMIN};

struct admin_connection {
    TAILQ_ENTRY(admin_connection) link;
    struct admin *admin;
    struct stream stream;
    uv_poll_t poll;
};

static void write_named_error(struct writer *out, const char *name, const char *key,
                              const char *text)
{
    varlink_begin_named_error(out, name);
    if (key)
        writer_text(out, key, text, strnlen(text, KIB));
    varlink_end_reply(out, false);
}

static void refuse_parameter(struct writer *out, const char *key)
{
    write_named_error(out, "org.varlink.service.InvalidParameter", "parameter", key);
}

/* Which connections to kill. A negative number, or NULL, matches all. */
struct selection {
    int64_t connection, uid, pid;
    const char *socket;
};

static bool read_selector(struct selection *selection, const char *key, const json_t *value)
{
    int64_t *number = strcmp(key, "connection") == 0 ? &selection->connection
                      : strcmp(key, "uid") == 0      ? &selection->uid
                      : strcmp(key, "pid") == 0      ? &selection->pid
                                                     : NULL;

    if (!number && strcmp(key, "socket") != 0)
        return false;
    if (json_is_null(value))
        return true;
    if (!number) {
        selection->socket = json_string_value(value);
        return selection->socket;
    }
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0;
}

static bool is_selected(const struct selection *selection, const struct client *client)
{
    return (selection->connection < 0 || (uint64_t)selection->connection == client->id) &&
           (selection->uid < 0 || selection->uid == client->peer.uid) &&
           (selection->pid < 0 || selection->pid == client->peer.pid) &&
           (!selection->socket || strcmp(selection->socket, client->peer.socket) == 0);
}

static void kill_selected(struct admin *admin, const struct selection *selection,
                          struct writer *out)
{
    CLEANUP(free) uint64_t *killed = NULL;
    size_t count = 0;
    struct child *child;

    TAILQ_FOREACH(child, &admin->pool->children.list, link) {
        if (!child->client || child->killed || !is_selected(selection, child->client))
            continue;
        client_log(child->client, LOG_LEVEL_INFO, "killed", "killed by an operator");
        child_kill(child);
        *XAPPEND(killed, count) = child->client->id;
    }
    if (count == 0) {
        write_named_error(out, INTERFACE ".NoSuchConnection", "message", "no connection matches");
        return;
    }
    varlink_begin_reply(out);
    writer_integers(out, "killed", killed, count);
    varlink_end_reply(out, false);
}

static void answer_kill(struct admin *admin, json_t *parameters, struct writer *out)
{
    struct selection selection = {-1, -1, -1, NULL};
    const char *key;
    json_t *value;

    json_object_foreach(parameters, key, value) {
        if (!read_selector(&selection, key, value)) {
            refuse_parameter(out, key);
            return;
        }
    }
    if (selection.connection < 0 && selection.uid < 0 && selection.pid < 0 && !selection.socket) {
        refuse_parameter(out, "connection");
        return;
    }

    CLEANUP(free) char *name = selection.socket ? listener_name(selection.socket) : NULL;
    selection.socket = name;
    kill_selected(admin, &selection, out);
}

static void answer_status(struct admin *admin, json_t *parameters, struct writer *out)
{
    if (json_object_size(parameters) > 0) {
        refuse_parameter(out, json_object_iter_key(json_object_iter(parameters)));
        return;
    }
    varlink_begin_reply(out);
    status_write(out, admin->ledger, admin->pool, admin->start_ms, uv_now(admin->loop));
    varlink_end_reply(out, false);
}

static void answer(struct admin_connection *connection, const struct stream_message *message)
{
    struct writer *out = &connection->stream.output;
    size_t length_before = out->length;
    struct varlink_call call;
    struct error error;

    if (!varlink_parse_call(&call, message, varlink_shape_of(message), &error))
        varlink_write_error(out, &error);
    else if (strcmp(call.method, INTERFACE ".Status") == 0)
        answer_status(connection->admin, call.parameters, out);
    else if (strcmp(call.method, INTERFACE ".Kill") == 0)
        answer_kill(connection->admin, call.parameters, out);
    else
        varlink_answer_service(out, &call, &interface);

    if (call.oneway)
        out->length = length_before;
    json_decref(call.root);
}

static void on_closed(uv_handle_t *poll)
{
    struct admin_connection *connection = CONTAINER_OF(poll, struct admin_connection, poll);

    stream_finish(&connection->stream);
    free(connection);
}

static void connection_close(struct admin_connection *connection)
{
    struct admin *admin = connection->admin;

    TAILQ_REMOVE(&admin->connections, connection, link);
    admin->count--;
    uv_close((uv_handle_t *)&connection->poll, on_closed);
}

/* Does one step, and returns what to wait for next; 0 at the end. A call is read only once the
 * reply before it has gone, so a peer that does not read costs one reply. */
static int advance(struct admin_connection *connection)
{
    struct stream *stream = &connection->stream;
    struct stream_message message;
    enum stream_status status = stream_flush(stream);

    if (status != STREAM_OK)
        return status == STREAM_AGAIN ? UV_WRITABLE : 0;
    if (stream_next(stream, &message)) {
        answer(connection, &message);
        stream_message_finish(&message);
        return UV_WRITABLE;
    }
    status = stream_receive(stream);
    return status == STREAM_OK ? UV_WRITABLE : status == STREAM_AGAIN ? UV_READABLE : 0;
}

static void on_ready(uv_poll_t *poll, int status, UNUSED int events)
{
    struct admin_connection *connection = CONTAINER_OF(poll, struct admin_connection, poll);
    int next = status < 0 ? 0 : advance(connection);

    if (next)
        uv_poll_start(poll, next, on_ready);
    else
        connection_close(connection);
}

/* The socket's mode says the same, unless someone else made the socket. */
static bool is_operator(int fd)
{
    struct peer peer;

    if (!peer_read(&peer, fd, NULL))
        return false;
    peer_finish(&peer);
    return peer.uid == 0 || peer.uid == geteuid();
}

void admin_accept(struct admin *admin, int fd)
{
    if (!is_operator(fd)) {
        struct writer reply = {0};

        write_named_error(&reply, "org.varlink.service.PermissionDenied", NULL, NULL);
        refusal_send(admin->loop, fd, &reply);
        return;
    }
    /* Connections that a script has leaked must not lock the operator out. */
    if (admin->count == ADMIN_MAX_CONNECTIONS)
        connection_close(TAILQ_FIRST(&admin->connections));

    struct admin_connection *connection = XNEW(struct admin_connection);
    connection->admin = admin;
    stream_init(&connection->stream, fd);
    TAILQ_INSERT_TAIL(&admin->connections, connection, link);
    admin->count++;
    uv_poll_init(admin->loop, &connection->poll, fd);
    uv_poll_start(&connection->poll, UV_READABLE, on_ready);
}

void admin_init(struct admin *admin, uv_loop_t *loop, const struct ledger *ledger,
                struct pool *pool)
{
    *admin = (struct admin){.loop = loop, .ledger = ledger, .pool = pool, .start_ms = uv_now(loop)};
    TAILQ_INIT(&admin->connections);
}

void admin_close(struct admin *admin)
{
    while (!TAILQ_EMPTY(&admin->connections))
        connection_close(TAILQ_FIRST(&admin->connections));
}
