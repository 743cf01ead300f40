#include "config/parse.h"

#include "tests/unit/support.h"

enum {
    REFUSED = -1
};

static int64_t duration_of(const char *text)
{
    int64_t ms;
    return config_parse_duration(text, &ms) ? ms : REFUSED;
}

static int64_t size_of(const char *text)
{
    size_t bytes;
    return config_parse_size(text, &bytes) ? (int64_t)bytes : REFUSED;
}

static int64_t clock_of(const char *text)
{
    int32_t seconds;
    return config_parse_clock(text, &seconds) ? seconds : REFUSED;
}

static void durations_need_a_unit_unless_zero(void **state)
{
    (void)state;
    assert_int_equal(duration_of("500ms"), 500);
    assert_int_equal(duration_of("5M"), 300000);
    assert_int_equal(duration_of("1h30m"), 5400000);
    assert_int_equal(duration_of("1.5 hours"), 5400000);
    assert_int_equal(duration_of("35d"), INT64_C(35) * 86400000);
    assert_int_equal(duration_of("0"), 0);
    assert_int_equal(duration_of("5"), REFUSED);
    assert_int_equal(duration_of("1h30"), REFUSED);
    assert_int_equal(duration_of(""), REFUSED);
    assert_int_equal(duration_of("-5m"), REFUSED);
    assert_int_equal(duration_of("5 months"), REFUSED);
    assert_int_equal(duration_of("999999999999999d"), REFUSED);
}

static void sizes_count_in_powers_of_1024(void **state)
{
    (void)state;
    assert_int_equal(size_of("65536"), 65536);
    assert_int_equal(size_of("1.5k"), 1536);
    assert_int_equal(size_of("512 MB"), 512 * BASE_MIB);
    assert_int_equal(size_of("2GiB"), 2048 * BASE_MIB);
    assert_int_equal(size_of("M"), REFUSED);
    assert_int_equal(size_of("1G1M"), REFUSED);
    assert_int_equal(size_of("5 apples"), REFUSED);
    assert_int_equal(size_of("999999999999999G"), REFUSED);
}

static void a_clock_time_lies_within_a_day(void **state)
{
    (void)state;
    assert_int_equal(clock_of("00:00"), 0);
    assert_int_equal(clock_of("4:30"), 16200);
    assert_int_equal(clock_of("23:59:59"), 86399);
    assert_int_equal(clock_of("24:00"), REFUSED);
    assert_int_equal(clock_of("04:60"), REFUSED);
    assert_int_equal(clock_of("4"), REFUSED);
    assert_int_equal(clock_of("4:00pm"), REFUSED);
}

static void choices_and_flags_take_any_case(void **state)
{
    static const char *const formats[] = {"parquet", "text", NULL};
    bool flag = false;
    (void)state;
    assert_int_equal(config_parse_choice("Text", formats), 1);
    assert_int_equal(config_parse_choice("tex", formats), REFUSED);
    assert_true(config_parse_flag("YES", &flag) && flag);
    assert_true(config_parse_flag("off", &flag) && !flag);
    assert_false(config_parse_flag("maybe", &flag));
}

/* Frees the items. */
static void assert_items(base_strings *items, const char *joined)
{
    char *text = base_strings_join(items, "|");
    assert_string_equal(text, joined);
    free(text);
    base_strings_free(items);
}

static void lists_split_at_commas_outside_brackets(void **state)
{
    base_strings plain = {0}, patterns = {0};
    (void)state;
    config_parse_list(" a, b c ,,名，d,", &plain);
    assert_items(&plain, "a|b c|名|d");
    config_parse_list("^shop_[0-9]{1,3}$, ^(a,b)", &patterns);
    assert_items(&patterns, "^shop_[0-9]{1,3}$|^(a,b)");
}

static void words_split_at_spaces_outside_quotes(void **state)
{
    base_strings words = {0}, unclosed = {0};
    (void)state;
    assert_true(config_parse_words(" load\t--to='a b' \"it's\" '' ", &words));
    assert_items(&words, "load|--to=a b|it's|");
    assert_false(config_parse_words("load 'a b", &unclosed));
    base_strings_free(&unclosed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_need_a_unit_unless_zero),
        cmocka_unit_test(sizes_count_in_powers_of_1024),
        cmocka_unit_test(a_clock_time_lies_within_a_day),
        cmocka_unit_test(choices_and_flags_take_any_case),
        cmocka_unit_test(lists_split_at_commas_outside_brackets),
        cmocka_unit_test(words_split_at_spaces_outside_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
