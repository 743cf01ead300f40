#include "source/cdc/plan.h"

#include "schema/avro/convert.h"

static source_shortcut column_shortcut(const schema_node *node)
{
    static const struct {
        schema_avro_kind kind;
        schema_logical_type logical_type;
        source_shortcut shortcut;
    } known[] = {
        {SCHEMA_AVRO_BOOLEAN, SCHEMA_LOGICAL_NONE, SOURCE_SHORTCUT_BOOLEAN_COLUMN},
        {SCHEMA_AVRO_INT, SCHEMA_LOGICAL_NONE, SOURCE_SHORTCUT_INT_COLUMN},
        {SCHEMA_AVRO_INT, SCHEMA_LOGICAL_DATE, SOURCE_SHORTCUT_DATE_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_LOGICAL_NONE, SOURCE_SHORTCUT_LONG_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_LOGICAL_TIMESTAMP, SOURCE_SHORTCUT_TIME_COLUMN},
        {SCHEMA_AVRO_LONG, SCHEMA_LOGICAL_INSTANT, SOURCE_SHORTCUT_TIME_COLUMN},
        {SCHEMA_AVRO_DOUBLE, SCHEMA_LOGICAL_NONE, SOURCE_SHORTCUT_DOUBLE_COLUMN},
        {SCHEMA_AVRO_STRING, SCHEMA_LOGICAL_NONE, SOURCE_SHORTCUT_TEXT_COLUMN},
        {SCHEMA_AVRO_BYTES, SCHEMA_LOGICAL_DECIMAL, SOURCE_SHORTCUT_DECIMAL_COLUMN},
    };
    if (node->logical_type == SCHEMA_LOGICAL_DECIMAL && !schema_is_plain_decimal(node)) {
        return SOURCE_SHORTCUT_NONE;
    }
    for (size_t i = 0; i < BASE_COUNT(known); i++) {
        if (known[i].kind == node->kind && known[i].logical_type == node->logical_type) {
            return known[i].shortcut;
        }
    }
    return SOURCE_SHORTCUT_NONE;
}

static source_shortcut shortcut_of(const source_step *step)
{
    static const struct {
        source_shortcut skip, raw;
    } by_kind[SCHEMA_AVRO_UNION + 1] = {
        [SCHEMA_AVRO_BOOLEAN] = {SOURCE_SHORTCUT_SKIP_BOOLEAN},
        [SCHEMA_AVRO_INT] = {SOURCE_SHORTCUT_SKIP_NUMBER, SOURCE_SHORTCUT_INT},
        [SCHEMA_AVRO_LONG] = {SOURCE_SHORTCUT_SKIP_NUMBER, SOURCE_SHORTCUT_LONG},
        [SCHEMA_AVRO_BYTES] = {SOURCE_SHORTCUT_SKIP_SIZED, SOURCE_SHORTCUT_BYTES},
        [SCHEMA_AVRO_STRING] = {SOURCE_SHORTCUT_SKIP_SIZED, SOURCE_SHORTCUT_BYTES},
    };
    switch (step->action) {
    case SOURCE_STEP_SKIP:
        return by_kind[step->node->kind].skip;
    case SOURCE_STEP_RAW:
        return by_kind[step->node->kind].raw;
    case SOURCE_STEP_READ:
        return step->node->logical_type == SCHEMA_LOGICAL_NONE &&
                       step->node->kind != SCHEMA_AVRO_STRING
                   ? by_kind[step->node->kind].raw
                   : SOURCE_SHORTCUT_NONE;
    case SOURCE_STEP_COLUMN:
        return column_shortcut(step->node);
    default:
        return step->slot ? SOURCE_SHORTCUT_ENTER : SOURCE_SHORTCUT_PASS;
    }
}

void source_plan_finish(source_plan *plan)
{
    BASE_EACH (step, &plan->steps) {
        step->shortcut = shortcut_of(step);
    }
}

void source_plan_free(source_plan *plan)
{
    free(plan->steps.items);
    free(plan->columns.items);
    schema_layout_free(&plan->layout);
    schema_layout_free(&plan->all_columns);
    base_strings_free(&plan->names);
    *plan = (source_plan){0};
}
