#include "source/cdc/plan.h"

#include "schema/avro/convert.h"

static schema_shortcut column_shortcut(const schema_node *node)
{
    static const struct {
        schema_avro_kind kind;
        schema_meaning meaning;
        schema_shortcut shortcut;
    } known[] = {
        {SCHEMA_AVRO_BOOLEAN, SCHEMA_MEANS_ITSELF, SCHEMA_SHORTCUT_BOOLEAN_COLUMN},
        {SCHEMA_AVRO_INT, SCHEMA_MEANS_ITSELF, SCHEMA_SHORTCUT_INT_COLUMN},
        {SCHEMA_AVRO_INT, SCHEMA_MEANS_DATE, SCHEMA_SHORTCUT_DATE_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_MEANS_ITSELF, SCHEMA_SHORTCUT_LONG_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_MEANS_TIMESTAMP, SCHEMA_SHORTCUT_TIME_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_MEANS_INSTANT, SCHEMA_SHORTCUT_TIME_COLUMN},
        {SCHEMA_AVRO_DOUBLE, SCHEMA_MEANS_ITSELF, SCHEMA_SHORTCUT_DOUBLE_COLUMN},
        {SCHEMA_AVRO_STRING, SCHEMA_MEANS_ITSELF, SCHEMA_SHORTCUT_TEXT_COLUMN},
        {SCHEMA_AVRO_BYTES, SCHEMA_MEANS_DECIMAL, SCHEMA_SHORTCUT_DECIMAL_COLUMN},
    };
    if (node->meaning == SCHEMA_MEANS_DECIMAL && !schema_is_plain_decimal(node)) {
        return SCHEMA_SHORTCUT_NONE;
    }
    for (size_t i = 0; i < BASE_COUNT(known); i++) {
        if (known[i].kind == node->kind && known[i].meaning == node->meaning) {
            return known[i].shortcut;
        }
    }
    return SCHEMA_SHORTCUT_NONE;
}

static schema_shortcut shortcut_of(const schema_step *step)
{
    static const struct {
        schema_shortcut skip, raw;
    } by_kind[SCHEMA_AVRO_UNION + 1] = {
        [SCHEMA_AVRO_BOOLEAN] = {SCHEMA_SHORTCUT_SKIP_BOOLEAN},
        [SCHEMA_AVRO_INT] = {SCHEMA_SHORTCUT_SKIP_NUMBER, SCHEMA_SHORTCUT_INT},
        [SCHEMA_AVRO_LONG] = {SCHEMA_SHORTCUT_SKIP_NUMBER, SCHEMA_SHORTCUT_LONG},
        [SCHEMA_AVRO_BYTES] = {SCHEMA_SHORTCUT_SKIP_SIZED, SCHEMA_SHORTCUT_BYTES},
        [SCHEMA_AVRO_STRING] = {SCHEMA_SHORTCUT_SKIP_SIZED, SCHEMA_SHORTCUT_BYTES},
    };
    switch (step->action) {
    case SCHEMA_STEP_SKIP:
        return by_kind[step->node->kind].skip;
    case SCHEMA_STEP_RAW:
        return by_kind[step->node->kind].raw;
    case SCHEMA_STEP_READ:
        return step->node->meaning == SCHEMA_MEANS_ITSELF && step->node->kind != SCHEMA_AVRO_STRING
                   ? by_kind[step->node->kind].raw
                   : SCHEMA_SHORTCUT_NONE;
    case SCHEMA_STEP_COLUMN:
        return column_shortcut(step->node);
    default:
        return step->slot ? SCHEMA_SHORTCUT_ENTER : SCHEMA_SHORTCUT_PASS;
    }
}

void schema_plan_finish(schema_plan *plan)
{
    BASE_EACH (step, &plan->steps) {
        step->shortcut = shortcut_of(step);
    }
}

void schema_plan_free(schema_plan *plan)
{
    free(plan->steps.items);
    free(plan->columns.items);
    schema_layout_free(&plan->layout);
    schema_layout_free(&plan->all_columns);
    base_strings_free(&plan->names);
    *plan = (schema_plan){0};
}
