#include "supervisor/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "base/alloc.h"
#include "base/log.h"

/* The FileDescriptorName= of the admin socket. */
#define ADMIN_FD_NAME "admin"

enum {
    /* The configuration, and the folder's mode, decide who gets in. */
    CLIENT_SOCKET_MODE = 0666,
    ADMIN_SOCKET_MODE = 0600,
    FOLDER_MODE = 0755,

    ACCEPTS_PER_WAKE_UP = 16,
    ACCEPT_RETRY_MS = 100,
    LOCK_TRIES = 100,
    LOCK_RETRY_US = 2000,
};

static char *folder_of(const char *path)
{
    CLEANUP(free) char *copy = xstrdup(path);

    return xstrdup(dirname(copy));
}

char *listener_name(const char *path)
{
    CLEANUP(free) char *folder = folder_of(path);
    CLEANUP(free) char *resolved = path[0] == '@' ? NULL : realpath(folder, NULL);
    const char *slash = strrchr(path, '/');

    if (!resolved)
        return xstrdup(path);
    return xasprintf("%s/%s", resolved[1] ? resolved : "", slash ? slash + 1 : path);
}

static struct listener *add(struct listener_list *list, int fd, const char *path, bool is_admin)
{
    struct listener *listener = XNEW(struct listener);

    listener->name = listener_name(path);
    listener->is_admin = is_admin;
    listener->fd = fd;
    TAILQ_INSERT_TAIL(list, listener, link);
    return listener;
}

/* Of two daemons that start together, one could take the other's new socket for a stale one.
 * Anyone can hold this lock, so it is not worth a long wait. */
static int lock_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (int i = 0; fd >= 0 && i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) < 0; i++)
        usleep(LOCK_RETRY_US);
    return fd;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool clear_path(const struct sockaddr_un *address)
{
    const char *path = address->sun_path;
    struct stat file;

    if (lstat(path, &file) < 0)
        return true;
    if (!S_ISSOCK(file.st_mode)) {
        log_error("%s exists and is not a socket; it is left as it is", path);
        return false;
    }

    CLEANUP(close) int probe = new_socket();
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN) {
        log_error("%s is in use: another process is listening on it", path);
        return false;
    }
    if (errno != ECONNREFUSED || unlink(path) < 0) {
        log_error("cannot replace %s: %m", path);
        return false;
    }
    log_info("replacing the stale socket %s", path);
    return true;
}

static bool bind_with_mode(int fd, const struct sockaddr_un *address, mode_t mode)
{
    mode_t saved = umask(~mode & ACCESSPERMS);
    int result = bind(fd, (const struct sockaddr *)address, sizeof *address);

    umask(saved);
    return result == 0;
}

bool listeners_create(struct listener_list *list, const char *path, bool is_admin)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!*path || strlen(path) >= sizeof address.sun_path) {
        log_error("a socket's path must have 1 to %zu bytes, and \"%s\" has %zu",
                  sizeof address.sun_path - 1, path, strlen(path));
        return false;
    }
    memcpy(address.sun_path, path, strlen(path));

    CLEANUP(free) char *folder = folder_of(path);
    if (mkdir(folder, FOLDER_MODE) < 0 && errno != EEXIST) {
        log_error("cannot make the folder of %s: %m", path);
        return false;
    }

    CLEANUP(close) int lock = lock_folder(folder);
    if (!clear_path(&address))
        return false;

    CLEANUP(close) int fd = new_socket();
    if (fd < 0 ||
        !bind_with_mode(fd, &address, is_admin ? ADMIN_SOCKET_MODE : CLIENT_SOCKET_MODE) ||
        listen(fd, SOMAXCONN) < 0) {
        log_error("cannot listen on %s: %m", path);
        return false;
    }

    struct listener *listener = add(list, take_fd(&fd), path, is_admin);
    if (lstat(path, &listener->own_file) == 0)
        listener->own_path = xstrdup(path);
    return true;
}

static bool adopt(struct listener_list *list, int fd, bool is_admin)
{
    struct sockaddr_un address = {0};
    socklen_t size = sizeof address;
    char path[sizeof address.sun_path + 1] = {0};

    if (sd_is_socket_unix(fd, SOCK_STREAM, true, NULL, 0) <= 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        log_error("descriptor %d was passed in, but is not a listening Unix stream socket", fd);
        return false;
    }
    memcpy(path, address.sun_path, sizeof address.sun_path);
    if (!path[0])
        path[0] = '@';
    add(list, fd, path, is_admin);
    return true;
}

bool listeners_adopt_activated(struct listener_list *list)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    bool good = count >= 0;

    if (!good)
        log_error("cannot take the sockets that were passed in: %s", strerror(-count));
    for (int i = 0; i < count; i++) {
        good = good && adopt(list, SD_LISTEN_FDS_START + i, strcmp(names[i], ADMIN_FD_NAME) == 0);
        free(names[i]);
    }
    free(names);
    return good;
}

static void on_readable(uv_poll_t *poll, int status, int events);

static void on_retry(uv_timer_t *timer)
{
    uv_poll_start(&CONTAINER_OF(timer, struct listener, retry)->poll, UV_READABLE, on_readable);
}

static void on_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    struct listener *listener = CONTAINER_OF(poll, struct listener, poll);

    for (int i = 0; i < ACCEPTS_PER_WAKE_UP && listener->fd >= 0; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd >= 0) {
            listener->accepted(listener, fd);
            continue;
        }
        /* With no descriptors left, the socket stays readable, and the loop would spin. */
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            log_warning("cannot accept on %s: %m", listener->name);
            uv_poll_stop(poll);
            uv_timer_start(&listener->retry, on_retry, ACCEPT_RETRY_MS, 0);
        }
        return;
    }
}

void listener_start(struct listener *listener, uv_loop_t *loop,
                    void (*accepted)(struct listener *, int))
{
    listener->accepted = accepted;
    uv_timer_init(loop, &listener->retry);
    uv_poll_init(loop, &listener->poll, listener->fd);
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
}

void listener_close(struct listener *listener)
{
    struct stat file;

    if (listener->fd < 0)
        return;
    if (listener->accepted) {
        uv_close((uv_handle_t *)&listener->poll, NULL);
        uv_close((uv_handle_t *)&listener->retry, NULL);
    }
    if (listener->own_path && lstat(listener->own_path, &file) == 0 &&
        file.st_dev == listener->own_file.st_dev && file.st_ino == listener->own_file.st_ino)
        unlink(listener->own_path);
    close(take_fd(&listener->fd));
}

void listeners_free(struct listener_list *list)
{
    for (struct listener *listener = TAILQ_FIRST(list), *next; listener; listener = next) {
        next = TAILQ_NEXT(listener, link);
        listener_close(listener);
        free(listener->name);
        free(listener->own_path);
        free(listener);
    }
    TAILQ_INIT(list);
}
