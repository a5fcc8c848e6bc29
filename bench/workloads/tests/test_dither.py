"""Dithering, judged by Pillow."""
import io
import json
import os
import resource
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

GREY, COLOUR, PALETTE, GREY_ALPHA, COLOUR_ALPHA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, COLOUR: 3, PALETTE: 1, GREY_ALPHA: 2, COLOUR_ALPHA: 4}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
         (0, 1, 1, 2)]


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png_of_rows(width, height, rows, kind=GREY, depth=8, interlaced=False, extra=b""):
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra +
            chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b""))


def png(pixels, kind=GREY, depth=8, interlaced=False, extra=b""):
    """Written here, since Pillow cannot write every kind."""
    rows = []
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        part = pixels[top::down, left::across]
        for row in part if part.size else []:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows.append(b"\0" + np.packbits(bits).tobytes())
    return png_of_rows(pixels.shape[1], len(pixels), b"".join(rows), kind, depth, interlaced, extra)


def speckle(width, height, *channels, depth=8):
    return np.random.default_rng(width + height).integers(0, 2**depth, (height, width, *channels))


def picture(pixels):
    return Image.fromarray(pixels.astype(np.uint8))


def assert_dithers_as(bench, source, grey, *options):
    result = Image.open(io.BytesIO(bench.apply("dither", source, *options)))
    assert result.mode == "1"
    assert np.array_equal(result, picture(grey).convert("1"))


@pytest.mark.parametrize("width, height", [(1, 1), (1, 40), (40, 1), (2, 2), (7, 3), (8, 8), (9, 9),
                                           (128, 5), (129, 20), (257, 33), (1500, 200)])
def test_grey_equals_pillow(bench, width, height):
    grey = speckle(width, height)
    assert_dithers_as(bench, png(grey), grey)


def test_every_flat_shade_equals_pillow(bench):
    grey = np.arange(256).repeat(12)[:, None].repeat(50, 1)
    assert_dithers_as(bench, png(grey), grey)


@pytest.mark.parametrize("shade, white", [(0, False), (128, False), (129, True), (255, True)])
def test_white_begins_above_128(bench, shade, white):
    result = Image.open(io.BytesIO(bench.apply("dither", png(np.array([[shade]])))))
    assert bool(result.getpixel((0, 0))) == white


@pytest.mark.parametrize("width, height, grain", [
    (1, 1, "32ns"), (5, 60, "32ns"), (16, 2, "32ns"), (17, 60, "32ns"), (203, 47, "32ns"),
    (1000, 90, "500ns")])
def test_every_executor_gives_the_same_bytes(bench, executor, width, height, grain):
    grey = speckle(width, height)
    source = png(grey)
    assert_dithers_as(bench, source, grey, "--executor", "serial")
    expected = (bench.folder / "out").read_bytes()
    for workers in (1, 2, 5):
        assert bench.apply("dither", source, "--grain", grain, "--executor", executor, "--workers",
                           workers) == expected


def over_white(grey, alpha):
    return np.rint(255 - (255 - grey.astype(int)) * alpha / 255)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("kind, depth", [
    *((GREY, depth) for depth in (1, 2, 4, 8, 16)),
    *((kind, depth) for kind in (COLOUR, GREY_ALPHA, COLOUR_ALPHA) for depth in (8, 16))])
def test_every_kind_becomes_grey(bench, kind, depth, interlaced):
    pixels = speckle(37, 21, CHANNELS[kind], depth=depth)
    scaled = np.rint(pixels * 255 / (2**depth - 1))
    colour = kind in (COLOUR, COLOUR_ALPHA)
    grey = np.array(picture(scaled[..., :3]).convert("L")) if colour else scaled[..., 0]
    if kind in (GREY_ALPHA, COLOUR_ALPHA):
        grey = over_white(grey, scaled[..., -1])
    assert_dithers_as(bench, png(pixels, kind, depth, interlaced), grey)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("transparent", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_palette_becomes_grey(bench, depth, transparent, interlaced):
    indices = speckle(37, 21, depth=depth)
    colours = speckle(2**depth, 1, 4)[0].astype(np.uint8)
    extra = chunk(b"PLTE", colours[:, :3].tobytes())
    grey = np.array(picture(colours[indices, :3]).convert("L"))
    if transparent:
        extra += chunk(b"tRNS", colours[:, 3].tobytes())
        grey = over_white(grey, colours[indices, 3])
    assert_dithers_as(bench, png(indices, PALETTE, depth, interlaced, extra), grey)


@pytest.mark.parametrize("width, height", [(1, 1), (1, 9), (9, 1), (2, 3), (4, 4), (5, 5)])
def test_interlacing_with_empty_passes(bench, width, height):
    grey = speckle(width, height)
    assert_dithers_as(bench, png(grey, interlaced=True), grey)


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_shade_becomes_white(bench, depth):
    pixels = speckle(60, 40, depth=depth)
    pixels[10:20] = shade = 2**depth // 3
    grey = np.where(pixels == shade, 255, np.rint(pixels * 255 / (2**depth - 1)))
    source = png(pixels, GREY, depth, extra=chunk(b"tRNS", struct.pack(">H", shade)))
    assert_dithers_as(bench, source, grey)


def test_other_chunks_leave_grey_alone(bench):
    grey = speckle(60, 40)
    extra = (chunk(b"gAMA", struct.pack(">I", 100000)) + chunk(b"tEXt", b"Title\0A test") +
             chunk(b"iCCP", b"broken\0\0xx"))
    assert_dithers_as(bench, png(grey, extra=extra), grey)


@pytest.mark.parametrize("width, height", [(10**6, 2), (1, 10**6)])
def test_the_longest_side_is_accepted(bench, width, height):
    source = png_of_rows(width, height, (b"\0" + b"\x55" * width) * height)
    assert_dithers_as(bench, source, np.full((height, width), 0x55))


@pytest.mark.parametrize("width, height", [(10**6 + 1, 1), (1, 10**6 + 1), (40000, 25001),
                                           (2**31 - 1, 2**31 - 1)])
def test_past_the_limit_is_refused(bench, width, height):
    assert f"{width} x {height} pixels; the limit" in bench.refuse(
        "dither", png_of_rows(width, height, b""))


@pytest.mark.parametrize("kept", [0, 5, 20, 40, 1000, -20, -12, -1])
def test_a_truncated_file_is_refused(bench, kept):
    assert "truncated" in bench.refuse("dither", png(speckle(60, 40))[:kept])


def test_a_damaged_file_is_refused(bench):
    good = png(speckle(60, 40))
    assert "Not a PNG" in bench.refuse("dither", b"GIF89a" + good)
    assert "CRC error" in bench.refuse("dither", good[:-13] + bytes([good[-13] ^ 1]) + good[-12:])
    assert "Not enough image data" in bench.refuse("dither", png_of_rows(9, 9, bytes(20)))
    assert "IHDR" in bench.refuse("dither", png_of_rows(0, 9, bytes(9)))


def test_a_failed_write_keeps_the_old_output(bench):
    for height in (20, 2000):  # the error comes at the close, and while writing
        (bench.folder / "in").write_bytes(png(speckle(800, height)))
        message = bench.fail(
            1, "apply", "dither", "in", "out",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        assert "cannot write out: File too large" in message


def test_the_output_keeps_its_link_and_its_mode(bench):
    target = bench.folder / "target"
    target.write_bytes(b"old")
    target.chmod(0o640)
    os.symlink("target", bench.folder / "out")
    assert bench.apply("dither", png(speckle(9, 9))) == target.read_bytes() != b"old"
    assert (bench.folder / "out").is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("words, cause", [
    (["dither", "missing", "out"], "missing: No such file"),
    (["dither", ".", "out"], "Is a directory"),
    (["dither", "in", "nowhere/out"], "nowhere/out: No such file"),
    (["dither", "in", "."], "Is a directory"),
    (["dither", "in", "./in"], "is the input"),
    (["pipeline", "in", "out"], "no workload 'pipeline'"),
    (["dither", "in", "out", "--executor", "quantum"], "fibers"),
    (["dither", "in", "out", "--workers", "1,2"], "one value"),
    (["dither", "in", "out", "--trace", "out"], "is the output"),
    (["dither", "in", "out", "--trace", "t", "--executor", "pool"], "on libweft"),
    (["dither", "in", "out", "--grain", "1ms"], "grains from")])
def test_bad_usage_names_its_cause(bench, words, cause):
    source = png(speckle(9, 9))
    (bench.folder / "in").write_bytes(source)
    assert cause in bench.fail(2, "apply", *words)
    assert (bench.folder / "in").read_bytes() == source


def test_a_trace_of_the_run_can_be_advised_on(bench):
    grey = speckle(300, 40)
    assert_dithers_as(bench, png(grey), grey, "--trace", "trace.json", "--workers", 2)
    result = bench.run("advise", "trace.json", "--rounds", 1, "--no-plots", "--out", "advice")
    if b"this build cannot read" in result.stderr:
        pytest.skip("built without the readers of graph files")
    assert result.returncode == 0, result.stderr
    advice = json.loads((bench.folder / "advice" / "summary.json").read_text())["advice"]
    assert advice["tasks"] >= 40


@pytest.mark.parametrize("options", [[], ["--input", "in"]])
def test_a_sweep_reports_each_piece(bench, options):
    (bench.folder / "in").write_bytes(png(speckle(2100, 2010), interlaced=bool(options)))
    series, = bench.sweep("dither", "1us", *options)["series"]
    assert [point["size"] for point in series["points"]] == [248]


def test_a_sweep_refuses_bad_input_before_it_measures(bench):
    (bench.folder / "in").write_bytes(png(speckle(2100, 2100))[:-100])
    assert "truncated" in bench.fail(2, "run", "--scenario", "dither", "--input", "in", "--out",
                                     "new")
