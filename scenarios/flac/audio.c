#include "audio.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workload.h"

enum { MAX_CLIP_LENGTH = 1 << 21, MUSIC_LENGTH = 1 << 17 };

/* ---- What a header promises ----------------------------------------------
 *
 * libsndfile quietly shortens the length in a header to fit the file. To learn that a file was cut
 * short, we show it the header once more, in a file that claims to be far longer. */

#define CLAIMED_SIZE ((sf_count_t)1 << 46)

struct long_file {
    int fd;
    sf_count_t offset;
};

static sf_count_t long_file_size(void *context)
{
    (void)context;
    return CLAIMED_SIZE;
}

static sf_count_t long_file_tell(void *context)
{
    return ((struct long_file *)context)->offset;
}

static sf_count_t long_file_seek(sf_count_t offset, int whence, void *context)
{
    struct long_file *file = context;
    sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : CLAIMED_SIZE;
    return file->offset = (sf_count_t)((uint64_t)base + (uint64_t)offset);
}

static sf_count_t long_file_read(void *bytes, sf_count_t count, void *context)
{
    struct long_file *file = context;
    ssize_t got = pread(file->fd, bytes, (size_t)count, file->offset);
    /* A parser that looks for more chunks after the samples must find that the file has ended. */
    file->offset = got > 0 ? file->offset + got : CLAIMED_SIZE;
    return got > 0 ? got : 0;
}

/* 0 if the header cannot be read this way. */
static uint64_t promised_length(int fd)
{
    SF_VIRTUAL_IO io = {long_file_size, long_file_seek, long_file_read, NULL, long_file_tell};
    struct long_file file = {.fd = fd};
    SF_INFO info = {0};
    SNDFILE *handle = sf_open_virtual(&io, SFM_READ, &info, &file);
    if (!handle)
        return 0;
    sf_close(handle);
    return (uint64_t)info.frames;
}

/* In W64, libsndfile ignores the header and takes all the rest of the file for samples, padding
 * included. A chunk there is a GUID that begins with its name, then its size. 0 if there is none.
 */
static uint64_t w64_data_size(int fd)
{
    struct {
        char guid[16];
        uint64_t size;
    } chunk;
    uint64_t offset = 40;
    while (pread(fd, &chunk, sizeof chunk, (off_t)offset) == sizeof chunk) {
        uint64_t size = clamp(le64toh(chunk.size), sizeof chunk, CLAIMED_SIZE);
        if (memcmp(chunk.guid, "data", 4) == 0)
            return size - sizeof chunk;
        offset += round_up(size, 8);
    }
    return 0;
}

static uint64_t stride_of(const struct audio_format *format)
{
    return format->channels * format->depth / 8;
}

/* A program that writes to a pipe cannot go back to fill in the size, and leaves one of these. */
static bool is_placeholder(uint64_t length, const struct audio_format *format)
{
    static const uint64_t sizes[] = {0x7f000000, 0x7ffff000, 0x7fffffff, 0x80000000, 0xffffffff};
    uint64_t stride = stride_of(format);
    uint64_t size = clamp(length, 0, CLAIMED_SIZE) * stride;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (size <= sizes[i] && size + stride + 8 > sizes[i]) /* AIFF counts 8 more bytes */
            return true;
    return size > CLAIMED_SIZE / 2;
}

/* ---- Files --------------------------------------------------------------- */

static unsigned depth_of(int subtype)
{
    switch (subtype) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
        return 8;
    case SF_FORMAT_PCM_16:
    case SF_FORMAT_ALAC_16:
        return 16;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_ALAC_24:
        return 24;
    default:
        return 0;
    }
}

static const char *format_name(int format)
{
    SF_FORMAT_INFO about = {.format = format};
    sf_command(NULL, SFC_GET_FORMAT_INFO, &about, sizeof about);
    return about.name ? about.name : "unknown";
}

/* In libsndfile's other containers, a file that was cut short would pass for a whole one. */
static bool accept_container(const struct audio *audio, const SF_INFO *info,
                             struct failure *failure)
{
    int container = info->format & SF_FORMAT_TYPEMASK;
    switch (container) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
    case SF_FORMAT_AIFF:
    case SF_FORMAT_AU:
        return true;
    case SF_FORMAT_RF64:
    case SF_FORMAT_W64:
    case SF_FORMAT_CAF:
    case SF_FORMAT_FLAC:
        return info->seekable || fail_input(failure, "%s is %s, which cannot be read from a pipe",
                                            audio->name, format_name(container));
    default:
        return fail_input(failure, "%s is %s; convert it to WAV, RF64, W64, AIFF, CAF, AU or FLAC",
                          audio->name, format_name(container));
    }
}

static bool accept_format(struct audio *audio, const SF_INFO *info, struct failure *failure)
{
    int subtype = info->format & SF_FORMAT_SUBMASK;
    audio->format = (struct audio_format){.rate = (unsigned)info->samplerate,
                                          .channels = (unsigned)info->channels,
                                          .depth = depth_of(subtype)};
    bool floating = subtype == SF_FORMAT_FLOAT || subtype == SF_FORMAT_DOUBLE;
    if (audio->format.depth == 0)
        return fail_input(failure,
                          "%s holds %s%s samples; only integer PCM of 8, 16 or 24 bits is "
                          "encoded losslessly",
                          audio->name, format_name(subtype), floating ? " (floating point)" : "");
    if (audio->format.channels > FLAC_MAX_CHANNELS)
        return fail_input(failure, "%s has %u channels; FLAC holds at most %d", audio->name,
                          audio->format.channels, FLAC_MAX_CHANNELS);
    if (audio->format.rate > FLAC_MAX_RATE)
        return fail_input(failure, "%s has a sample rate of %u Hz; FLAC holds at most %d Hz",
                          audio->name, audio->format.rate, FLAC_MAX_RATE);
    return true;
}

/* A field of the header that libsndfile shows only in its log, or 0. With no file, the log is that
 * of the last failure to open one. */
static unsigned long logged(SNDFILE *file, const char *field)
{
    char log[4096] = "";
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    const char *name = strstr(log, field);
    return name ? strtoul(name + strlen(field), NULL, 10) : 0;
}

/* The layouts that libsndfile opens and then misreads. */
static bool accept_layout(const struct audio *audio, const SF_INFO *info, struct failure *failure)
{
    unsigned long stride = logged(audio->file, "\n  Block Align   :");
    int container = info->format & SF_FORMAT_TYPEMASK;
    if (stride == 0 && container == SF_FORMAT_WAV && audio->format.depth == 24 &&
        logged(audio->file, "\nfmt  :") == 0) /* the log is full */
        return fail_input(failure, "%s has too many tags before its format to check its layout",
                          audio->name);
    if (stride > 0 && stride != stride_of(&audio->format))
        return fail_input(failure,
                          "%s holds %u-bit samples in slots of %g bytes, and does not say where in "
                          "a slot they lie; save it with packed samples",
                          audio->name, audio->format.depth, (double)stride / info->channels);
    SF_EMBED_FILE_INFO embedded = {0};
    sf_command(audio->file, SFC_GET_EMBED_FILE_INFO, &embedded, sizeof embedded);
    return info->seekable || embedded.offset == 0 ||
           fail_input(failure, "%s begins with an ID3 tag, which cannot be skipped in a pipe",
                      audio->name);
}

static bool fail_to_open(const char *path, bool piped, struct failure *failure)
{
    unsigned long depth = logged(NULL, "bits_per_sample");
    if (depth > 0)
        return fail_input(failure, "%s holds %lu-bit samples; only 8, 16 or 24 bits can be read",
                          path, depth);
    return fail_input(failure, "cannot read %s as audio%s: %s", path,
                      piped ? " (a pipe must hold WAV, AIFF or AU, with no ID3 tag in front)" : "",
                      sf_strerror(NULL));
}

static bool fail_truncated(const struct audio *audio, uint64_t found, uint64_t promised,
                           struct failure *failure)
{
    return fail_input(failure, "%s is truncated: it has %" PRIu64 " of its %" PRIu64 " samples",
                      audio->name, found, promised);
}

/* Whether the bytes begin a chunk (a name, then a size under 16 MiB in either byte order, or in W64
 * the rest of a GUID) or a tag that was appended to the file. A second recording is neither. */
static bool begins_tags(const char *next, bool w64)
{
    if (!strncmp(next, "TAG", 3) || !strncmp(next, "ID3", 3) || !strncmp(next, "APETAGEX", 8))
        return true;
    for (size_t i = 0; i < 4; i++)
        if (!isalnum((unsigned char)next[i]) && !(i > 0 && (next[i] == ' ' || next[i] == '_')))
            return false;
    return strncasecmp(next, "RIFF", 4) != 0 && strncmp(next, "FORM", 4) != 0 &&
           (w64 || next[4] == 0 || next[7] == 0);
}

/* libsndfile stops where the header says. That is too early if the recorder died before it updated
 * the header, or if the size has wrapped at 4 GiB. Call this when `length` samples have been read:
 * plain PCM is not buffered, so the descriptor stands just behind them. */
static bool accept_end(const struct audio *audio, uint64_t length, struct failure *failure)
{
    int subtype = audio->kind & SF_FORMAT_SUBMASK, container = audio->kind & SF_FORMAT_TYPEMASK;
    if (container == SF_FORMAT_FLAC || subtype == SF_FORMAT_ALAC_16 || subtype == SF_FORMAT_ALAC_24)
        return true;
    char next[3 * FLAC_MAX_CHANNELS] = {0};
    size_t count = 0;
    for (ssize_t got; (got = read(audio->fd, next + count, sizeof next - count)) > 0;)
        count += (size_t)got;

    bool w64 = container == SF_FORMAT_W64;
    uint64_t stride = stride_of(&audio->format);
    size_t padding = -(length * stride) % (w64 ? 8 : 2); /* which some programs leave out */
    if (count < stride || count <= padding || begins_tags(next, w64) ||
        begins_tags(next + padding, w64))
        return true;
    return fail_input(failure,
                      "%s goes on after the %" PRIu64 " samples that it lists: its header was not "
                      "finished, or cannot count past 4 GiB as RF64 and W64 can",
                      audio->name, length);
}

static bool settle_length(struct audio *audio, const SF_INFO *info, struct failure *failure)
{
    audio->length = (uint64_t)info->frames;
    if (audio->length == 0 && !accept_end(audio, 0, failure))
        return false;

    bool w64 = (info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_W64;
    uint64_t promised =
        w64 ? w64_data_size(audio->fd) / stride_of(&audio->format) : promised_length(audio->fd);
    if (promised > audio->length && !is_placeholder(promised, &audio->format))
        return fail_truncated(audio, audio->length, promised, failure);
    if (w64 && promised > 0 && promised < audio->length)
        audio->length = promised;
    if (is_placeholder(audio->length, &audio->format))
        audio->length = AUDIO_UNKNOWN_LENGTH;
    return true;
}

bool audio_open(struct audio *audio, const char *path, struct failure *failure)
{
    *audio = (struct audio){.name = path};
    struct stat status = {0};
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return fail_input(failure, "cannot read %s: %s", path, strerror(EISDIR));
    audio->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (audio->fd < 0)
        return fail_input(failure, "cannot read %s: %s", path, strerror(errno));

    SF_INFO info = {0};
    audio->file = sf_open_fd(audio->fd, SFM_READ, &info, SF_TRUE);
    if (!audio->file)
        return fail_to_open(path, S_ISFIFO(status.st_mode), failure);
    audio->kind = info.format;
    return accept_format(audio, &info, failure) && accept_container(audio, &info, failure) &&
           accept_layout(audio, &info, failure) && settle_length(audio, &info, failure);
}

static bool read_file(struct audio *audio, int32_t *pcm, unsigned *count, struct failure *failure)
{
    unsigned wanted = *count;
    *count = (unsigned)sf_readf_int(audio->file, pcm, wanted);
    if (sf_error(audio->file))
        return fail_input(failure, "%s is truncated or damaged after %" PRIu64 " samples: %s",
                          audio->name, audio->position + *count, sf_strerror(audio->file));
    if (*count < wanted && audio->length != AUDIO_UNKNOWN_LENGTH)
        return fail_truncated(audio, audio->position + *count, audio->length, failure);
    bool ends = *count < wanted || (*count > 0 && audio->position + *count == audio->length);
    return !ends || accept_end(audio, audio->position + *count, failure);
}

/* ---- Clips --------------------------------------------------------------- */

static double next_noise(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(int64_t)*state * 0x1p-63;
}

/* Strings that are plucked in turn, each at its own place between the speakers, over soft noise.
 * Like recorded music, it wants linear predictors and changing stereo modes. */
static void make_music(int32_t *pcm, size_t length)
{
    enum { STRINGS = 4, NOTE_LENGTH = 5000 };
    struct {
        double now, before, feedback, left, right;
    } strings[STRINGS] = {{0}};
    const double damping = 0.9997;
    uint64_t seed = 1;
    double hiss = 0;

    for (size_t i = 0; i < length; i++) {
        if (i % NOTE_LENGTH == 0) {
            size_t s = i / NOTE_LENGTH % STRINGS;
            double step = 0.1 * exp2(2.5 * next_noise(&seed)); /* radians a sample */
            strings[s].before = 0;
            strings[s].now = 7000 * sin(step);
            strings[s].feedback = 2 * sqrt(damping) * cos(step);
            strings[s].left = 0.5 + 0.5 * next_noise(&seed);
            strings[s].right = 1 - strings[s].left;
        }
        hiss = 0.8 * hiss + 60 * next_noise(&seed);
        double left = hiss + 30 * next_noise(&seed), right = hiss;
        for (size_t s = 0; s < STRINGS; s++) {
            double next = strings[s].feedback * strings[s].now - damping * strings[s].before;
            strings[s].before = strings[s].now;
            strings[s].now = next;
            left += next * strings[s].left;
            right += next * strings[s].right;
        }
        pcm[2 * i] = (int32_t)left * 65536;
        pcm[2 * i + 1] = (int32_t)right * 65536;
    }
}

bool audio_open_clip(struct audio *audio, const char *path, uint64_t length,
                     struct failure *failure)
{
    *audio = (struct audio){.format = {.rate = 44100, .channels = 2, .depth = 16}};
    if (path && !audio_open(audio, path, failure))
        return false;
    unsigned limit = path ? MAX_CLIP_LENGTH : MUSIC_LENGTH;
    unsigned count = length < limit ? (unsigned)length : limit;
    int32_t *clip = graph_alloc(count, audio->format.channels * sizeof *clip, failure);
    audio->clip = clip;
    if (!clip)
        return false;

    if (path) {
        if (!audio_read(audio, clip, &count, failure))
            return false;
        sf_close(audio->file);
        audio->file = NULL;
    } else {
        make_music(clip, count);
    }
    if (count == 0)
        return fail_input(failure, "%s has no samples, so there is nothing to measure", path);
    audio->clip_length = count;
    audio->length = length;
    audio->position = 0;
    return true;
}

static void read_clip(const struct audio *audio, int32_t *pcm, size_t count)
{
    size_t channels = audio->format.channels;
    for (size_t start = audio->position % audio->clip_length; count > 0; start = 0) {
        size_t run = audio->clip_length - start < count ? audio->clip_length - start : count;
        memcpy(pcm, audio->clip + start * channels, run * channels * sizeof *pcm);
        pcm += run * channels;
        count -= run;
    }
}

/* ---- Either -------------------------------------------------------------- */

bool audio_read(struct audio *audio, int32_t *pcm, unsigned *count, struct failure *failure)
{
    if (*count > audio->length - audio->position)
        *count = (unsigned)(audio->length - audio->position);
    if (!audio->file)
        read_clip(audio, pcm, *count);
    else if (!read_file(audio, pcm, count, failure))
        return false;
    audio->position += *count;
    return true;
}

void audio_close(struct audio *audio)
{
    if (audio->file)
        sf_close(audio->file);
    free(audio->clip);
    *audio = (struct audio){0};
}
