#include "debug/text.h"

#include <stdint.h>

#define REPLACEMENT 0xfffd

/* Returns the length of the character at `bytes`, or 0 if it is not valid (RFC 3629).
 * The C library's decoder would depend on the program's locale. */
static size_t decode(const unsigned char *bytes, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf8   ? 0
                    : *code >= 0xf0 ? 4
                    : *code >= 0xe0 ? 3
                    : *code >= 0xc0 ? 2
                                    : 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

void wf_text_quote(FILE *out, const char *text)
{
    fputc('"', out);
    const char *unwritten = text;
    while (*text) {
        uint32_t code;
        size_t length = decode((const unsigned char *)text, &code);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        if (length > 0 && !control && code != '"' && code != '\\') {
            text += length;
            continue;
        }
        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        if (length == 0 || control)
            fprintf(out, "\\u%04x", length ? (unsigned)code : REPLACEMENT);
        else
            fprintf(out, "\\%c", *text);
        unwritten = text += length ? length : 1;
    }
    fputs(unwritten, out);
    fputc('"', out);
}
