/* What the patterns in settings and on the command line match. */
#include "config/routes.h"

#include "tests/unit/support.h"

#define LONG_NAME "shop_order_items_of_the_northern_region_for_the_year_2026_second_half"

static void patterns_match_as_in_posix_and_java(void **state)
{
    (void)state;
    static const struct {
        const char *pattern, *taken, *left;
    } cases[] = {
        {"^shop\\.", "shop.orders", "shop_orders"},
        {"^shop[.](orders|carts)$", "shop.carts", "shop.carts2"},
        {"^db[[:digit:]]{2}[\\._]", "db01.a", "db1.a"},
        {"^t_[a\\d]+$", "t_a12", "t_d"},
        {"^a$|b$", "cab", "abc"},
        {"^shop\\.(?!tmp_)\\w+$", "shop.orders", "shop.tmp_orders"},
        {"^(?i)\\QShop.\\E[\\w-]+?$", "shop.order-items", "shop_orders"},
        /* These backtrack without end, and yet have an answer. */
        {"^([a-z0-9]+_?)+$", LONG_NAME, LONG_NAME ".v2"},
        {"^(([a-z0-9]+_?)+$|.*v2)", LONG_NAME ".v2", LONG_NAME ".v3"},
    };
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        base_error err;
        bool taken, left;
        assert_true(config_name_matches(cases[i].pattern, cases[i].taken, &taken, &err));
        assert_true(config_name_matches(cases[i].pattern, cases[i].left, &left, &err));
        assert_true(taken && !left);
    }
}

static void the_longest_topic_name_gets_an_answer(void **state)
{
    (void)state;
    char name[250] = {[248] = '.'};
    memset(name, 'a', 248);
    base_error err;
    bool matches;
    assert_true(config_name_matches("^((\\w+)+_?)+$", name, &matches, &err));
    assert_false(matches);
}

static void a_malformed_or_endless_pattern_is_refused(void **state)
{
    (void)state;
    base_error err;
    bool matches;
    assert_false(config_name_matches("^(shop", "shop", &matches, &err));
    assert_non_null(strstr(err.message, "missing closing parenthesis"));
    assert_false(config_name_matches("^(\\w+_?)+\\1$", LONG_NAME ".v2", &matches, &err));
    assert_non_null(strstr(err.message, "takes too long"));
    assert_int_equal(err.kind, BASE_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_as_in_posix_and_java),
        cmocka_unit_test(the_longest_topic_name_gets_an_answer),
        cmocka_unit_test(a_malformed_or_endless_pattern_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
