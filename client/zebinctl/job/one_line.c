/* One kernel, run straight from the command line. */
#include "zebinctl/job/one_line.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "zebin/format.h"
#include "zebinctl/data/file.h"
#include "zebinctl/job/document.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"

/* Looking into one would take its bytes. */
static bool is_stream(const char *path)
{
    struct stat status;

    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static bool is_source(const char *path)
{
    return has_extension(path, ".cl") || has_extension(path, ".spv");
}

bool one_line_applies(const char *path)
{
    uint8_t start[sizeof(Elf64_Ehdr)];

    if (is_source(path) || has_extension(path, ".zebin"))
        return true;
    if (is_stream(path))
        return false;

    CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (size < 0)
        die(EXIT_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    /* That is ocloc's own suffix, so the daemon had better say what is wrong with the file. */
    return is_binary_kernel(start, size) || (options.global && has_extension(path, ".bin"));
}

static struct tree_node *new_node(enum tree_kind kind, const char *text)
{
    struct tree_node *node = ARENA_NEW(&process_arena, struct tree_node, 1);

    *node = (struct tree_node){.kind = kind, .text = text};
    return node;
}

static struct tree_node *prepend(struct tree_node *parent, const char *key, struct tree_node *child)
{
    child->key = key;
    child->next = parent->first;
    parent->first = child;
    parent->count++;
    return child;
}

/* Sizes can also be written 640x480, but 0x40 is hexadecimal. */
static struct tree_node *parse_sizes(const char *option, const char *text)
{
    char *copy = arena_strndup(&process_arena, text, strlen(text));
    bool has_three = !strchr(copy, ',') && strchr(copy, 'x') != strrchr(copy, 'x');

    if (isdigit((unsigned char)copy[0]) && (copy[0] != '0' || has_three))
        for (char *cross = copy; (cross = strchr(cross, 'x'));)
            *cross = ',';
    return document_parse_value(option, copy);
}

/* VALUE or NAME=VALUE, where @PATH is short for {file: PATH}. */
static void prepend_argument(struct tree_node *args, const char *operand)
{
    size_t length = 0;
    const char *name = NULL;

    while (isalnum((unsigned char)operand[length]) || operand[length] == '_')
        length++;
    if (length && operand[length] == '=') {
        name = arena_strndup(&process_arena, operand, length);
        operand += length + 1;
    }
    if (operand[0] == '@')
        prepend(prepend(args, name, new_node(TREE_MAP, "")), "file",
                new_node(TREE_SCALAR, operand + 1));
    else
        prepend(args, name, document_parse_value("argument", operand));
}

const struct tree_node *one_line_document(void)
{
    const char *path = options.operands[0];
    struct tree_node *root = new_node(TREE_MAP, "");
    struct tree_node *run = prepend(root, "run", new_node(TREE_LIST, ""));
    struct tree_node *dispatch = prepend(run, NULL, new_node(TREE_MAP, ""));
    struct tree_node *args = prepend(dispatch, "args", new_node(TREE_LIST, ""));

    if (!options.global)
        die(EXIT_USAGE, "%s is a kernel, not a job file, so it needs --global SIZE", path);
    prepend(root, is_source(path) ? "source" : "zebin", new_node(TREE_SCALAR, path));
    prepend(dispatch, "global", parse_sizes("--global", options.global));
    if (options.local)
        prepend(dispatch, "local", parse_sizes("--local", options.local));
    if (options.kernel)
        prepend(dispatch, "kernel", new_node(TREE_SCALAR, options.kernel));
    for (size_t i = options.operand_count - 1; i > 0; i--)
        prepend_argument(args, options.operands[i]);
    return root;
}

const struct tree_node *one_line_sources(void)
{
    struct tree_node *root = new_node(TREE_MAP, "");
    struct tree_node *files = prepend(root, "source", new_node(TREE_LIST, ""));

    for (size_t i = options.operand_count; i-- > 0;)
        prepend(files, NULL, new_node(TREE_SCALAR, options.operands[i]));
    return root;
}
