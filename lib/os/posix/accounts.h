/* Looks up users and groups, on any thread. */
#ifndef LIB_OS_POSIX_ACCOUNTS_H
#define LIB_OS_POSIX_ACCOUNTS_H

#include <grp.h>
#include <pwd.h>

#include "lib/base/error.h"

/* Each result is one allocation, with its texts. NULL if there is no entry, or on failure. */
struct passwd *accounts_find_user(uid_t id) MUST_CHECK;
struct group *accounts_find_group(gid_t id) MUST_CHECK;

#endif
