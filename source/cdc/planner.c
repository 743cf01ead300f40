#include "source/cdc/planner.h"

#include <strings.h>

#include "schema/avro/default.h"

static schema_scope open_scope(const schema_node *record)
{
    schema_scope scope = {record, base_alloc(record->field_count, sizeof *scope.steps)};
    for (size_t i = 0; i < record->field_count; i++) {
        const schema_field *field = &record->fields[i];
        scope.steps[i] = (schema_step){SCHEMA_STEP_SKIP, field->null_branch, .node = field->node};
    }
    return scope;
}

void schema_planner_start(schema_planner *planner, const schema_field *root,
                          const schema_options *options, schema_plan *plan)
{
    *planner = (schema_planner){plan, options, root, open_scope(root->node),
                                base_alloc(root->node->field_count, sizeof *planner->inner)};
    plan->slot_count = 1;
}

void schema_planner_finish(schema_planner *planner)
{
    schema_plan *plan = planner->plan;
    BASE_PUSH(&plan->steps, {SCHEMA_STEP_ENTER, planner->root->null_branch});
    for (size_t i = 0; i < planner->top.node->field_count; i++) {
        schema_scope inner = planner->inner[i];
        schema_step *step = BASE_PUSH(&plan->steps, planner->top.steps[i]);
        if (inner.node) {
            step->action = SCHEMA_STEP_ENTER;
            step->length = (uint32_t)inner.node->field_count;
        }
        for (size_t j = 0; inner.node && j < inner.node->field_count; j++) {
            BASE_PUSH(&plan->steps, inner.steps[j]);
        }
        free(inner.steps);
    }
    plan->steps.items[0].length = (uint32_t)plan->steps.count - 1;
    schema_plan_finish(plan);
    free(planner->inner);
    free(planner->top.steps);
}

static ptrdiff_t find_field(const schema_node *record, const char *name)
{
    ptrdiff_t found = record ? schema_node_find(record, name) : -1;
    for (size_t i = 0; record && found < 0 && i < record->field_count; i++) {
        found = strcasecmp(record->fields[i].name, name) == 0 ? (ptrdiff_t)i : -1;
    }
    return found;
}

schema_scope schema_planner_enter(schema_planner *planner, const char *name)
{
    ptrdiff_t index = find_field(planner->top.node, name);
    const schema_step *step = index < 0 ? NULL : &planner->top.steps[index];
    if (!step || step->node->kind != SCHEMA_AVRO_RECORD || step->action == SCHEMA_STEP_COLUMN) {
        return (schema_scope){0};
    }
    if (!planner->inner[index].node) {
        planner->inner[index] = open_scope(step->node);
    }
    return planner->inner[index];
}

static schema_slot claim(schema_planner *planner, schema_step *step, schema_action action)
{
    step->slot = step->slot ? step->slot : (schema_slot)planner->plan->slot_count++;
    step->action = BASE_MAX(step->action, action);
    return step->slot;
}

schema_slot schema_planner_want(schema_planner *planner, schema_scope scope, const char *name,
                                schema_action action)
{
    ptrdiff_t index = find_field(scope.node, name);
    return index < 0 || !scope.steps ? 0 : claim(planner, &scope.steps[index], action);
}

schema_slot schema_planner_want_path(schema_planner *planner, schema_scope row, const char *path)
{
    const char *dot = strchr(path, '.');
    if (dot) {
        char *record = base_format("%.*s", (int)(dot - path), path);
        schema_scope scope = schema_planner_enter(planner, record);
        free(record);
        return schema_planner_want(planner, scope, dot + 1, SCHEMA_STEP_READ);
    }
    schema_slot slot = schema_planner_want(planner, row, path, SCHEMA_STEP_READ);
    return slot ? slot : schema_planner_want(planner, planner->top, path, SCHEMA_STEP_READ);
}

void schema_planner_add_column(schema_planner *planner, schema_scope scope, size_t field)
{
    schema_plan *plan = planner->plan;
    const schema_field *source = &scope.node->fields[field];
    schema_layout_column *column = BASE_PUSH(&plan->layout, {.name = base_strdup(source->name),
                                                             .type = source->node->column_type,
                                                             .json = source->node->json});
    schema_default_encode(source, &column->fallback);
    BASE_PUSH(&plan->names, schema_output_name(&planner->options->renames, source->name));
    BASE_PUSH(&plan->columns, {0});
    BASE_ASSERT(claim(planner, &scope.steps[field], SCHEMA_STEP_COLUMN) == plan->layout.count);
}
