#include "admin/inspect/display.h"

#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "schema/text.h"

/* Besides controls, there are characters that reorder a line or end it. */
static bool is_invisible(ucs4_t character)
{
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
                                                           UC_CATEGORY_MASK_Zl |
                                                           UC_CATEGORY_MASK_Zp);
}

static size_t show_character(ucs4_t character, base_buffer *out)
{
    static const char plain[] = "\\\n\r\t", letters[] = "\\nrt";
    const char *named = character < 0x80 ? memchr(plain, (int)character, sizeof plain - 1) : NULL;
    size_t start = out->size;
    if (named) {
        base_buffer_printf(out, "\\%c", letters[named - plain]);
    } else if (is_invisible(character)) {
        base_buffer_printf(out, character < 0x80 ? "\\x%02x" : "\\u{%x}", character);
    } else {
        out->size += (size_t)u8_uctomb(base_buffer_reserve(out, 4), character, 4);
        return (size_t)BASE_MAX(uc_width(character, "UTF-8"), 0);
    }
    return out->size - start;
}

size_t admin_show_text(base_bytes text, size_t cells_max, base_buffer *out)
{
    size_t cells = 0, cut_cells = 0, cut_size = out->size;
    for (size_t at = 0; at < text.size;) {
        ucs4_t character;
        at += (size_t)u8_mbtouc(&character, text.data + at, text.size - at);
        cells += show_character(character, out);
        if (cells > cells_max) {
            out->size = cut_size;
            base_buffer_printf(out, "…");
            return cut_cells + 1;
        }
        if (cells < cells_max) {
            cut_cells = cells;
            cut_size = out->size;
        }
    }
    return cells;
}

static bool needs_quotes(base_bytes text)
{
    return text.size == 0 || base_bytes_is(text, "NULL") || text.data[0] == ' ' ||
           text.data[0] == '"' || text.data[text.size - 1] == ' ';
}

size_t admin_show_value(const schema_value *value, size_t cells_max, base_buffer *out)
{
    base_buffer text = {0};
    if (value->kind == SCHEMA_NULL) {
        base_buffer_printf(&text, "NULL");
    } else if (value->kind == SCHEMA_BYTES) {
        base_buffer_printf(&text, "0x");
        base_buffer_hex(&text, value->bytes);
    } else if (value->kind == SCHEMA_TEXT && needs_quotes(value->bytes)) {
        base_buffer_put(&text, '"');
        schema_format(value, &text);
        base_buffer_put(&text, '"');
    } else {
        schema_format(value, &text);
    }
    size_t cells = admin_show_text(base_buffer_bytes(&text), cells_max, out);
    base_buffer_free(&text);
    return cells;
}
