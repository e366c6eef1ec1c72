/* Paths, text, arguments and access entries on their way to Windows and back. */
#include "lib/os/windows/security_descriptor.h"

#include "tests/unit/unit.h"

#include <shellapi.h>

#include "lib/os/path.h"

static void paths_are_cleaned(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"C:/base", "D:\\a\\.\\b\\..\\c\\", "D:/a/c"},
        {"C:/base", "..\\..\\x", "C:/x"},
        {"C:/base", "\\x", "C:/x"},
        {"C:/base", "\\\\server\\share", "//server/share/"},
        {"//server/share/a", "../../b", "//server/share/b"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cleanup_free char *clean = path_clean(cases[i][0], cases[i][1]);
        assert_string_equal(clean, cases[i][2]);
        cleanup_free wchar_t *wide = win_wide_path(clean);
        assert_memory_equal(wide, L"\\\\?\\", 8);
        cleanup_free char *back = win_clean_path(wide);
        assert_string_equal(back, clean);
    }
    assert_false(path_is_absolute("C:x") || path_is_absolute("\\x") ||
                 path_is_absolute("//server"));
    assert_string_equal(path_below("c:/USERS", "C:/Users/Ann"), "Ann");
}

static void every_name_survives_the_round_trip(void **state)
{
    (void)state;
    const wchar_t name[] = {'a', 0xE9, 0x20AC, 0xD83D, 0xDD12, 0xDC00, 0xD800, 0};
    cleanup_free char *text = win_narrow(name);
    assert_string_equal(text, "a\xC3\xA9\xE2\x82\xAC\xF0\x9F\x94\x92\xED\xB0\x80\xED\xA0\x80");
    cleanup_free wchar_t *back = win_wide(text);
    assert_memory_equal(back, name, sizeof name);
    assert_null(win_wide("\xFF"));
    assert_int_equal(errno, EILSEQ);
}

/* Every word of up to six of the characters that matter. */
static void quoting_matches_the_systems_parser(void **state)
{
    (void)state;
    for (unsigned number = 1; number < 2 << 12; number++) {
        char word[8] = "";
        for (unsigned rest = number, i = 0; rest >= 4; rest >>= 2)
            word[i++] = "a \\\""[rest & 3];
        cleanup_free wchar_t *line = win_command_line((const char *[]){"x", word, "end", NULL});
        int count = 0;
        cleanup_local wchar_t **words = CommandLineToArgvW(line, &count);
        assert_int_equal(count, 3);
        cleanup_free char *back = win_narrow(words[1]);
        assert_string_equal(back, word);
    }
}

static void variables_are_sorted_as_windows_wants(void **state)
{
    (void)state;
    const wchar_t expected[] = L"A=3\0a1=4\0b=2\0_=1\0";
    cleanup_free void *block =
        win_environment_block((const char *[]){"_=1", "b=2", "a1=4", "A=3", NULL});
    assert_memory_equal(block, expected, sizeof expected);
}

static void an_object_entry_names_its_grantee(void **state)
{
    (void)state;
    const size_t starts[] = {12, 28, 28, 44};
    for (DWORD flags = 0; flags < COUNT(starts); flags++) {
        ACCESS_ALLOWED_OBJECT_ACE entry = {{ACCESS_ALLOWED_OBJECT_ACE_TYPE}, .Flags = flags};
        assert_ptr_equal(security_grantee(&entry.Header), (char *)&entry + starts[flags]);
        entry.Header.AceType = ACCESS_DENIED_OBJECT_ACE_TYPE;
        assert_null(security_grantee(&entry.Header));
    }
}

static void an_object_entry_must_hold_all_of_its_sid(void **state)
{
    (void)state;
    const size_t ends[] = {28, 44, 44, 60};
    for (DWORD flags = 0; flags < COUNT(ends); flags++) {
        cleanup_free ACCESS_ALLOWED_OBJECT_ACE *entry = calloc(1, 64);
        assert_non_null(entry);
        *entry = (ACCESS_ALLOWED_OBJECT_ACE){{ACCESS_ALLOWED_OBJECT_ACE_TYPE}, .Flags = flags};
        ((SID *)security_grantee(&entry->Header))->SubAuthorityCount = 2;
        for (WORD size = sizeof entry->Header; size <= 64; size++) {
            entry->Header.AceSize = size;
            assert_int_equal(security_entry_is_whole(&entry->Header), size >= ends[flags]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_cleaned),
        cmocka_unit_test(every_name_survives_the_round_trip),
        cmocka_unit_test(quoting_matches_the_systems_parser),
        cmocka_unit_test(variables_are_sorted_as_windows_wants),
        cmocka_unit_test(an_object_entry_names_its_grantee),
        cmocka_unit_test(an_object_entry_must_hold_all_of_its_sid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
