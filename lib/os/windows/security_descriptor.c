#include "lib/os/windows/security_descriptor.h"

static BOOL read_descriptor(HANDLE file, struct security *security, DWORD *size)
{
    free(security->descriptor);
    security->descriptor = malloc(*size);
    SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return security->descriptor &&
           GetKernelObjectSecurity(file, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                   security->descriptor, *size, size);
}

static int check_entries(const struct security *security)
{
    for (DWORD i = 0; security->list && i < security->list->AceCount; i++) {
        ACE_HEADER *entry = security_entry(security, i);
        if (!entry || !security_entry_is_whole(entry)) {
            SetLastError(ERROR_INVALID_ACL);
            return win_failed();
        }
    }
    return 0;
}

int security_read(HANDLE file, struct security *security)
{
    for (DWORD size = 1024; !read_descriptor(file, security, &size);)
        if (GetLastError() != ERROR_INSUFFICIENT_BUFFER)
            return win_failed();
    BOOL present = FALSE;
    BOOL defaulted = FALSE;
    if (!GetSecurityDescriptorOwner(security->descriptor, &security->owner, &defaulted) ||
        !GetSecurityDescriptorDacl(security->descriptor, &present, &security->list, &defaulted))
        return win_failed();
    if (!present)
        security->list = NULL;
    return check_entries(security);
}

/*
 * SetSecurityInfo would push inheritable entries into every file below. This call changes the one
 * object. It keeps the "auto-inherited" mark only if that is requested along with it.
 */
int security_store(HANDLE file, const struct security *model, ACL *list)
{
    const SECURITY_DESCRIPTOR_CONTROL kept = SE_DACL_PROTECTED | SE_DACL_AUTO_INHERITED;
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    SECURITY_DESCRIPTOR descriptor;
    DWORD revision = 0;
    if (!GetSecurityDescriptorControl(model->descriptor, &control, &revision))
        return win_failed();
    control = (control & kept) | (control & SE_DACL_AUTO_INHERITED ? SE_DACL_AUTO_INHERIT_REQ : 0);
    if (!InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) ||
        !SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE) ||
        !SetSecurityDescriptorControl(&descriptor, kept | SE_DACL_AUTO_INHERIT_REQ, control) ||
        !SetKernelObjectSecurity(file, DACL_SECURITY_INFORMATION, &descriptor))
        return win_failed();
    return 0;
}

void security_free(struct security *security)
{
    free(security->descriptor);
    *security = (struct security){0};
}

ACE_HEADER *security_entry(const struct security *security, DWORD index)
{
    void *entry = NULL;
    bool exists = security->list && index < security->list->AceCount;
    return exists && GetAce(security->list, index, &entry) ? entry : NULL;
}

/* The SID follows as many of the two GUIDs as are present. */
static PSID object_grantee(ACCESS_ALLOWED_OBJECT_ACE *entry)
{
    size_t guids = (size_t)((entry->Flags & ACE_OBJECT_TYPE_PRESENT) != 0) +
                   (size_t)((entry->Flags & ACE_INHERITED_OBJECT_TYPE_PRESENT) != 0);
    return (char *)entry + offsetof(ACCESS_ALLOWED_OBJECT_ACE, ObjectType) + guids * sizeof(GUID);
}

/* Object entries are meant for a directory service, but whoever makes a file chooses its list. */
static bool allows_for_object(const ACE_HEADER *entry)
{
    return entry->AceType == ACCESS_ALLOWED_OBJECT_ACE_TYPE ||
           entry->AceType == ACCESS_ALLOWED_CALLBACK_OBJECT_ACE_TYPE;
}

PSID security_grantee(ACE_HEADER *entry)
{
    if (allows_for_object(entry))
        return object_grantee((ACCESS_ALLOWED_OBJECT_ACE *)entry);
    bool allows = entry->AceType == ACCESS_ALLOWED_ACE_TYPE ||
                  entry->AceType == ACCESS_ALLOWED_CALLBACK_ACE_TYPE;
    return allows ? &((ACCESS_ALLOWED_ACE *)entry)->SidStart : NULL;
}

bool security_entry_is_whole(ACE_HEADER *entry)
{
    if (allows_for_object(entry) &&
        entry->AceSize < offsetof(ACCESS_ALLOWED_OBJECT_ACE, ObjectType))
        return false;
    const SID *sid = security_grantee(entry);
    if (!sid)
        return true;
    size_t numbers =
        (size_t)((const char *)sid - (const char *)entry) + offsetof(SID, SubAuthority);
    return numbers <= entry->AceSize &&
           numbers + sid->SubAuthorityCount * sizeof(DWORD) <= entry->AceSize;
}

ACCESS_MASK security_rights(const ACE_HEADER *entry)
{
    GENERIC_MAPPING files = {FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_GENERIC_EXECUTE,
                             FILE_ALL_ACCESS};
    ACCESS_MASK rights = ((const ACCESS_ALLOWED_ACE *)entry)->Mask;
    MapGenericMask(&rights, &files);
    return entry->AceFlags & INHERIT_ONLY_ACE ? 0 : rights;
}
