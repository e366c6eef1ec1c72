#include "plugins/fs-bwrap/observer/calls.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

const struct call *calls_find(enum level level, uint32_t arch, int number)
{
    const struct abi *abi = &catalogue_abis[arch != catalogue_abis[0].arch];
    size_t count = abi->arch == arch && number >= 0 ? catalogue_count(level) : 0;
    for (size_t i = 0; i < count; i++)
        if (abi->numbers[i] == number)
            return catalogue_call(i);
    return NULL;
}

static void add(struct buffer *program, struct sock_filter instruction)
{
    buffer_add(program, &instruction, sizeof instruction);
}

static void load(struct buffer *program, size_t offset)
{
    add(program, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset));
}

static void jump(struct buffer *program, uint16_t test, uint32_t value, uint8_t yes, uint8_t no)
{
    add(program, (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, yes, no));
}

/* The C library's fstat() is a stat call with AT_EMPTY_PATH. It names no path, so let it by. */
static bool may_be_fstat(const struct call *call)
{
    return call->flags && call->operands[0].access == ACCESS_STAT;
}

static uint8_t length_of(const struct abi *abi, size_t index)
{
    if (abi->numbers[index] < 0)
        return 0;
    return may_be_fstat(catalogue_call(index)) ? 3 : 1;
}

/* `rest` instructions lie between these and the one that notifies. */
static void compile_call(struct buffer *program, const struct call *call, int number, uint8_t rest)
{
    if (!may_be_fstat(call)) {
        jump(program, BPF_JEQ, (uint32_t)number, rest, 0);
        return;
    }
    size_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0;
    jump(program, BPF_JEQ, (uint32_t)number, 0, 2);
    load(program, offsetof(struct seccomp_data, args[call->flags - 1]) + low_half);
    jump(program, BPF_JSET, AT_EMPTY_PATH, rest + 1, rest);
}

_Static_assert(3 * CALLS_MAXIMUM + 3 <= UINT8_MAX, "a jump must reach the end of its ABI");

static void compile_abi(struct buffer *program, const struct abi *abi, size_t count)
{
    uint8_t rest = 1;
    for (size_t i = 0; i < count; i++)
        rest += length_of(abi, i);
    load(program, offsetof(struct seccomp_data, arch));
    jump(program, BPF_JEQ, abi->arch, 0, rest + 2);
    load(program, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < count; i++) {
        rest -= length_of(abi, i);
        if (abi->numbers[i] >= 0)
            compile_call(program, catalogue_call(i), abi->numbers[i], rest);
    }
    jump(program, BPF_JA, 1, 0, 0);
    add(program, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
}

/* Written out here, since libseccomp cannot add a call that it does not know to a second ABI. */
void calls_compile(enum level level, struct buffer *program)
{
    for (size_t i = 0; level != LEVEL_OFF && i < COUNT(catalogue_abis); i++)
        if (catalogue_abis[i].arch)
            compile_abi(program, &catalogue_abis[i], catalogue_count(level));
}
