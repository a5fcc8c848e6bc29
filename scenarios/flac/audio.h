/* Where the encoder's samples come from: a file that is read as it goes, or a clip in memory that
 * repeats, so that a sweep times no I/O. */
#ifndef FLAC_AUDIO_H
#define FLAC_AUDIO_H

#include <sndfile.h>

#include "frame.h"
#include "scenario.h"

#define AUDIO_UNKNOWN_LENGTH UINT64_MAX

/* Lengths and positions count samples of one channel. Zeroed, it is closed. */
struct audio {
    struct audio_format format;
    uint64_t length;
    uint64_t position;
    const char *name;
    SNDFILE *file;
    int fd;   /* the file's */
    int kind; /* its SF_INFO.format */
    int32_t *clip;
    size_t clip_length;
};

/* Refuses a file that is cut short, or that FLAC cannot hold exactly. */
bool audio_open(struct audio *audio, const char *path, struct failure *failure);

/* `length` samples from memory: the beginning of a file, or if `path` is NULL, made-up music. */
bool audio_open_clip(struct audio *audio, const char *path, uint64_t length,
                     struct failure *failure);

/* Reads up to `*count` samples, as frame.pcm wants them, and says how many: fewer only at the end.
 */
bool audio_read(struct audio *audio, int32_t *pcm, unsigned *count, struct failure *failure);

void audio_close(struct audio *audio);

#endif
