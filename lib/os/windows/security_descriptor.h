/* A file's owner and access list. */
#ifndef LIB_OS_WINDOWS_SECURITY_DESCRIPTOR_H
#define LIB_OS_WINDOWS_SECURITY_DESCRIPTOR_H

#include "lib/os/windows/win.h"

struct security {
    PSECURITY_DESCRIPTOR descriptor; /* holds the two below */
    PSID owner;
    ACL *list; /* NULL: the file has none, and is open to everyone */
};

#define cleanup_security __attribute__((cleanup(security_free)))

/* The handle needs READ_CONTROL. Fails for an entry that is not whole. Sets the last error. */
int security_read(HANDLE file, struct security *security) MUST_CHECK;
/* Gives one file this list, inheriting or not as `model` does. The handle needs WRITE_DAC. */
int security_store(HANDLE file, const struct security *model, ACL *list) MUST_CHECK;
void security_free(struct security *security);
/* The `index`th entry; NULL past the last. */
ACE_HEADER *security_entry(const struct security *security, DWORD index);
/* Whom the entry allows something, with or without a condition; NULL for another kind of entry. */
PSID security_grantee(ACE_HEADER *entry);
/* Whether that SID, if there is one, ends within the entry. */
bool security_entry_is_whole(ACE_HEADER *entry);
/* The rights that such an entry gives on the file itself, with generic ones spelt out. */
ACCESS_MASK security_rights(const ACE_HEADER *entry);

#endif
