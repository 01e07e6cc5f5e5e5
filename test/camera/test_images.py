"""Image messages of every encoding and transport, sound and damaged."""

import gzip
import struct
import subprocess
import sys
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rosbags.image import image_to_cvimage

from rgbd_tracker_ros.camera.decoding import COLOR_ENCODINGS, DEPTH_ENCODINGS, decode_color, decode_depth, encoding_of

BGR = np.full((12, 16, 3), (40, 120, 200), np.uint8)
MILLIMETRES = (np.arange(12 * 16).reshape(12, 16) * 300).astype(np.uint16)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def raw(pixels, encoding, padding=0, big_endian=False):
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(ordered.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=big_endian, step=rows.shape[1], data=rows.tobytes()
    )


def compressed(format_, data):
    return SimpleNamespace(format=format_, data=bytes(data))


def picture(extension, pixels):
    return cv2.imencode(extension, pixels)[1].tobytes()


def rvl(pixels):
    """Wilson's encoder, stated plainly."""
    values, numbers, previous = [int(value) for value in pixels.ravel()], [], 0
    while values:
        zeros = next((i for i, value in enumerate(values) if value), len(values))
        values = values[zeros:]
        count = next((i for i, value in enumerate(values) if not value), len(values))
        numbers += [zeros, count]
        for value in values[:count]:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        values = values[count:]
    digits = ""
    for number in numbers:
        octal = f"{number:o}"[::-1]
        digits += "".join(f"{int(digit) + 8:x}" for digit in octal[:-1]) + octal[-1]
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *pixels.shape[::-1], *words)


def in_encoding(encoding):
    """BGR as a camera with this encoding sends it, and what decoding should give."""
    name = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "yuv422": "uyvy", "yuv422_yuy2": "yuyv"}.get(
        encoding, encoding
    )
    level = {"b": 40, "g": 120, "r": 200, "a": 255, "y": 132, "u": 81, "v": 169}
    layout = name.rstrip("0123456789")
    if layout == "mono":
        pixels = BGR[..., 1]
    elif layout.startswith("bayer"):
        pixels = np.tile(np.uint8([level[letter] for letter in layout[-4:]]).reshape(2, 2), (6, 8))
    else:
        samples = np.uint8([level[letter] for letter in layout])
        pixels = np.tile(samples.reshape(2, 2), (12, 8, 1)) if "y" in layout else np.tile(samples, (12, 16, 1))
    expected = pixels if layout == "mono" else BGR
    return pixels.astype(np.uint16) * 256 + 9 if name.endswith("16") else pixels, expected


@pytest.mark.parametrize("padding", [0, 1, 8])
@pytest.mark.parametrize("big_endian", [False, True])
def test_every_raw_encoding_decodes(padding, big_endian):
    for encoding in COLOR_ENCODINGS:
        pixels, expected = in_encoding(encoding)
        image = decode_color(raw(pixels, encoding, padding, big_endian), image_to_cvimage)
        np.testing.assert_allclose(image.astype(int), expected, atol=2 * ("y" in encoding[:2]), err_msg=encoding)
    for encoding, dtype in zip(DEPTH_ENCODINGS, (np.uint16, np.uint16, np.float32, np.float64), strict=True):
        depth = decode_depth(raw(MILLIMETRES.astype(dtype), encoding, padding, big_endian), image_to_cvimage)
        assert depth.dtype == dtype
        np.testing.assert_array_equal(depth, MILLIMETRES)


@pytest.mark.parametrize("encoding", [*COLOR_ENCODINGS, *DEPTH_ENCODINGS])
def test_rosbags_image_and_cv_bridge_agree(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    image_type = pytest.importorskip("sensor_msgs.msg").Image
    bits, channels, _ = {**COLOR_ENCODINGS, **DEPTH_ENCODINGS}[encoding]
    pixels = np.random.default_rng(0).uniform(0, 2 ** min(bits, 16), (12, 16, channels))
    pixels = pixels.astype(f"{'u' if bits <= 16 else 'f'}{bits // 8}")
    decode = decode_depth if encoding in DEPTH_ENCODINGS else decode_color
    for padding, big_endian in ((0, 0), (5, 1)):
        message = image_type(**vars(raw(pixels, encoding, padding, big_endian)))
        ours, theirs = decode(message, image_to_cvimage), decode(message, bridge.imgmsg_to_cv2)
        assert ours.dtype == theirs.dtype
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("format_", "extension", "stored"),
    [
        ("rgb8; jpeg compressed bgr8", ".jpg", "bgr8"),
        ("rgba8; png compressed bgr8", ".png", "bgr8"),
        ("rgb16; png compressed bgr16", ".png", "bgr16"),
        ("jpeg", ".jpg", "bgr8"),
        ("png", ".png", "bgra8"),
        ("mono8; jpeg compressed ", ".jpg", "mono8"),
        ("bayer_grbg8; jpeg compressed mono8", ".jpg", "mono8"),
        ("bayer_grbg8; png compressed ", ".png", "bayer_grbg8"),
        ("rgb8; tiff compressed ", ".tiff", "rgb8"),
    ],
)
def test_compressed_colour(format_, extension, stored):
    pixels, expected = in_encoding(stored)
    image = decode_color(compressed(format_, picture(extension, pixels)), None)
    np.testing.assert_allclose(image.astype(int), expected, atol=2)


@pytest.mark.parametrize(
    ("format_", "data"),
    [
        ("16UC1; png compressed ", picture(".png", MILLIMETRES)),
        ("16UC1; tiff compressed ", picture(".tiff", MILLIMETRES)),
        ("16UC1; compressedDepth", b"\xff" * 12 + picture(".png", MILLIMETRES)),
        ("16UC1; compressedDepth png", b"\xff" * 12 + picture(".png", MILLIMETRES)),
        ("mono16; compressedDepth rvl", b"\xff" * 12 + rvl(MILLIMETRES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_millimetres(format_, data):
    np.testing.assert_array_equal(decode_depth(compressed(format_, data), None), MILLIMETRES)


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_compressed_metres_are_quantised_inverse_depth(codec):
    metres, a, b = np.float32([[0.5, 1, 2, np.nan]]), 10100, -1009  # the transport's defaults
    stored = np.nan_to_num(a / metres + b).astype(np.uint16)
    data = struct.pack("<iff", 0, a, b) + (rvl(stored) if codec == "rvl" else picture(".png", stored))
    np.testing.assert_allclose(decode_depth(compressed(f"32FC1; compressedDepth {codec}", data), None), metres, 1e-3)


def zstd(image, compress=gzip.compress):
    """That transport's layout: the Image's own fields, and then a gzip stream."""
    fields = struct.pack("<IIBII", image.height, image.width, image.is_bigendian, image.step, len(image.encoding))
    return compressed("zstd", fields + image.encoding.encode() + compress(image.data))


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_the_zstd_transport(compress):
    color, depth = zstd(raw(BGR[..., ::-1], "rgb8", 3), compress), zstd(raw(MILLIMETRES, "16UC1", 2, True), compress)
    assert (encoding_of(color), encoding_of(depth)) == ("rgb8", "16UC1")
    np.testing.assert_array_equal(decode_color(color, image_to_cvimage), BGR)
    np.testing.assert_array_equal(decode_depth(depth, image_to_cvimage), MILLIMETRES)


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize(
    ("encoding", "chroma", "rows"), [("nv12", (81, 169), 6), ("nv21", (169, 81), 6), ("nv24", (81, 169), 24)]
)
def test_semi_planar_yuv(encoding, chroma, rows, padding):
    planes = np.vstack([np.full((12, 16 + padding), 132), np.tile(chroma, (rows, 8 + padding // 2))])
    message = raw(np.uint8(planes), encoding)
    message.height, message.width = 12, 16
    np.testing.assert_allclose(decode_color(message, None).astype(int), BGR, atol=2)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (
            decode_depth,
            compressed("16UC1; jpeg compressed mono8", picture(".jpg", BGR[..., 0])),
            "JPEG.*compressedDepth",
        ),
        (decode_depth, compressed("png", picture(".png", BGR)), "picture of depth"),
        (decode_depth, raw(BGR, "rgb8"), "encoding 'rgb8'"),
        (decode_color, raw(MILLIMETRES, "16UC1"), "encoding '16UC1'"),
        (decode_color, raw(BGR[..., :2], "bgr8"), "cut short"),
        (decode_color, raw(BGR[:, :3, :2], "yuyv"), "does not fit"),
        (decode_color, compressed("jpeg", b""), "damaged"),
        (decode_color, raw(BGR[..., 0], "nv12"), "cut short"),
        (decode_color, compressed("zstd", b"abc"), "cut short"),
        (decode_color, compressed("zstd", zstd(raw(BGR, "bgr8")).data[:-9]), "cut short"),
        (decode_color, zstd(raw(BGR, "bgr8"), lambda _: gzip.compress(bytes(10**7))), "damaged"),
        (decode_color, compressed("png", picture(".png", BGR)[:-30]), "cut short"),
        (decode_color, compressed("jpeg", picture(".jpg", BGR)[:-8]), "cut short"),
        (decode_depth, compressed("16UC1; compressedDepth zip", bytes(40)), "png or rvl"),
        (decode_depth, compressed("16UC1; compressedDepth rvl", bytes(12) + rvl(MILLIMETRES)[:-4]), "cut short"),
        (decode_depth, compressed("32FC1; compressedDepth rvl", bytes(12) + rvl(MILLIMETRES)), "quantisation"),
    ],
)
def test_refusals_name_the_cause(decode, message, cause):
    with pytest.raises(ValueError, match=cause):
        decode(message, image_to_cvimage)


@seeded
@given(
    arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.just(0) | st.integers(0, 65535))
)
def test_rvl_is_lossless(pixels):
    decoded = decode_depth(compressed("16UC1; compressedDepth rvl", bytes(12) + rvl(pixels)), None)
    np.testing.assert_array_equal(decoded, pixels)


@seeded
@given(
    st.sampled_from(["16UC1", "32FC1"]),
    st.sampled_from(["png", "rvl"]),
    st.dictionaries(st.integers(0, 80), st.integers(0, 255), max_size=4),
    st.none() | st.integers(0, 90),
)
def test_damaged_depth_gives_an_image_or_a_refusal(encoding, codec, changes, length):
    payload = rvl(MILLIMETRES) if codec == "rvl" else picture(".png", MILLIMETRES)
    data = bytearray(struct.pack("<iff", 0, 10100, -1009) + payload)
    for place, value in changes.items():
        data[place] = value
    try:
        depth = decode_depth(compressed(f"{encoding}; compressedDepth {codec}", data[:length]), None)
    except ValueError:
        return
    assert depth.ndim == 2
    assert depth.dtype == (np.uint16 if encoding == "16UC1" else np.float32)


def test_a_legal_image_that_does_not_fit_in_memory_is_not_called_damaged(tmp_path):
    (tmp_path / "large.png").write_bytes(picture(".png", np.zeros((4800, 6400), np.uint16)))
    script = """
import pathlib, resource, sys, numpy
from rgbd_tracker_ros.camera.pictures import decode_picture
cap = int(pathlib.Path("/proc/self/status").read_text().split("VmSize:")[1].split()[0]) * 1024 + 40 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
decode_picture(numpy.fromfile(sys.argv[1], numpy.uint8))
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path / "large.png"], capture_output=True, text=True)
    assert run.stderr.endswith("MemoryError: there is not enough memory for a 6400x4800 image\n")


def test_oversized_images_are_refused_under_a_memory_cap(tmp_path):
    png = bytearray(picture(".png", MILLIMETRES))
    for side in (8000, 12000, 30000):
        png[16:24] = struct.pack(">II", side, side)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        (tmp_path / f"{side}.png").write_bytes(bytes(12) + png)
        (tmp_path / f"{side}.rvl").write_bytes(bytes(12) + struct.pack("<II", side, side) + bytes(100))
    for chunk in (b"IDAT", b"IEND"):  # a small image whose chunk claims 256 MB
        png = picture(".png", MILLIMETRES)
        place = png.index(chunk) - 4
        (tmp_path / f"{place}.png").write_bytes(bytes(12) + png[:place] + b"\x10" + png[place + 1 :])
    script = """
import pathlib, resource, sys, types
from rgbd_tracker_ros.camera.decoding import decode_depth
def megabytes(name):
    return int(pathlib.Path("/proc/self/status").read_text().split(name)[1].split()[0]) // 1024
before, cap = megabytes("VmHWM:"), (megabytes("VmSize:") + 500) * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in pathlib.Path(sys.argv[1]).iterdir():
    message = types.SimpleNamespace(format="16UC1; compressedDepth " + path.suffix[1:], data=path.read_bytes())
    try:
        decode_depth(message, None)
    except ValueError as error:
        print(error)
assert megabytes("VmHWM:") < before + 50
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert (run.stdout.count("limit"), run.stdout.count("damaged")) == (6, 2)
