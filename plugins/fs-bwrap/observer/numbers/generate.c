/* Usage: PROGRAM FILE. Writes catalogue_abis, so that no launch has to load libseccomp. */
#include <seccomp.h>
#include <stdio.h>

#include "plugins/fs-bwrap/observer/catalogue.h"

static uint32_t narrow_arch(uint32_t native)
{
    if (native == SCMP_ARCH_X86_64)
        return SCMP_ARCH_X86;
    return native == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : 0;
}

static int number_of(const struct call *call, uint32_t arch)
{
    if (!arch)
        return -1;
    return call->number ? call->number : seccomp_syscall_resolve_name_arch(arch, call->name);
}

static void write_abi(FILE *output, uint32_t arch)
{
    fprintf(output, "    {%#x, {", arch);
    for (size_t i = 0; i < catalogue_count(LEVEL_TRACE); i++)
        fprintf(output, "%d, ", number_of(catalogue_call(i), arch));
    fputs("}},\n", output);
}

int main(int argc, char **argv)
{
    FILE *output = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!output)
        return 1;
    fputs("#include \"plugins/fs-bwrap/observer/catalogue.h\"\n\n"
          "const struct abi catalogue_abis[2] = {\n",
          output);
    write_abi(output, seccomp_arch_native());
    write_abi(output, narrow_arch(seccomp_arch_native()));
    fputs("};\n", output);
    return ferror(output) || fclose(output) != 0;
}
