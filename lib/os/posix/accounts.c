#include "lib/os/posix/accounts.h"

#include "lib/base/cleanup.h"

/* glibc needs room for the longest line that it passes, and not only for the one that it finds. */
enum {
    FIRST_SIZE = 4096,
    LARGEST_SIZE = 64 << 20,
};

struct passwd *accounts_find_user(uid_t id)
{
    for (size_t size = FIRST_SIZE; size <= LARGEST_SIZE; size *= 4) {
        cleanup_free struct passwd *entry = malloc(sizeof *entry + size);
        struct passwd *found = NULL;
        if (!entry || getpwuid_r(id, entry, (char *)(entry + 1), size, &found) != ERANGE)
            return found ? steal(&entry) : NULL;
    }
    return NULL;
}

struct group *accounts_find_group(gid_t id)
{
    for (size_t size = FIRST_SIZE; size <= LARGEST_SIZE; size *= 4) {
        cleanup_free struct group *entry = malloc(sizeof *entry + size);
        struct group *found = NULL;
        if (!entry || getgrgid_r(id, entry, (char *)(entry + 1), size, &found) != ERANGE)
            return found ? steal(&entry) : NULL;
    }
    return NULL;
}
