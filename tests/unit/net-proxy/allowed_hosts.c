#include "plugins/net-proxy/rules/allowed_hosts.h"

#include "lib/base/text.h"
#include "plugins/net-proxy/rules/upstream_proxy.h"
#include "tests/unit/unit.h"

struct fixture {
    struct host_rules rules;
    struct list owned;
};

/* Entries are separated by spaces. One that starts with "!" is denied, with "=" published. */
static void load(struct fixture *fixture, const char *entries)
{
    struct error error;
    for (const char *at = entries; *at; at += strspn(at, " ")) {
        const char *key = *at == '!'   ? "network.deny"
                          : *at == '=' ? "network.listen"
                                       : "network.allow";
        at += strspn(at, "!=");
        char *value = text_slice(at, strcspn(at, " "));
        assert_int_equal(list_give(&fixture->owned, value), 0);
        struct warden_rule *rule = list_new(&fixture->owned, sizeof *rule);
        assert_non_null(rule);
        *rule = (struct warden_rule){.key = key, .value = value, .origin = "test"};
        assert_int_equal(host_rules_add(&fixture->rules, rule, &error), 0);
        at += strcspn(at, " ");
    }
}

static void unload(struct fixture *fixture)
{
    host_rules_free(&fixture->rules);
    list_free(&fixture->owned);
}

#define cleanup_fixture __attribute__((cleanup(unload)))

static struct hostname parsed(const char *text)
{
    struct hostname host;
    struct error error;
    assert_int_equal(hostname_parse(text, &host, &error), 0);
    return host;
}

static void targets_meet_the_most_specific_rule(void **state)
{
    (void)state;
    static const struct {
        const char *entries, *target;
        bool allowed;
        const char *cited; /* the deciding rule, or else the grant that is offered */
    } rows[] = {
        {"", "a.com:443", false, "a.com:443"},
        {"* *.com a.com", "A.com.:1", true, "a.com"},
        {"*.a.com", "a.com", false, "a.com"},
        {"a.com:443 *.com", "a.com:80", true, "*.com"},
        {"a.com:443", "a.com", true, "a.com:443"},
        {"a.com:443 !*:443", "a.com", false, "a.com"},
        {"a.com !a.com:22", "a.com", true, "a.com"},
        {"a.com !*.com", "a.com:1", false, "*.com"},
        {"*", "localhost:80", false, "localhost:80"},
        {"*", "169.254.1.1:80", false, "169.254.1.1:80"},
        {"*", "[fd00::1]:80", false, "[fd00::1]:80"},
        {"0.0.0.0/0 ::/0", "169.254.1.1:80", false, "169.254.1.1:80"},
        {"0.0.0.0/0 ::/0", "0.0.0.0:80", false, "0.0.0.0:80"},
        {"169.254.0.0/16", "169.254.1.1:80", true, "169.254.0.0/16"},
        {"::/0", "192.0.2.1:80", false, "192.0.2.1:80"},
        {"10.0.0.0/8:22 10.1.0.0/17", "10.1.128.0:22", true, "10.0.0.0/8:22"},
        {"* !192.0.2.0/24", "[64:ff9b::c000:201]:80", false, "192.0.2.0/24"},
        {"127.0.0.1:5432", "[::1]:5432", true, "127.0.0.1:5432"},
        {"127.0.0.0/8 !localhost:22", "[::ffff:127.0.0.1]:22", false, "localhost:22"},
        {"localhost =8080", "localhost:8080", false, "8080"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cleanup_fixture struct fixture fixture = {0};
        struct host_decision decision;
        struct hostname target = parsed(rows[i].target);
        load(&fixture, rows[i].entries);
        if (host_rules_check(&fixture.rules, &target, &decision) != rows[i].allowed)
            fail_msg("%s under %s: %s", rows[i].target, rows[i].entries, decision.reason);
        assert_string_equal(decision.rule ? decision.rule->source->value : decision.grant,
                            rows[i].cited);
    }
}

static void resolved_addresses_are_checked_by_class(void **state)
{
    (void)state;
    static const struct {
        const char *entries, *address;
        bool allowed;
    } rows[] = {
        {"*.com", "192.0.2.1:80", true},
        {"a.com", "100.64.0.1:80", true},
        {"*.com", "100.64.0.1:80", false},
        {"*.com 100.64.0.0/10:80", "100.64.0.1:80", true},
        {"a.com *", "169.254.1.1:80", false},
        {"a.com", "[64:ff9b::169.254.1.1]:80", false},
        {"a.com 169.254.1.1", "169.254.1.1:80", true},
        {"a.com", "224.0.0.1:80", false},
        {"a.com localhost:81", "127.0.0.1:80", false},
        {"a.com !192.0.2.1", "192.0.2.1:80", false},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cleanup_fixture struct fixture fixture = {0};
        struct host_decision decision;
        struct hostname name = parsed("a.com:80"), address = parsed(rows[i].address);
        load(&fixture, rows[i].entries);
        assert_true(host_rules_check(&fixture.rules, &name, &decision));
        if (host_rules_check_resolved(&fixture.rules, decision.rule, &address, &decision) !=
            rows[i].allowed)
            fail_msg("%s under %s: %s", rows[i].address, rows[i].entries, decision.reason);
    }
}

static void each_of_ten_thousand_rules_is_found(void **state)
{
    (void)state;
    cleanup_fixture struct fixture fixture = {0};
    char text[64];
    for (int i = 0; i < 5000; i++) {
        snprintf(text, sizeof text, "*.n%d.com 10.%d.%d.0/24", i, i / 256, i % 256);
        load(&fixture, text);
    }
    for (int i = 0; i < 6000; i++) {
        struct host_decision decision;
        snprintf(text, sizeof text, "a.b.n%d.com:1", i);
        struct hostname name = parsed(text);
        snprintf(text, sizeof text, "10.%d.%d.9:1", i / 256, i % 256);
        struct hostname address = parsed(text);
        assert_int_equal(host_rules_check(&fixture.rules, &name, &decision), i < 5000);
        assert_int_equal(host_rules_check(&fixture.rules, &address, &decision), i < 5000);
    }
}

static void only_web_traffic_by_name_uses_the_upstream_proxy(void **state)
{
    (void)state;
    struct upstream_proxies upstream = {.no_proxy = "10.0.0.0/8, .corp,b.com:80 *.c.com"};
    struct error error;
    assert_int_equal(upstream_proxy_parse("me:p%40ss@proxy:3128/", &upstream.https, &error), 0);
    assert_string_equal(upstream.https.headers, "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
    assert_int_equal(upstream_proxy_parse("socks5://proxy", &upstream.http, &error), -1);
    assert_int_equal(upstream_proxy_parse("HTTP://proxy", &upstream.http, &error), 0);
    assert_int_equal(upstream.http.host.port, 80);
    const struct {
        const char *target;
        const struct upstream_proxy *proxy;
    } rows[] = {
        {"a.com:443", &upstream.https},
        {"a.com:80", &upstream.http},
        {"b.com:443", &upstream.https},
        {"xcorp:80", &upstream.http},
        {"a.com:22"},
        {"b.com:80"},
        {"x.corp:443"},
        {"x.c.com:443"},
        {"192.0.2.1:443"},
        {"localhost:80"},
        {"app.localhost:80"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct hostname target = parsed(rows[i].target);
        assert_ptr_equal(upstream_proxy_select(&upstream, &target), rows[i].proxy);
    }
    upstream_proxies_free(&upstream);
}

static void a_host_that_is_granted_again_takes_its_old_rule(void **state)
{
    (void)state;
    cleanup_fixture struct fixture fixture = {0};
    struct host_rules *rules = &fixture.rules;
    struct hostname target = parsed("a.com:443");
    struct warden_rule same = {.key = "network.allow", .value = "a.com:443", .origin = "test"};
    struct warden_rule other = {.key = "network.allow", .value = "a.com:443", .origin = "other"};
    struct host_decision first, later;
    struct error error;
    load(&fixture, "a.com:443 a.com:80");
    assert_true(host_rules_check(rules, &target, &first));
    assert_null(host_rules_find_revoked(rules, &same));
    assert_int_equal(host_rules_revoke(rules, "a.com:443", &error), 0);
    assert_false(host_rules_check(rules, &target, &later));
    assert_null(host_rules_find_revoked(rules, &other));
    assert_ptr_equal(host_rules_find_revoked(rules, &same), first.rule->source);
    assert_int_equal(host_rules_add(rules, first.rule->source, &error), 0);
    assert_true(host_rules_check(rules, &target, &later));
    assert_ptr_equal(later.rule, first.rule);
    assert_int_equal(rules->revoked.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_meet_the_most_specific_rule),
        cmocka_unit_test(resolved_addresses_are_checked_by_class),
        cmocka_unit_test(each_of_ten_thousand_rules_is_found),
        cmocka_unit_test(a_host_that_is_granted_again_takes_its_old_rule),
        cmocka_unit_test(only_web_traffic_by_name_uses_the_upstream_proxy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
