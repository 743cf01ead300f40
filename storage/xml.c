#include "storage/xml.h"

#include <ctype.h>
#include <expat.h>

#include "base/json.h"

enum {
    DEPTH_MAX = 16
};

typedef struct {
    XML_Parser parser;
    json_t *open[DEPTH_MAX + 1]; /* the document, and then the elements that have begun */
    size_t depth;
    base_buffer text;
} builder;

static void begin_element(void *context, const char *name, const char **attributes)
{
    (void)name, (void)attributes;
    builder *self = context;
    self->text.size = 0;
    if (self->depth == DEPTH_MAX) {
        XML_StopParser(self->parser, XML_FALSE);
    } else {
        self->open[++self->depth] = json_object();
    }
}

static void end_element(void *context, const char *name)
{
    builder *self = context;
    json_t *element = self->open[self->depth--];
    if (json_object_size(element) == 0) {
        json_decref(element);
        element = json_string(base_buffer_text(&self->text));
    }
    base_json_append(self->open[self->depth], name, element);
}

static void add_text(void *context, const char *text, int size)
{
    base_buffer_append(&((builder *)context)->text, text, (size_t)size);
}

json_t *storage_xml_parse(base_bytes text, const char *root)
{
    /* A server sends spaces to keep the connection alive while it works. */
    while (text.size && isspace(*text.data)) {
        text = (base_bytes){text.data + 1, text.size - 1};
    }
    builder self = {XML_ParserCreate(NULL), {json_object()}};
    BASE_ASSERT(self.parser);
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(self.parser, add_text);
    bool ok = XML_Parse(self.parser, (const char *)text.data, (int)text.size, XML_TRUE);
    json_t *found = ok ? json_incref(json_array_get(json_object_get(self.open[0], root), 0)) : NULL;
    for (size_t i = 0; i <= self.depth; i++) {
        json_decref(self.open[i]);
    }
    XML_ParserFree(self.parser);
    base_buffer_free(&self.text);
    return found;
}

const char *storage_xml_text(const json_t *element, const char *name)
{
    return json_string_value(json_array_get(json_object_get(element, name), 0));
}

void storage_xml_append(base_buffer *xml, const char *name, const char *text)
{
    base_buffer_printf(xml, "<%s>", name);
    for (const char *at = text; *at; at++) {
        base_buffer_printf(xml, strchr("<>&", *at) ? "&#%d;" : "%c", *at);
    }
    base_buffer_printf(xml, "</%s>", name);
}
