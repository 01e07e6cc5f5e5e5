"""How far to trust each channel: section 3.3."""

import numpy as np

from rgbd_tracker_ros.vision.kernel import Row, Stack, kernel


@kernel
def detection_reliability(responses: Stack) -> Row:
    """Equation 17: how far each response's highest peak stands above its second, both counted from its lowest."""
    channels, rows, columns = responses.shape
    reliability = np.empty(channels, np.float32)
    # A ring of wrapped cells gives every cell eight neighbours, and one flat loop over them vectorises.
    width = columns + 2
    ringed = np.empty((rows + 2, width), np.float32)
    flat = ringed.reshape(-1)
    above, level, below = flat, flat[width:], flat[2 * width :]
    is_peak = np.zeros(rows * width, np.bool_)
    for channel in range(channels):
        for row in range(rows + 2):
            source, target = responses[channel, (row - 1) % rows], ringed[row]
            target[0], target[-1] = source[-1], source[0]
            for column in range(columns):
                target[column + 1] = source[column]
        for i in range(rows * width - 2):
            before = max(max(above[i], above[i + 1]), max(above[i + 2], level[i]))
            after = max(max(below[i], below[i + 1]), max(below[i + 2], level[i + 2]))
            is_peak[i] = (level[i + 1] > before) & (level[i + 1] >= after)
        first = second = lowest = flat.min()
        for i in range(len(is_peak)):
            if is_peak[i] and i % width < columns:
                first, second = max(first, level[i + 1]), max(second, min(first, level[i + 1]))
        reliability[channel] = max(1 - (second - lowest) / (first - lowest), 0.5) if first > lowest else 0.5
    return reliability


def channel_weights(learning: Row, detection: Row) -> Row:
    """Equation 18. When no channel responds at all, they count alike."""
    weights = np.maximum(learning * detection, np.float32(1e-9))
    return np.asarray(weights / weights.sum(), np.float32)
