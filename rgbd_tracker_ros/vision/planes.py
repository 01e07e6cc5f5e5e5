"""The one plane fit: RANSAC (Fischler and Bolles 1981) on inverse depth, which is linear over a plane's image."""

from rgbd_tracker_ros.vision.kernel import Grid, f32, kernel


@kernel
def fit_plane(points: Grid, count: int, trials: int) -> tuple[float, float, float, int]:
    """The a, b and c for which most points have an inverse depth of a x + b y + c, and how many do.

    `points` has four rows, of which the first `count` columns are read: x and y in the image, in any unit; inverse
    depth; and each point's tolerance in inverse depth. Points that are near in the array should be near in the image.
    """
    xs, ys, inverse, tolerance = points[0], points[1], points[2], points[3]
    most, a, b, c = 0, f32(0), f32(0), f32(0)
    for trial in range(trials if count >= 3 else 0):
        # A low-discrepancy sequence scatters the samples, alike in every run. Every other trial stays local.
        i, reach = int(trial * 0.8191725 % 1 * count), count // (1 + 4 * (trial % 2))
        j = (i + int((trial * 0.6710436 + 0.3) % 1 * reach)) % count
        k = (i + int((trial * 0.5497005 + 0.7) % 1 * reach)) % count
        x1, y1, w1 = xs[j] - xs[i], ys[j] - ys[i], inverse[j] - inverse[i]
        x2, y2, w2 = xs[k] - xs[i], ys[k] - ys[i], inverse[k] - inverse[i]
        area = x1 * y2 - x2 * y1
        if area * area <= f32(0.02) * (x1 * x1 + y1 * y1) * (x2 * x2 + y2 * y2):  # nearly in a line
            continue
        across, down = (w1 * y2 - w2 * y1) / area, (x1 * w2 - x2 * w1) / area
        offset, inliers = inverse[i] - across * xs[i] - down * ys[i], 0
        for point in range(count):
            inliers += abs(across * xs[point] + down * ys[point] + offset - inverse[point]) < tolerance[point]
        if inliers > most:
            most, a, b, c = inliers, across, down, offset
    return float(a), float(b), float(c), most
