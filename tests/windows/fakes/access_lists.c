/*
 * What outlasts a run: profiles, access lists, junctions and files' ids. The files are Wine's own.
 *
 *   FAKE_JUNCTION=LINK|TARGET     makes the directory LINK a junction
 *   FAKE_REDIRECTION=FROM|TO      what is at or below FROM is really at TO, as for an MSIX package
 *   FAKE_FOREIGN=PATH             the lists at and below PATH are not the user's to change
 *   FAKE_LOCKED=PATH              the user cannot open PATH by its name
 *   FAKE_ODD=locked-id            nor by its id
 *   FAKE_UNLISTABLE=PATH          the user cannot list PATH
 *   FAKE_OVERLONG_SID=PATH        the SID in the first entry of PATH's list runs past that entry
 *   FAKE_ODD=log-opens            each file that is opened, and each listing, is logged too
 */
#include "tests/windows/fakes/fake.h"

#include <sddl.h>
#include <winternl.h>

#include "lib/base/hashmap.h"
#include "lib/os/os.h"
#include "lib/os/path.h"

#define PLAIN_LIST "O:BAD:AI(A;ID;FA;;;BA)"
#define PROFILE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_. "

static PSID container;
static bool is_indexing; /* the fake's own search for ids is denied nothing */

static HRESULT WINAPI create_profile(PCWSTR name, PCWSTR title, PCWSTR description,
                                     SID_AND_ATTRIBUTES *capabilities, DWORD count, PSID *sid)
{
    SID_IDENTIFIER_AUTHORITY packages = {SECURITY_APP_PACKAGE_AUTHORITY};
    cleanup_buffer struct buffer old = {0};
    cleanup_free char *file = text_format("profile-%ls", name);
    if (wcslen(name) > 64 || file[strspn(file, PROFILE_CHARACTERS)] || !title ||
        wcslen(title) > 512 || !description || wcslen(description) > 2048 ||
        !capabilities != !count)
        return E_INVALIDARG;
    if (fake_read(file, &old))
        return (HRESULT)0x800700B7; /* ERROR_ALREADY_EXISTS */
    if (!fake_call("CreateAppContainerProfile %ls capabilities=%lu", name, count))
        return E_FAIL;
    AllocateAndInitializeSid(&packages, 8, 2, 1, 2, 3, 4, 5, 6, GetCurrentProcessId(), sid);
    cleanup_free char *text = win_sid_text(container = *sid);
    fake_write(file, text);
    return S_OK;
}

static HRESULT WINAPI delete_profile(PCWSTR name)
{
    cleanup_free char *file = text_format("profile-%ls", name);
    if (!fake_call("DeleteAppContainerProfile %ls", name))
        return E_FAIL;
    fake_remove(file);
    return S_OK;
}

FAKE(win_procedure, win_function, const wchar_t *library, const char *name)
{
    (void)library;
    return text_after(name, "Create") ? (win_procedure)create_profile
                                      : (win_procedure)delete_profile;
}

/* Paths. */

static char *part_of(const char *variable, bool second)
{
    const char *setting = os_getenv(variable);
    if (!setting)
        return NULL;
    return second ? strdup(strchr(setting, '|') + 1) : text_slice(setting, strcspn(setting, "|"));
}

static char *junction_part(bool target)
{
    return fake_is_odd("late-junction") && !container ? NULL : part_of("FAKE_JUNCTION", target);
}

/* Where a name leads if that is elsewhere; else NULL. */
static wchar_t *follow(const wchar_t *name, bool follows_last)
{
    cleanup_free char *link = junction_part(false);
    cleanup_free char *from = link ? strdup(link) : part_of("FAKE_REDIRECTION", false);
    cleanup_free char *path = from ? win_clean_path(name) : NULL;
    const char *rest = path ? path_below(from, path) : NULL;
    if (!rest || (link && !*rest && !follows_last))
        return NULL;
    cleanup_free char *target = link ? junction_part(true) : part_of("FAKE_REDIRECTION", true);
    cleanup_free char *real = path_clean(target, rest);
    return win_wide_path(real);
}

static bool is_named_by(const char *variable, const char *path)
{
    return os_getenv(variable) && path_equal(os_getenv(variable), path);
}

static bool is_denied(const wchar_t *name, DWORD access)
{
    const char *foreign = os_getenv("FAKE_FOREIGN");
    cleanup_free char *path = win_clean_path(name);
    if (!path || is_indexing)
        return false;
    return is_named_by("FAKE_LOCKED", path) ||
           ((access & FILE_LIST_DIRECTORY) && is_named_by("FAKE_UNLISTABLE", path)) ||
           ((access & WRITE_DAC) && foreign && path_below(foreign, path) &&
            GetFileAttributesW(name) != INVALID_FILE_ATTRIBUTES);
}

FAKE_IMPORT(HANDLE, CreateFileW, LPCWSTR name, DWORD access, DWORD share,
            SECURITY_ATTRIBUTES *security, DWORD disposition, DWORD flags, HANDLE model)
{
    cleanup_free wchar_t *moved = follow(name, !(flags & FILE_FLAG_OPEN_REPARSE_POINT));
    if (fake_is_odd("log-opens"))
        fake_call("Open");
    if (is_denied(name, access)) {
        SetLastError(ERROR_ACCESS_DENIED);
        return INVALID_HANDLE_VALUE;
    }
    return REAL(CreateFileW)(moved ? moved : name, access, share, security, disposition, flags,
                             model);
}

FAKE_IMPORT(BOOL, CreateDirectoryW, LPCWSTR name, SECURITY_ATTRIBUTES *security)
{
    cleanup_free wchar_t *moved = follow(name, false);
    return REAL(CreateDirectoryW)(moved ? moved : name, security);
}

FAKE_IMPORT(BOOL, GetFileInformationByHandle, HANDLE file, BY_HANDLE_FILE_INFORMATION *found)
{
    cleanup_free char *link = junction_part(false);
    cleanup_free char *path = link ? win_handle_path(file) : NULL;
    BOOL result = REAL(GetFileInformationByHandle)(file, found);
    found->dwFileAttributes &= ~FILE_ATTRIBUTE_REPARSE_POINT;
    if (path && path_equal(path, link))
        found->dwFileAttributes |= FILE_ATTRIBUTE_REPARSE_POINT;
    return result;
}

/* Access lists, as SDDL in a file for each inode. */

static char *name_of(HANDLE object)
{
    char type[32];
    if (GetUserObjectInformationA(object, UOI_TYPE, type, sizeof type, NULL))
        return strdup(text_equal(type, "Desktop") ? "desktop" : "station");
    if (GetFileType(object) == FILE_TYPE_CHAR)
        return strdup("device");
    char *path = win_handle_path(object);
    return path ? path : strdup("unknown");
}

static char *list_file(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION found = {0};
    cleanup_free char *name = name_of(file);
    if (!path_is_absolute(name) || !REAL(GetFileInformationByHandle)(file, &found))
        return text_format("acl-%s", name);
    return text_format("acl-%llu", (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow);
}

/* NTFS gives a file a new change time with each new list. */
static void add_list_to_time(LARGE_INTEGER *time, const char *list_name)
{
    cleanup_buffer struct buffer text = {0};
    uint32_t sum = 0;
    fake_read(list_name, &text);
    for (size_t i = 0; i < text.length; i++)
        sum = sum * 31 + (unsigned char)text.data[i];
    time->QuadPart += sum;
}

FAKE_IMPORT(BOOL, GetFileInformationByHandleEx, HANDLE file, FILE_INFO_BY_HANDLE_CLASS class,
            void *out, DWORD size)
{
    if (class == FileAttributeTagInfo) {
        ((FILE_ATTRIBUTE_TAG_INFO *)out)->ReparseTag = IO_REPARSE_TAG_MOUNT_POINT;
        return TRUE;
    }
    if (class == FileIdBothDirectoryInfo && fake_is_odd("log-opens"))
        fake_call("List");
    if (!REAL(GetFileInformationByHandleEx)(file, class, out, size))
        return FALSE;
    if (class == FileBasicInfo) {
        cleanup_free char *name = list_file(file);
        add_list_to_time(&((FILE_BASIC_INFO *)out)->ChangeTime, name);
    }
    for (char *next = out; class == FileIdBothDirectoryInfo && next;) {
        FILE_ID_BOTH_DIR_INFO *entry = (FILE_ID_BOTH_DIR_INFO *)next;
        cleanup_free char *name = text_format("acl-%lld", entry->FileId.QuadPart);
        add_list_to_time(&entry->ChangeTime, name);
        next = entry->NextEntryOffset ? next + entry->NextEntryOffset : NULL;
    }
    return TRUE;
}

/* Adds the paths below `directory`, each under its id. */
static void index_tree(struct hashmap *paths, const char *directory)
{
    cleanup_list struct list names = {0};
    if (text_ends(directory, "/fakes") || os_list_directory(directory, &names) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        struct os_status status;
        char *path = path_join(directory, names.items[i]);
        if (os_stat(path, &status) < 0)
            status = (struct os_status){0};
        cleanup_free char *id = text_format("%llu", (unsigned long long)status.inode);
        *(char **)hashmap_add(paths, id, sizeof path) = path;
        if (status.kind == OS_DIRECTORY)
            index_tree(paths, path);
    }
}

/* Wine would search the whole drive for each id. This knows the files of the one test's machine. */
FAKE_IMPORT(HANDLE, OpenFileById, HANDLE hint, FILE_ID_DESCRIPTOR *wanted, DWORD access,
            DWORD share, SECURITY_ATTRIBUTES *security, DWORD flags)
{
    static struct hashmap paths;
    cleanup_free char *root = path_clean(os_getenv("LOCALAPPDATA"), "..");
    if (hashmap_count(&paths) == 0) {
        is_indexing = true;
        index_tree(&paths, root);
        is_indexing = false;
    }
    cleanup_free char *id = text_format("%lld", wanted->FileId.QuadPart);
    char **path = hashmap_find(&paths, id);
    cleanup_free char *own = list_file(hint);
    cleanup_free char *own_path = win_handle_path(hint);
    if (!path && text_equal(own + strlen("acl-"), id))
        path = &own_path;
    SetLastError(ERROR_INVALID_PARAMETER);
    if (!path || fake_is_odd("no-file-ids") || wanted->dwSize != sizeof *wanted ||
        wanted->Type != FileIdType)
        return INVALID_HANDLE_VALUE;
    if (fake_is_odd("locked-id") && is_named_by("FAKE_LOCKED", *path)) {
        SetLastError(ERROR_ACCESS_DENIED);
        return INVALID_HANDLE_VALUE;
    }
    cleanup_free wchar_t *wide = win_wide_path(*path);
    return REAL(CreateFileW)(wide, access, share, security, OPEN_EXISTING, flags, NULL);
}

bool fake_has_right(HANDLE object, ACCESS_MASK rights)
{
    PUBLIC_OBJECT_BASIC_INFORMATION handle;
    SetLastError(ERROR_ACCESS_DENIED);
    return NtQueryObject(object, ObjectBasicInformation, &handle, sizeof handle, NULL) == 0 &&
           (handle.GrantedAccess & rights);
}

static void lengthen_first_sid(void *descriptor)
{
    BOOL unused = FALSE;
    ACL *list = NULL;
    void *entry = NULL;
    if (!GetSecurityDescriptorDacl(descriptor, &unused, &list, &unused) || !GetAce(list, 0, &entry))
        abort();
    ++*GetSidSubAuthorityCount(&((ACCESS_ALLOWED_ACE *)entry)->SidStart);
}

FAKE_IMPORT(BOOL, GetKernelObjectSecurity, HANDLE file, SECURITY_INFORMATION parts, void *out,
            DWORD size, DWORD *needed)
{
    (void)parts;
    if (!fake_has_right(file, READ_CONTROL))
        return FALSE;
    cleanup_free char *name = list_file(file);
    cleanup_free char *path = name_of(file);
    cleanup_buffer struct buffer text = {0};
    cleanup_local void *descriptor = NULL;
    if (!fake_call("GetSecurity %s", path) ||
        !ConvertStringSecurityDescriptorToSecurityDescriptorA(
            fake_read(name, &text) ? text.data : PLAIN_LIST, SDDL_REVISION_1, &descriptor, needed))
        return FALSE;
    if (is_named_by("FAKE_OVERLONG_SID", path))
        lengthen_first_sid(descriptor);
    SetLastError(ERROR_INSUFFICIENT_BUFFER);
    return *needed <= size && memcpy(out, descriptor, *needed);
}

FAKE_IMPORT(BOOL, SetKernelObjectSecurity, HANDLE file, SECURITY_INFORMATION parts, void *given)
{
    if (!fake_has_right(file, WRITE_DAC))
        return FALSE;
    SECURITY_DESCRIPTOR descriptor = *(SECURITY_DESCRIPTOR *)given;
    if (!(descriptor.Control & SE_DACL_AUTO_INHERIT_REQ))
        descriptor.Control &= ~SE_DACL_AUTO_INHERITED;
    descriptor.Control &= ~SE_DACL_AUTO_INHERIT_REQ;
    cleanup_free char *name = list_file(file);
    cleanup_free char *path = name_of(file);
    cleanup_local char *list = NULL;
    ConvertSecurityDescriptorToStringSecurityDescriptorA(&descriptor, SDDL_REVISION_1, parts, &list,
                                                         NULL);
    if (!fake_call("SetSecurity %s %s", path, list))
        return FALSE;
    cleanup_free char *text = text_format("O:BA%s", list);
    if (!fake_is_odd("forgetful-disk"))
        fake_write(name, text);
    return TRUE;
}
