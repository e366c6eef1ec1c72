/* Wine cannot make a junction. With this, `warden prove` gets an empty directory and goes on. */
#include "tests/windows/fakes/fake.h"

FAKE_IMPORT(BOOL, DeviceIoControl, HANDLE file, DWORD code, void *in, DWORD in_size, void *out,
            DWORD out_size, DWORD *length, OVERLAPPED *operation)
{
    (void)file, (void)out, (void)out_size, (void)length, (void)operation;
    cleanup_buffer struct buffer bytes = {0};
    for (DWORD i = 0; i < in_size; i++)
        buffer_printf(&bytes, "%02x", ((unsigned char *)in)[i]);
    return fake_call("DeviceIoControl 0x%lx %s", code, buffer_string(&bytes));
}
