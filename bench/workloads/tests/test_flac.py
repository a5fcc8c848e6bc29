"""The FLAC encoder, judged by the reference decoder."""
import hashlib
import json
import os
import resource
import signal
import struct
import subprocess
import time

import numpy as np
import pytest


def raw(samples, depth, order="<"):
    """Signed PCM of an array with a row for each instant and a column for each channel."""
    words = np.ascontiguousarray(samples, "<i4").view(np.uint8).reshape(-1, 4)[:, :depth // 8]
    return (words if order == "<" else words[:, ::-1]).tobytes()


def wav_header(size, channels=2, depth=16, rate=44100, tag=1):
    stride = channels * depth // 8
    return struct.pack("<4sI4s4sIHHIIHH4sI", b"RIFF", min(36 + size + size % 2, 2**32 - 1), b"WAVE",
                       b"fmt ", 16, tag, channels, rate, rate * stride, stride, depth, b"data",
                       size)


def wav(samples, depth=16, rate=44100):
    data = raw(samples + (128 if depth == 8 else 0), depth)
    return wav_header(len(data), samples.shape[1], depth, rate) + data + bytes(len(data) % 2)


def music(length, channels=2, depth=16, seed=1):
    """Tones that swell and fade, shared unevenly between the channels, over a little noise."""
    random = np.random.default_rng(seed)
    t = np.arange(length)[:, None]
    tones = np.sin(t * random.uniform(0.01, 0.6, 5)) * np.sin(t * random.uniform(1e-4, 1e-3, 5))
    mixed = tones @ random.uniform(0, 0.19, (5, channels)) * 2 ** (depth - 1)
    return (mixed + random.normal(0, 1 + 2.0 ** (depth - 14), mixed.shape)).astype(int).clip(
        -2 ** (depth - 1), 2 ** (depth - 1) - 1)


def noise(length, channels, depth):
    limit = 2 ** (depth - 1)
    return np.random.default_rng(2).integers(-limit, limit, (length, channels))


def flac(bench, *words):
    result = subprocess.run(["flac", "--silent", "--force", *words], cwd=bench.folder,
                            capture_output=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def decoded(bench):
    return flac(bench, "-dc", "--force-raw-format", "--endian=little", "--sign=signed", "out")


def round_trip(bench, samples, depth=16, *options, rate=44100):
    encoded = bench.apply("flac", wav(samples, depth, rate), *options)
    flac(bench, "-t", "out")
    assert decoded(bench) == raw(samples, depth)
    facts = int.from_bytes(encoded[18:26], "big")
    assert (facts >> 44, (facts >> 41 & 7) + 1, (facts >> 36 & 31) + 1, facts % 2**36) == (
        rate, samples.shape[1], depth, len(samples))
    assert encoded[26:42] == hashlib.md5(raw(samples, depth)).digest()
    return encoded


def analysis(bench):
    return flac(bench, "--analyze", "--stdout", "out").decode()


@pytest.mark.parametrize("depth", [8, 16, 24])
@pytest.mark.parametrize("channels", range(1, 9))
def test_every_format_comes_back(bench, channels, depth):
    round_trip(bench, music(9001, channels, depth), depth)


@pytest.mark.parametrize("length", [0, 1, 2, 4, 5, 8, 9, 15, 16, 17, 4095, 4096, 4097, 8192, 8256])
def test_any_length_comes_back(bench, length):
    round_trip(bench, music(length))


@pytest.mark.parametrize("rate", [1, 8000, 11025, 22050, 48000, 64000, 96000, 192000, 352800,
                                  384000, 705600, 768000])
def test_the_rate_is_kept(bench, rate):
    round_trip(bench, music(5000), rate=rate)
    assert f"sample_rate={rate}\t" in analysis(bench)


@pytest.mark.parametrize("grain, block", [("100ns", 16), ("250ns", 96), ("1us", 448),
                                          ("10us", 5120), ("120us", 57344)])
def test_the_grain_sets_the_block(bench, grain, block):
    encoded = round_trip(bench, music(70001), 16, "--grain", grain)
    assert struct.unpack(">HH", encoded[8:12]) == (block, block)


def test_frame_numbers_of_four_bytes(bench):
    round_trip(bench, noise(16 * 65600, 1, 8), 8, "--grain", "100ns", "--executor", "serial")


@pytest.mark.parametrize("depth", [8, 16, 24])
def test_extremes_come_back(bench, depth):
    low, high = -2 ** (depth - 1), 2 ** (depth - 1) - 1
    t = np.arange(4096)
    swing = np.where(t % 2, low, high)
    square = np.where(t // 50 % 2, low, high)
    click = np.where(t % 1500 == 700, low, t % 2)
    smooth = (np.sin(t / 300) * high).astype(int)
    columns = [swing, square, click, smooth, np.full(4096, low), np.where(t % 2, 0, low)]
    blocks = [np.stack([a, b], 1) for a in columns for b in (*columns, -1 - a)]
    round_trip(bench, np.concatenate(blocks), depth)


@pytest.mark.parametrize("seed", range(12))
def test_random_signals_come_back(bench, seed):
    random = np.random.default_rng(seed)
    depth, channels = int(random.choice([8, 16, 24])), int(random.choice([1, 2, 2, 3]))
    stretches = []
    for _ in range(60):
        length = int(random.integers(1, 2000))
        source = music(length, channels, depth, seed) if random.random() < 0.6 else noise(
            length, channels, depth)
        quiet = int(random.integers(depth))
        stretches.append(source >> quiet << int(random.integers(quiet + 1)))
    round_trip(bench, np.concatenate(stretches), depth, "--grain",
               f"{int(100 * 1000 ** random.random())}ns")


def test_silence_is_constant(bench):
    assert len(round_trip(bench, np.zeros((40960, 2), int))) == 42 + 10 * (6 + 2 * 3 + 2)


@pytest.mark.parametrize("depth", [8, 16, 24])
def test_full_scale_noise_is_verbatim(bench, depth):
    size = len(round_trip(bench, noise(40960, 2, depth), depth))
    assert size == 42 + 10 * (6 + 2 + 2) + 40960 * 2 * depth // 8


def test_every_kind_of_coding_is_used(bench):
    tone, hiss = music(4096, 1)[:, 0] // 2, noise(4096, 1, 8)[:, 0]
    ramp, burst = np.arange(4096), np.where(np.arange(4096) < 1024, hiss, hiss // 64)
    blocks = [(tone, tone + hiss), (tone + hiss, tone), (tone + hiss, tone - hiss), (ramp, burst),
              (tone // 4 * 4, 0 * tone)]
    round_trip(bench, np.concatenate([np.stack(pair, 1) for pair in blocks]))
    report = analysis(bench)
    for word in ("LEFT_SIDE", "RIGHT_SIDE", "MID_SIDE", "INDEPENDENT", "type=CONSTANT",
                 "type=FIXED", "type=LPC", "wasted_bits=2", "partition_order=2"):
        assert word in report


@pytest.mark.parametrize("depth", [16, 24])
def test_it_is_about_as_small_as_the_reference(bench, depth):
    size = len(bench.apply("flac", wav(music(200000, 2, depth), depth)))
    assert size <= 1.03 * len(flac(bench, "-5", "--no-padding", "--no-seektable", "-c", "in"))


@pytest.mark.parametrize("length, channels, grain", [
    (0, 2, "8us"), (1, 2, "8us"), (30000, 2, "8us"), (16 * 1030, 2, "100ns"), (3000, 1, "250ns"),
    (3000, 7, "250ns")])
def test_every_executor_gives_the_same_bytes(bench, executor, length, channels, grain):
    source = wav(music(length, channels))
    expected = bench.apply("flac", source, "--grain", grain, "--executor", "serial")
    for workers in (1, 2, 5):
        assert bench.apply("flac", source, "--grain", grain, "--executor", executor, "--workers",
                           workers) == expected


@pytest.mark.parametrize("length", [0, 1, 4096 * 16, 4096 * 50 + 7])
def test_the_control_gives_the_same_bytes(bench, length):
    source = wav(music(length))
    expected = bench.apply("flac", source)
    for workers in (1, 2, 5):
        assert bench.apply("flac-frames", source, "--executor", "pool", "--workers",
                           workers) == expected


def container(bench, samples, kind):
    """The samples in another kind of file."""
    if kind == "au":
        data = raw(samples, 16, ">")
        return struct.pack(">4s5I", b".snd", 24, len(data), 3, 44100, 2) + data
    if kind == "wav":
        return wav(samples)
    (bench.folder / "source.wav").write_bytes(wav(samples))
    flac(bench, "source.wav", "-o", "source.flac")
    if kind == "flac":
        return (bench.folder / "source.flac").read_bytes()
    return flac(bench, "-dc", f"--force-{kind}-format", "source.flac")


KINDS = ["wav", "aiff", "rf64", "wave64", "au", "flac"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_container_makes_no_difference(bench, kind):
    samples = music(20001)  # W64 pads this
    assert bench.apply("flac", container(bench, samples, kind)) == bench.apply("flac", wav(samples))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("missing", [1, 4, 9000])
def test_a_truncated_file_is_refused(bench, kind, missing):
    assert "truncated" in bench.refuse("flac", container(bench, music(20000), kind)[:-missing])


def test_damage_stops_every_executor(bench, executor):
    source = bytearray(container(bench, music(200000), "flac"))
    source[len(source) // 2] ^= 0xff
    assert "damaged" in bench.refuse("flac", bytes(source), "--executor", executor)


def test_chunks_around_the_samples_are_skipped(bench):
    plain = wav(music(5000))
    chunk = b"junk" + struct.pack("<I", 5) + b"notes\0"
    body = plain[8:36] + chunk + plain[36:] + chunk
    dressed = b"RIFF" + struct.pack("<I", len(body)) + body + b"TAG" + bytes(125)
    assert bench.apply("flac", dressed) == bench.apply("flac", plain)


@pytest.mark.parametrize("size", [0x7ffff000, 0x7fffffff, 0xffffffff])
def test_a_header_written_to_a_pipe_has_no_length(bench, executor, size):
    samples = music(9000)
    expected = bench.apply("flac", wav(samples))
    source = wav_header(size) + raw(samples, 16)
    assert bench.apply("flac", source) == expected
    result = bench.run("apply", "flac", "/dev/stdin", "piped", "--executor", executor, input=source)
    assert result.returncode == 0, result.stderr
    assert (bench.folder / "piped").read_bytes() == expected


def test_a_pipe_that_ends_early_is_refused(bench):
    message = bench.fail(2, "apply", "flac", "/dev/stdin", "out", input=wav(music(9000))[:-400])
    assert "truncated: it has 8900 of its 9000 samples" in message


def test_the_output_may_be_a_pipe(bench):
    samples = music(9000)
    (bench.folder / "in").write_bytes(wav(samples))
    (bench.folder / "out").write_bytes(bench.run("apply", "flac", "in", "/dev/stdout").stdout)
    assert decoded(bench) == raw(samples, 16)


@pytest.mark.parametrize("source, cause", [
    (wav_header(64, depth=32, tag=3) + bytes(64), "32 bit float"),
    (wav_header(64, depth=64, tag=3) + bytes(64), "64 bit float"),
    (wav_header(64, depth=32) + bytes(64), "32 bit PCM"),
    (wav_header(64, depth=8, tag=7) + bytes(64), "U-Law"),
    (wav_header(72, channels=9) + bytes(72), "9 channels"),
    (wav_header(64, rate=2**20) + bytes(64), "1048576 Hz"),
    (wav_header(64), "truncated"),
    (wav_header(0) + bytes(9000), "header was not finished"),
    (b"PVF1\n1 8000 16\n" + bytes(64), "Portable Voice Format"),
    (wav_header(64)[:30], "as audio"),
    (b"", "as audio"),
    (b"plain text, and no audio at all\n", "as audio")], ids=range(12))
def test_what_cannot_be_encoded_is_refused_by_name(bench, source, cause):
    assert cause in bench.refuse("flac", source)


@pytest.mark.parametrize("rest", [bytes(4), b"zyzzyxyz" * 500], ids=["silence", "like-a-name"])
def test_an_unfinished_header_loses_no_samples_however_few(bench, rest):
    source = wav_header(0) + rest
    assert "header was not finished" in bench.refuse("flac", source)
    assert "header was not finished" in bench.fail(2, "apply", "flac", "/dev/stdin", "out",
                                                   input=source)


@pytest.mark.parametrize("kind", ["wav", "aiff", "rf64", "wave64", "au"])
@pytest.mark.parametrize("listed", [4096, 5000])
@pytest.mark.parametrize("rest", [bytes(4), raw(music(3000), 16)], ids=["silence", "music"])
def test_a_stale_header_is_refused(bench, kind, listed, rest):
    source = container(bench, music(listed), kind) + rest
    assert f"goes on after the {listed} samples" in bench.refuse("flac", source)
    if kind in ("wav", "aiff", "au"):
        assert "goes on" in bench.fail(2, "apply", "flac", "/dev/stdin", "out", input=source)


def test_a_size_that_has_wrapped_is_refused(bench):
    with open(bench.folder / "in", "wb") as sparse:
        sparse.write(wav(music(5000)))
        sparse.truncate(sparse.tell() + 2**32)
    assert "4 GiB" in bench.fail(2, "apply", "flac", "in", "out")


def test_two_recordings_in_one_file_are_refused(bench):
    source = 2 * wav(music(5000))
    assert "goes on" in bench.fail(2, "apply", "flac", "/dev/stdin", "out", input=source)


ID3 = b"ID3\3\0\0\0\0\0\x64" + bytes(100)


@pytest.mark.parametrize("tags", [b"", ID3, b"TAG" + b"x" * 125, b"APETAGEX" + bytes(24),
                                  b"LIST\4\0\0\0INFO"], ids=range(5))
@pytest.mark.parametrize("padded", [False, True])
def test_tags_after_an_odd_size_are_not_samples(bench, tags, padded):
    plain = wav(music(4999, 1, 8), 8)
    source = (plain if padded else plain[:-1]) + tags
    assert bench.apply("flac", source) == bench.apply("flac", plain)


@pytest.mark.parametrize("kind", ["wav", "aiff", "au", "flac"])
def test_an_id3_tag_in_front_is_skipped_in_a_file_and_named_in_a_pipe(bench, kind):
    plain = container(bench, music(5000), kind)
    assert bench.apply("flac", ID3 + plain) == bench.apply("flac", plain)
    assert "truncated" in bench.refuse("flac", ID3 + plain[:-40])
    message = bench.fail(2, "apply", "flac", "/dev/stdin", "out", input=ID3 + plain)
    assert "pipe" in message and (kind == "flac" or "ID3" in message)


@pytest.mark.parametrize("depth, slot", [(24, 4), (16, 4), (16, 3), (8, 2)])
@pytest.mark.parametrize("length", [2, 9000])
def test_samples_in_wider_slots_are_refused(bench, depth, slot, length):
    source = bytearray(wav(music(length, 2, 8), 8 * slot))
    source[34] = depth
    assert f"slots of {slot} bytes" in bench.refuse("flac", source)
    assert "slots" in bench.fail(2, "apply", "flac", "/dev/stdin", "out", input=bytes(source))


def test_wider_slots_cannot_hide_behind_long_tags(bench):
    tags = b"INFO" + 4 * (b"ICMT" + struct.pack("<I", 900) + b"x" * 900)
    source = bytearray(wav(music(9000, 2, 8), 32))
    source[34] = 24
    source[12:12] = b"LIST" + struct.pack("<I", len(tags)) + tags
    assert "too many tags" in bench.refuse("flac", source)


@pytest.mark.parametrize("depth", [12, 20])
def test_flac_of_another_depth_is_refused_by_its_depth(bench, depth):
    source = bytearray(container(bench, music(100), "flac"))
    source[20:22] = (int.from_bytes(source[20:22], "big") & ~0x1f0 | depth - 1 << 4).to_bytes(
        2, "big")
    assert f"{depth}-bit samples" in bench.refuse("flac", source)


@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{}"])
def test_a_descriptor_is_written_where_it_stands(bench, name, mode):
    samples = music(9000)
    whole = bench.apply("flac", wav(samples))
    with open(bench.folder / "log", mode, buffering=0) as log:
        log.write(b"before")
        subprocess.run([bench.program, "apply", "flac", "in", name.format(log.fileno())],
                       cwd=bench.folder, stdout=log, pass_fds=[log.fileno()], check=True)
        log.write(b"after")
    written = (bench.folder / "log").read_bytes()
    assert (written[:6], written[-5:]) == (b"before", b"after")
    (bench.folder / "out").write_bytes(written[6:-5])
    assert decoded(bench) == raw(samples, 16)
    assert mode == "ab" or written[6:-5] == whole


def test_an_empty_recording_may_have_large_tags(bench):
    body = wav_header(0)[8:] + b"id3 " + struct.pack("<I", 20000) + bytes(20000)
    bench.apply("flac", b"RIFF" + struct.pack("<I", len(body)) + body)
    assert decoded(bench) == b""


def test_a_failed_write_keeps_the_old_output(bench, executor):
    (bench.folder / "in").write_bytes(wav(noise(300000, 2, 16)))
    message = bench.fail(
        1, "apply", "flac", "in", "out", "--executor", executor,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
    assert "cannot write out: File too large" in message


def start_on_a_pipe(bench):
    return subprocess.Popen([bench.program, "apply", "flac", "/dev/stdin", "out"],
                            cwd=bench.folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)


def test_an_interrupted_run_keeps_the_old_output(bench):
    (bench.folder / "out").write_bytes(b"precious")
    with start_on_a_pipe(bench) as process:
        process.stdin.write(wav(music(9000))[:-400])
        process.stdin.flush()
        while len(os.listdir(bench.folder)) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM
    assert os.listdir(bench.folder) == ["out"]
    assert (bench.folder / "out").read_bytes() == b"precious"


def test_memory_does_not_grow_with_the_input(bench):
    def peak_kib(process):
        with open(f"/proc/{process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    mebibyte = raw(music(2**18) // 512, 16)
    with start_on_a_pipe(bench) as process:
        process.stdin.write(wav_header(72 * 2**20) + 8 * mebibyte)
        early = peak_kib(process)
        process.stdin.write(63 * mebibyte)
        assert peak_kib(process) - early < 4096
        process.stdin.write(mebibyte)
    assert process.returncode == 0


@pytest.mark.parametrize("options", [[], ["--input", "in"]])
def test_a_sweep_reports_latency_and_the_control(bench, options):
    (bench.folder / "in").write_bytes(wav(music(3000, 3, 24), 24))
    workload = bench.sweep("flac", "1us", *options)
    assert [(s["executor"], s["control"]) for s in workload["series"]] == [("fibers", False),
                                                                           ("pool", True)]
    for series in workload["series"]:
        point, = series["points"]
        assert point["size"] == 448
        assert 0 < point["frame_latency_ns"] <= point["frame_latency_p99_ns"]
    with open(bench.folder / "results" / "samples.jsonl") as lines:
        sample = next(s for s in map(json.loads, lines) if s.get("scenario") == "flac")
    assert sample["segments"] == 11 * sample["metrics"]["samples"] // 448


def test_a_sweep_refuses_bad_input_before_it_measures(bench):
    for source, cause in ((wav(music(0)), "no samples"), (wav(music(99))[:-9], "truncated")):
        (bench.folder / "in").write_bytes(source)
        assert cause in bench.fail(2, "run", "--scenario", "flac", "--input", "in", "--out", "new")
