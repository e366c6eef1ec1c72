#include "plugins/fs-bwrap/plan/interpreter.h"

#include "lib/text.h"

/* Each member is a list of patterns, separated by spaces. */
static const struct interpreter {
    const char *names;
    const char *switches; /* come before the script, and take no separate value */
    const char *valued;   /* take the next argument */
    const char *inlined;  /* there is no script, though the word would pass for a switch */
    const char *opener;   /* if set, only what follows this word is a script */
} interpreters[] = {
    {"node nodejs tsx ts-node",
     "--*=* --no-* --enable-* --expose-* --inspect --inspect-brk --preserve-symlinks* --watch "
     "--trace-warnings --trace-deprecation --trace-uncaught --use-*-ca --experimental-*-types "
     "--experimental-*modules --experimental-sqlite --experimental-fetch --experimental-websocket",
     "-r --require --import --loader --experimental-loader -C --conditions --env-file --title",
     "--eval=* --print=* --run=*"},
    {"bun", "run --*=* --bun --smol --hot --watch", "-r --preload", "--eval=* --print=*"},
    {"deno", "run --*=* -A -q --quiet --allow-* --no-* --unstable*", "-c --config", ""},
    {"python python2* python3* pypy*", "-u -B -E -I -O -OO -P -q -s -S -b -bb -W?* -X?*", "-W -X",
     ""},
    {"ruby", "-w -W? --yjit --jit -I?* -r?*", "-I -r", ""},
    {"perl", "-w -W -T -t -I?* -M?*", "-I", ""},
    {"php", "-n -q -f", "-d -c", ""},
    {"sh bash dash zsh", "-e -u -x -eu -ex -eux --norc --noprofile --posix", "-o", ""},
    {"java", "-D* -X* --*=* -server -ea --enable-preview", "--add-opens --add-modules", "", "-jar"},
};

static bool matches_any(const char *patterns, const char *text)
{
    char pattern[64];
    for (size_t length = 0; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        (void)snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (text_match(pattern, text, false))
            return true;
    }
    return false;
}

static const struct interpreter *find_interpreter(const char *name)
{
    for (size_t i = 0; i < COUNT(interpreters); i++)
        if (matches_any(interpreters[i].names, name))
            return &interpreters[i];
    return NULL;
}

bool interpreter_is_known(const char *name)
{
    return find_interpreter(name);
}

const char *interpreter_script(const char *name, const char *const *arguments)
{
    const struct interpreter *known = find_interpreter(name);
    for (; known && *arguments && !matches_any(known->inlined, *arguments); arguments++) {
        if (text_equal(*arguments, known->opener ? known->opener : "--"))
            return arguments[1];
        if (matches_any(known->valued, *arguments) && arguments[1])
            arguments++;
        else if (!matches_any(known->switches, *arguments))
            return known->opener || strchr("-+", **arguments) ? NULL : *arguments;
    }
    return NULL;
}

/* Moves to the next word of the line, and returns its length. */
static size_t next_word(const char **cursor, size_t previous)
{
    *cursor += previous;
    *cursor += strspn(*cursor, " \t");
    return strcspn(*cursor, " \t\n");
}

int interpreter_parse_line(const char *head, struct list *programs)
{
    const char *word = text_after(head, "#!");
    size_t length = word ? next_word(&word, 0) : 0;
    if (length == 0)
        return 0;
    if (list_give(programs, text_slice(word, length)) < 0)
        return -1;
    if (!text_ends(programs->items[programs->count - 1], "/env"))
        return 0;
    while ((length = next_word(&word, length)) > 0) {
        bool is_split = length == 2 && text_after(word, "-S");
        if (!is_split && word[0] == '-')
            break;
        if (!is_split && !memchr(word, '=', length))
            return list_give(programs, text_slice(word, length));
    }
    return 0;
}
