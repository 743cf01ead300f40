#include "table/claim.h"

#include "table/checkpoint.h"
#include "table/runtime.h"

static bool describe_writer(const consumer_options *options, sink_writer *writer, base_error *err)
{
    *writer = (sink_writer){options->output_folder, options->state_folder,
                            .in_cluster = options->cluster != NULL};
    return consumer_identify_state(options, &writer->state_id, err);
}

bool consumer_lease_acquire(const consumer_options *options, base_error *err)
{
    sink_writer writer;
    return describe_writer(options, &writer, err) && sink_lease_acquire(&writer, err);
}

bool consumer_claim_take(const consumer_options *options, const char *folder, sink_claim *claim,
                         base_error *err)
{
    sink_writer writer;
    char *instance = consumer_instance_name(options);
    bool ok = describe_writer(options, &writer, err) && sink_lease_acquire(&writer, err) &&
              sink_claim_take(folder, instance, writer.state_id, claim, err);
    free(instance);
    return ok;
}

/* A writer that was taken for dead can have its lease still, if it woke while renewing it. */
static bool take_as_single(const consumer_options *options, const sink_writer *writer,
                           const char *folder, base_error *err)
{
    sink_claim claim;
    return sink_lease_check_others(writer, err) && consumer_checkpoint_check_absent(folder, err) &&
           consumer_claim_take(options, folder, &claim, err) &&
           sink_claim_adopt(folder, &claim, err);
}

bool consumer_claim_ensure(const consumer_options *options, const char *folder, bool writes,
                           consumer_claim_outcome *outcome, base_error *err)
{
    *outcome = CONSUMER_CLAIM_KEPT;
    if (options->cluster) {
        return true;
    }
    sink_writer writer;
    sink_claim last;
    if (!describe_writer(options, &writer, err) || !sink_lease_acquire(&writer, err) ||
        !sink_claim_find_last(folder, &last, err)) {
        return false;
    }
    if (sink_claim_is_own(folder, &last, writer.state_id)) {
        return true;
    }
    *outcome = *last.text || writes ? CONSUMER_CLAIM_TAKEN : CONSUMER_UNCLAIMED;
    return *outcome == CONSUMER_UNCLAIMED || take_as_single(options, &writer, folder, err);
}
