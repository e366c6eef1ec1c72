/*
 * The edge towards Windows: UTF-16, handles and error codes. Include this before other system
 * headers. A pointer that comes back is allocated; on failure errno and GetLastError() are set.
 */
#ifndef LIB_WINDOWS_WIN_H
#define LIB_WINDOWS_WIN_H

#include <winsock2.h>

#include <stdint.h>
#include <windows.h>

#include "lib/buffer.h"
#include "lib/error.h"

#define WIN_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Here a missing handle is always NULL, never INVALID_HANDLE_VALUE. */
#define cleanup_handle __attribute__((cleanup(win_close)))
/* For memory that Windows hands out with LocalAlloc. */
#define cleanup_local __attribute__((cleanup(win_free_local)))

/* A warden_handle, a SOCKET or a descriptor's handle. */
static inline HANDLE win_handle(intptr_t number)
{
    return (HANDLE)number;
}

/* These two keep the last error. */
void win_close(HANDLE *handle);
void win_free_local(void *variable);

/* Sets errno from GetLastError(), and returns -1. */
int win_failed(void);
void win_format_error(struct error *error, DWORD code, const char *format, ...) PRINTF_LIKE(3, 4);
/* As error_errno(), for a Windows error code, an HRESULT or the last error. */
#define error_code(error, code, ...) \
    (win_format_error((error), (DWORD)(code), __VA_ARGS__), error_failed())
#define error_win(error, ...) error_code((error), GetLastError(), __VA_ARGS__)

wchar_t *win_wide(const char *text) MUST_CHECK;
char *win_narrow(const wchar_t *wide) MUST_CHECK;
/* With backslashes, as programs expect a path in their arguments and variables. */
char *win_backslashes(const char *path) MUST_CHECK;
/* In the \\?\ form, which has no length limit and gives no name a second meaning. */
wchar_t *win_wide_path(const char *path) MUST_CHECK;
/* The clean form of a path that Windows gave. */
char *win_clean_path(const wchar_t *wide) MUST_CHECK;
/* Where an open file is, with links and short names resolved. */
char *win_handle_path(HANDLE file) MUST_CHECK;
/* The Windows directory, whatever the environment says. */
char *win_system_root(void) MUST_CHECK;

/* A path below a known folder, or below what `variable` (which may be NULL) says that it is. */
char *win_folder(const char *variable, const GUID *folder, const char *below) MUST_CHECK;
/* As os_wall_time(). */
int64_t win_time(FILETIME time);

/* Opens an existing file or directory, and locks nobody out. */
HANDLE win_open(const char *path, DWORD access, DWORD flags) MUST_CHECK;
/* What GetTokenInformation() says of a process. */
void *win_token_information(HANDLE process, TOKEN_INFORMATION_CLASS class) MUST_CHECK;
char *win_sid_text(PSID sid) MUST_CHECK;
/* Full access for the user and the system, then the entries in `more` (SDDL). For LocalFree. */
PSECURITY_DESCRIPTOR win_private_descriptor(const char *inheritance, const char *more) MUST_CHECK;

typedef void (*win_procedure)(void);
/* A function of a system DLL that may lack it; NULL if it does. */
win_procedure win_function(const wchar_t *library, const char *name);
int win_start_sockets(void) MUST_CHECK;

/* Appends one argument to a command line, such that CommandLineToArgvW() gives it back. */
void win_add_argument(struct buffer *line, const char *argument, bool always_quote);

#endif
