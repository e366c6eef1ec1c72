/* The system calls that are observed, and the filter that sends them to the observer. */
#ifndef FS_BWRAP_OBSERVER_CALLS_H
#define FS_BWRAP_OBSERVER_CALLS_H

#include <stdint.h>

#include "lib/buffer.h"
#include "plugins/fs-bwrap/observer/access.h"

enum level {
    LEVEL_OFF,
    LEVEL_OPENS,
    LEVEL_ALL,
    LEVEL_TRACE
};

/* How a call's arguments are read, and whether it follows a link at the end of its first path. */
enum style {
    STYLE_FOLLOW,   /* unless its flags have AT_SYMLINK_NOFOLLOW */
    STYLE_NOFOLLOW, /* unless its flags have AT_SYMLINK_FOLLOW */
    STYLE_OPEN,     /* its flags are O_* */
    STYLE_OPEN_HOW, /* its flags point to a struct open_how */
    STYLE_SOCKET,   /* its path is in a socket address, whose length comes next */
    STYLE_LISTEN,
};

/* Arguments are counted from 1, so that 0 can mean "none". */
struct operand {
    enum access access;
    uint8_t directory;
    uint8_t path;
};

struct call {
    const char *name;
    enum style style;
    uint8_t flags;
    struct operand operands[2];
    int number; /* on every ABI, for a call that is newer than libseccomp 2.5 */
};

enum {
    CALLS_MAXIMUM = 80
};

/* The calls of one level by their numbers, for the machine's own ABI and its 32-bit one. */
struct calls {
    struct abi {
        uint32_t arch;
        size_t count;
        int numbers[CALLS_MAXIMUM];
        const struct call *calls[CALLS_MAXIMUM];
    } abis[2];
};

void calls_select(struct calls *calls, enum level level);
/* NULL for a call that was not selected. */
const struct call *calls_find(const struct calls *calls, uint32_t arch, int number);
/* Appends a BPF program that notifies of the selected calls and allows the rest. */
void calls_compile(const struct calls *calls, struct buffer *program);

#endif
