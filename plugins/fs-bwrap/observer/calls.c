#include "plugins/fs-bwrap/observer/calls.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>

/* The most frequent come first, since the filter and calls_find() both search in order. */
static const struct call opens[] = {
    {"openat", STYLE_OPEN, 3, {{ACCESS_READ, 1, 2}}},
    {"open", STYLE_OPEN, 2, {{ACCESS_READ, 0, 1}}},
    {"openat2", STYLE_OPEN_HOW, 3, {{ACCESS_READ, 1, 2}}},
    {"creat", STYLE_FOLLOW, 0, {{ACCESS_CREATE, 0, 1}}},
    {"execve", STYLE_FOLLOW, 0, {{ACCESS_EXEC, 0, 1}}},
    {"execveat", STYLE_FOLLOW, 5, {{ACCESS_EXEC, 1, 2}}},
    {"mkdir", STYLE_NOFOLLOW, 0, {{ACCESS_MKDIR, 0, 1}}},
    {"mkdirat", STYLE_NOFOLLOW, 0, {{ACCESS_MKDIR, 1, 2}}},
    {"mknod", STYLE_NOFOLLOW, 0, {{ACCESS_MAKE, 0, 1}}},
    {"mknodat", STYLE_NOFOLLOW, 0, {{ACCESS_MAKE, 1, 2}}},
    {"symlink", STYLE_NOFOLLOW, 0, {{ACCESS_MAKE, 0, 2}}},
    {"symlinkat", STYLE_NOFOLLOW, 0, {{ACCESS_MAKE, 2, 3}}},
    {"link", STYLE_NOFOLLOW, 0, {{ACCESS_READ, 0, 1}, {ACCESS_MAKE, 0, 2}}},
    {"linkat", STYLE_NOFOLLOW, 5, {{ACCESS_READ, 1, 2}, {ACCESS_MAKE, 3, 4}}},
    {"unlink", STYLE_NOFOLLOW, 0, {{ACCESS_REMOVE, 0, 1}}},
    {"unlinkat", STYLE_NOFOLLOW, 0, {{ACCESS_REMOVE, 1, 2}}},
    {"rmdir", STYLE_NOFOLLOW, 0, {{ACCESS_REMOVE, 0, 1}}},
    {"rename", STYLE_NOFOLLOW, 0, {{ACCESS_RENAME_FROM, 0, 1}, {ACCESS_RENAME_TO, 0, 2}}},
    {"renameat", STYLE_NOFOLLOW, 0, {{ACCESS_RENAME_FROM, 1, 2}, {ACCESS_RENAME_TO, 3, 4}}},
    {"renameat2", STYLE_NOFOLLOW, 0, {{ACCESS_RENAME_FROM, 1, 2}, {ACCESS_RENAME_TO, 3, 4}}},
    {"truncate", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"truncate64", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"chmod", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"fchmodat", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 1, 2}}},
    {"fchmodat2", STYLE_FOLLOW, 4, {{ACCESS_WRITE, 1, 2}}, 452},
    {"chown", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"chown32", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"lchown", STYLE_NOFOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"lchown32", STYLE_NOFOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"fchownat", STYLE_FOLLOW, 5, {{ACCESS_WRITE, 1, 2}}},
    {"utime", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"utimes", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"futimesat", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 1, 2}}},
    {"utimensat", STYLE_FOLLOW, 4, {{ACCESS_WRITE, 1, 2}}},
    {"utimensat_time64", STYLE_FOLLOW, 4, {{ACCESS_WRITE, 1, 2}}},
    {"setxattr", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"lsetxattr", STYLE_NOFOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"setxattrat", STYLE_FOLLOW, 3, {{ACCESS_WRITE, 1, 2}}, 463},
    {"removexattr", STYLE_FOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"lremovexattr", STYLE_NOFOLLOW, 0, {{ACCESS_WRITE, 0, 1}}},
    {"removexattrat", STYLE_FOLLOW, 3, {{ACCESS_WRITE, 1, 2}}, 466},
};

static const struct call looks[] = {
    {"statx", STYLE_FOLLOW, 3, {{ACCESS_STAT, 1, 2}}},
    {"newfstatat", STYLE_FOLLOW, 4, {{ACCESS_STAT, 1, 2}}},
    {"fstatat64", STYLE_FOLLOW, 4, {{ACCESS_STAT, 1, 2}}},
    {"stat", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"stat64", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"lstat", STYLE_NOFOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"lstat64", STYLE_NOFOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"access", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"faccessat", STYLE_FOLLOW, 0, {{ACCESS_STAT, 1, 2}}},
    {"faccessat2", STYLE_FOLLOW, 4, {{ACCESS_STAT, 1, 2}}, 439},
    {"readlink", STYLE_NOFOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"readlinkat", STYLE_NOFOLLOW, 0, {{ACCESS_STAT, 1, 2}}},
    {"statfs", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"statfs64", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"chdir", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 1}}},
    {"inotify_add_watch", STYLE_FOLLOW, 0, {{ACCESS_STAT, 0, 2}}},
    {"connect", STYLE_SOCKET, 0, {{ACCESS_READ, 0, 2}}},
    {"bind", STYLE_SOCKET, 0, {{ACCESS_MAKE, 0, 2}}},
};

static const struct call listens[] = {{"listen", STYLE_LISTEN}};

_Static_assert(COUNT(opens) + COUNT(looks) + COUNT(listens) <= CALLS_MAXIMUM, "raise the maximum");

/* Each level adds its calls to those of the levels below. */
static const struct {
    const struct call *calls;
    size_t count;
} levels[] = {
    [LEVEL_OPENS] = {opens, COUNT(opens)},
    [LEVEL_ALL] = {looks, COUNT(looks)},
    [LEVEL_TRACE] = {listens, COUNT(listens)},
};

static uint32_t narrow_arch(uint32_t native)
{
    if (native == SCMP_ARCH_X86_64)
        return SCMP_ARCH_X86;
    return native == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : 0;
}

static void select_call(struct abi *abi, const struct call *call)
{
    int number =
        call->number ? call->number : seccomp_syscall_resolve_name_arch(abi->arch, call->name);
    if (number < 0)
        return;
    abi->numbers[abi->count] = number;
    abi->calls[abi->count++] = call;
}

void calls_select(struct calls *calls, enum level level)
{
    uint32_t native = seccomp_arch_native();
    *calls = (struct calls){.abis = {{.arch = native}, {.arch = narrow_arch(native)}}};
    for (size_t abi = 0; abi < COUNT(calls->abis) && calls->abis[abi].arch; abi++)
        for (size_t step = LEVEL_OPENS; step <= level; step++)
            for (size_t i = 0; i < levels[step].count; i++)
                select_call(&calls->abis[abi], &levels[step].calls[i]);
}

const struct call *calls_find(const struct calls *calls, uint32_t arch, int number)
{
    const struct abi *abi = &calls->abis[arch != calls->abis[0].arch];
    for (size_t i = 0; abi->arch == arch && i < abi->count; i++)
        if (abi->numbers[i] == number)
            return abi->calls[i];
    return NULL;
}

static void add(struct buffer *program, uint16_t code, uint32_t value, uint8_t skip_if_false)
{
    struct sock_filter instruction = {.code = code, .jf = skip_if_false, .k = value};
    buffer_add(program, &instruction, sizeof instruction);
}

static void load(struct buffer *program, size_t offset)
{
    add(program, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0);
}

/* The C library's fstat() is a stat call with AT_EMPTY_PATH. It names no path, so let it by. */
static bool may_be_fstat(const struct call *call)
{
    return call->flags && call->operands[0].access == ACCESS_STAT;
}

static uint8_t body_length(const struct call *call)
{
    return may_be_fstat(call) ? 4 : 1;
}

static void compile_call(struct buffer *program, const struct call *call, int number)
{
    add(program, BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, body_length(call));
    if (may_be_fstat(call)) {
        size_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0;
        load(program, offsetof(struct seccomp_data, args[call->flags - 1]) + low_half);
        add(program, BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, 1);
        add(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
    }
    add(program, BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF, 0);
}

/* Written out here, since libseccomp cannot add a call that it does not know to a second ABI. */
void calls_compile(const struct calls *calls, struct buffer *program)
{
    load(program, offsetof(struct seccomp_data, arch));
    for (const struct abi *abi = calls->abis; abi < calls->abis + COUNT(calls->abis); abi++) {
        uint8_t length = 2;
        for (size_t i = 0; i < abi->count; i++)
            length += 1 + body_length(abi->calls[i]);
        add(program, BPF_JMP | BPF_JEQ | BPF_K, abi->arch, length);
        load(program, offsetof(struct seccomp_data, nr));
        for (size_t i = 0; i < abi->count; i++)
            compile_call(program, abi->calls[i], abi->numbers[i]);
        add(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
    }
    add(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
}
